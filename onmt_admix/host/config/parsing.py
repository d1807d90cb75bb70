"""The parser of the host's commands: it knows every key, and which ones the user gave."""

import functools
from argparse import Action, Namespace
from typing import Any, NoReturn

import configargparse
import yaml
from onmt import opts
from onmt.utils.parse import ArgumentParser

from onmt_admix.util.errors import UserError
from onmt_admix.util.yaml_files import read_mapping, refuse_unknown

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


class _ConfigFile(configargparse.YAMLConfigFileParser):
    def __init__(self, parser: "StrictParser"):
        self._parser = parser

    def parse(self, stream: Any) -> dict[str, Any]:
        values = read_mapping(stream.name)
        own, command = self._parser.keys(), self._parser.description
        for_training = "data" in values or command != "translate.py"
        refuse_unknown(values, own.keys() | (training_keys() if for_training else ()), stream.name)
        ignored = _NOT_MEANT[command] if for_training else set()
        values = {
            k: v for k, v in values.items() if k in own and k not in ignored and v is not None
        }
        self._parser.given.update(own[key] for key in values)
        return {key: _as_argument(key, value) for key, value in values.items() if value != []}


def _as_argument(key: str, value: Any) -> Any:
    if key == "data" and isinstance(value, dict):
        # The host parses this as YAML again. Python's repr would mangle backslashes and nulls.
        return yaml.safe_dump(value, sort_keys=False)
    return value if isinstance(value, list) else str(value)


class StrictParser(ArgumentParser):
    """Its result has `_given`: the names of the options that the user set."""

    def __init__(self, **settings: Any):
        super().__init__(
            config_file_open_func=functools.partial(open, encoding="utf-8"), **settings
        )
        self._config_file_parser = _ConfigFile(self)
        self.given: set[str] = set()

    def keys(self) -> dict[str, str]:
        """Each key that a config may hold, and the option that it sets."""
        return {
            s.lstrip("-"): action.dest for action in self._actions for s in action.option_strings
        }

    def parse_known_args(self, *args: Any, **kwargs: Any) -> tuple[Namespace, list[str]]:
        self.given = set()
        self.set_defaults(**_DEFAULTS[self.description])
        for action in self._actions:
            if action.dest == "decay_method":
                action.choices = sorted({*action.choices, "linear"})
        opt, unknown = super().parse_known_args(*args, **kwargs)
        known = self.keys().keys() | (training_keys() if unknown else ())
        flags = [word.split("=")[0].lstrip("-") for word in unknown if word[:1] == "-"]
        # A value may follow an option of the sister command; anything else is a mistake.
        refuse_unknown(
            [f for f in flags if f[:1].isalpha()] or unknown, known, "command line", "option"
        )
        opt._given = sorted(self.given)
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
