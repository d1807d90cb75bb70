"""The parser of the host's commands: it knows every key, and which ones the user gave."""

import functools
import sys
from argparse import Action, Namespace
from collections.abc import Iterable, Set
from itertools import pairwise
from typing import Any, NoReturn

import configargparse
import yaml
from onmt import opts
from onmt.utils.parse import ArgumentParser

from onmt_admix.data.prepared.reading import read_config, steps_in_proportion
from onmt_admix.methods.presets import METHOD_OPTIONS, with_preset
from onmt_admix.util.errors import UserError
from onmt_admix.util.yaml_files import refuse_unknown

# Where a command's stock default gives a wrong result.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "build_vocab.py": {"n_sample": -1},
    # The other ranks wait while the first one validates.
    "train.py": {"timeout": 7200},
    "translate.py": {"max_length_ratio": 0.0},
}
# Keys of a training config that a command shares by name, but must not take from it.
_NOT_MEANT = {
    "build_vocab.py": set(),
    "train.py": {"n_sample"},
    "translate.py": {"world_size", "gpu_ranks", "batch_size", "batch_type", "log_file"}
    | {f"{side}_subword_{key}" for side in ("src", "tgt") for key in ("alpha", "nbest")},
}
# Keys of OpenNMT-py 1 and 2, and what has taken their place.
_RETIRED = {
    "rnn_size": "hidden_size",
    "enc_rnn_size": "enc_hid_size",
    "dec_rnn_size": "dec_hid_size",
    "pool_factor": "bucket_size",
    "epochs": "train_steps",
    "start_decay_at": "start_decay_steps",
    "gpuid": "gpu_ranks",
    "fp32": "precision",
    "int8": "precision",
    "src_feats": "n_src_feats",
    "src_feats_vocab": "n_src_feats",
    "train_metrics": "valid_metrics",
    "train_eval_steps": "valid_steps",
    **dict.fromkeys(("train_src", "train_tgt", "valid_src", "valid_tgt"), "corpora under data"),
    **dict.fromkeys(("report_bleu", "report_rouge"), "onmt_admix score"),
    **dict.fromkeys(("queue_size", "max_generator_batches", "shard_size", "dynamic_dict"), ""),
}
_MORE_CHOICES = {"decay_method": "linear", "optim": "muon"}


class _ConfigFile(configargparse.YAMLConfigFileParser):
    def __init__(self, parser: "StrictParser"):
        self._parser = parser

    def parse(self, stream: Any) -> dict[str, Any]:
        values = read_config(stream.name)
        own, command = self._parser.keys(), self._parser.description
        for_training = "data" in values or command != "translate.py"
        known = own.keys() | (training_keys() if for_training else ())
        _refuse_unknown(values, known, stream.name, "key")
        if command == "train.py":
            values = self._resolve(values, stream.name)
        ignored = _NOT_MEANT[command] if for_training else set()
        values = {
            k: v for k, v in values.items() if k in own and k not in ignored and v is not None
        }
        self._parser.given.update(own[key] for key in values)
        return {key: _as_argument(key, value) for key, value in values.items() if value != []}

    def _resolve(self, values: dict[str, Any], name: str) -> dict[str, Any]:
        """A preset on the command line replaces the file's method. One in the file completes it."""
        typed = self._parser.typed
        if "admix_preset" in typed:
            values = with_preset(values, typed["admix_preset"], "admix_preset")
        elif values.get("admix_preset"):
            own = {key: values[key] for key in METHOD_OPTIONS & values.keys()}
            values = {**with_preset(values, values["admix_preset"], name), **own}
        if (steps := str(typed.get("train_steps", values.get("train_steps")))).isdecimal():
            self._parser.scaled = steps_in_proportion(values, int(steps), typed)
        return {**values, **self._parser.scaled}


def _refuse_unknown(names: Iterable[Any], known: Set[str], where: str, kind: str) -> None:
    for name in names:
        if name in _RETIRED and name not in known:
            fate = f"Use {_RETIRED[name]}." if _RETIRED[name] else "It is gone: remove it."
            raise UserError(f"{where}: {name} belongs to older versions of OpenNMT-py. {fate}")
        refuse_unknown([name], known, where, kind)


def _as_argument(key: str, value: Any) -> Any:
    if key == "data" and isinstance(value, dict):
        # The host parses this as YAML again. Python's repr would mangle backslashes and nulls.
        return yaml.safe_dump(value, sort_keys=False)
    return value if isinstance(value, list) else str(value)


class StrictParser(ArgumentParser):
    """Its result names the options that the user set in `_given`, and derived ones in `_scaled`."""

    def __init__(self, **settings: Any):
        super().__init__(
            config_file_open_func=functools.partial(open, encoding="utf-8"), **settings
        )
        self._config_file_parser = _ConfigFile(self)
        self.given: set[str] = set()
        self.typed: dict[str, str] = {}  # the command line's options, each with its first value
        self.scaled: dict[str, int] = {}

    def keys(self) -> dict[str, str]:
        """Each key that a config may hold, and the option that it sets."""
        return {
            s.lstrip("-"): action.dest for action in self._actions for s in action.option_strings
        }

    def parse_known_args(
        self, args: Any = None, *others: Any, **kwargs: Any
    ) -> tuple[Namespace, list[str]]:
        words = sys.argv[1:] if args is None else args.split() if isinstance(args, str) else args
        words = [part for word in words for part in word.split("=", word[:1] == "-")]
        self.typed = {a.lstrip("-"): b for a, b in pairwise(words) if a[:1] == "-"}
        self.given, self.scaled = set(), {}
        self.set_defaults(**_DEFAULTS[self.description])
        for action in self._actions:
            if action.dest in _MORE_CHOICES:
                action.choices = sorted({*action.choices, _MORE_CHOICES[action.dest]})
        opt, unknown = super().parse_known_args(args, *others, **kwargs)
        known = self.keys().keys() | (training_keys() if unknown else ())
        flags = [word.split("=")[0].lstrip("-") for word in unknown if word[:1] == "-"]
        # A value may follow an option of the sister command; anything else is a mistake.
        _refuse_unknown(
            [f for f in flags if f[:1].isalpha()] or unknown, known, "command line", "option"
        )
        opt._given, opt._scaled = sorted(self.given), sorted(self.scaled)
        return opt, unknown

    def _get_values(self, action: Action, strings: list[str]) -> Any:
        self.given.add(action.dest)
        return super()._get_values(action, strings)

    def _check_value(self, action: Action, value: Any) -> None:
        if action.dest == "transforms":
            refuse_unknown([value], action.choices or (), "transforms", "transform")
        super()._check_value(action, value)

    def error(self, message: str) -> NoReturn:
        """The stock parser buries the message under pages of usage."""
        raise UserError(message)


def strict_parser(_: type) -> type:
    return StrictParser


@functools.cache
def training_keys() -> frozenset[str]:
    """One config usually serves both `onmt_train` and `onmt_build_vocab`."""
    train, vocabulary = StrictParser(), StrictParser()
    opts.train_opts(train)
    opts.data_prepare_opts(vocabulary, build_vocab_only=True)
    return frozenset(train.keys() | vocabulary.keys())


def parse_training(arguments: list[str]) -> Namespace:
    parser = StrictParser(description="train.py")
    opts.train_opts(parser)
    return parser.parse_args(arguments)


def parse_translation(arguments: list[str]) -> Namespace:
    parser = StrictParser(description="translate.py")
    opts.translate_opts(parser)
    return parser.parse_args(arguments)


def given(opt: Namespace) -> set[str]:
    """Options that a program built without this parser all count as given."""
    return set(getattr(opt, "_given", vars(opt)))


def is_chosen(opt: Namespace, name: str) -> bool:
    """For translating. With the host's own parser, an option counts if it is not the default."""
    if hasattr(opt, "_given"):
        return name in opt._given
    return getattr(opt, name) != _translation_parser().get_default(name)


@functools.cache
def _translation_parser() -> ArgumentParser:
    opts.translate_opts(parser := ArgumentParser())
    return parser
