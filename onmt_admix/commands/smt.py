"""Phrase-based translation, as a baseline for the neural systems. It needs the `smt` extra.

examples:
  onmt_admix smt train --train train.en train.de --valid valid.en valid.de --out model
  onmt_admix smt translate model --src test.en --output test.hyp.de
"""

import argparse
import shlex
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from onmt_admix.smt.model import LANGUAGE_MODEL, NAME, TABLE, Model, Settings
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.processes import exit_on_terminate
from onmt_admix.util.workers import cores, progress, start_pool

# The least, the default and the most of each number, and its meaning.
_NUMBERS = {
    "order": (2, 5, 6, "the language model's longest n-gram"),
    "phrase_length": (1, 7, 20, "the most words on each side of a phrase pair"),
    "rounds": (0, 6, 50, "rounds of tuning"),
    "distortion": (0, 6, 200, "the longest jump, in source words"),
    "beam": (1, 50, 10_000, "hypotheses kept in each stack"),
    "cores": (1, cores(), 1024, "how many to translate on"),
}
_SEARCH = ("distortion", "beam")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    train = actions.add_parser("train", help="align, extract phrases, estimate and tune")
    add_pair = partial(train.add_argument, nargs=2, type=Path, metavar=("SRC", "TGT"))
    add_pair("--train", action="append", required=True, help="aligned text; may be repeated")
    add_pair("--valid", required=True, help="the weights are tuned on it")
    train.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    train.add_argument(
        "--monolingual",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="more target-side text for the language model",
    )
    train.add_argument(
        "--raw", action="store_true", help="the text is not tokenised, as from `prepare own`"
    )

    translate = actions.add_parser("translate", help="one output line for each input line")
    translate.add_argument("model", type=Path, metavar="DIR", help="a folder that train wrote")
    translate.add_argument("--src", type=Path, required=True, metavar="FILE")
    translate.add_argument("--output", type=Path, required=True, metavar="FILE")

    for name, (_, default, _, about) in _NUMBERS.items():
        for action in (train, translate) if name in (*_SEARCH, "cores") else (train,):
            stored = action is translate and name in _SEARCH
            action.add_argument(
                _flag(name),
                type=int,
                default=None if stored else default,
                metavar="N",
                help=f"{about} (default: {'as in training' if stored else default})",
            )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def run(args: argparse.Namespace) -> None:
    if missing := [name for name in ("eflomal", "kenlm") if not find_spec(name)]:
        raise UserError(
            f'smt needs {" and ".join(missing)}. In a clone of onmt-admix: pip install ".[smt]"'
        )
    for name, (least, _, most, _) in _NUMBERS.items():
        if (value := getattr(args, name, None)) is not None and not least <= value <= most:
            raise UserError(f"{_flag(name)} {value}: give {least} to {most:,}.")
    with exit_on_terminate():
        (_train if args.action == "train" else _translate)(args)


def _train(args: argparse.Namespace) -> None:
    from onmt_admix.smt.training import Training

    settings = Settings(args.raw, args.order, args.phrase_length, args.distortion, args.beam)
    log = partial(print, flush=True)
    Training(args.train, args.valid, args.monolingual, settings, log).run(
        args.out, args.rounds, args.cores
    )
    print(f"Next: onmt_admix smt translate {shlex.quote(str(args.out))} --src FILE --output FILE")


def _translate(args: argparse.Namespace) -> None:
    from onmt_admix.smt.decoder import translate

    model = Model.read(args.model)
    inputs = [args.src, *(args.model / name for name in (NAME, TABLE, LANGUAGE_MODEL))]
    if args.output.exists() and (
        not args.output.is_file() or any(map(args.output.samefile, inputs))
    ):
        raise UserError(f"--output {args.output} is an input, or not a file. Give another name.")
    changes = {name: value for name in _SEARCH if (value := getattr(args, name)) is not None}
    model = replace(model, settings=replace(model.settings, **changes))
    with start_pool(args.cores) as pool:
        lines = translate(model, read_lines(args.src), pool)
        write_lines(args.output, progress(lines, "Translating", "lines"))
