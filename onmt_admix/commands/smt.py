"""Phrase-based translation: quick to train, and strong on a few thousand pairs.

examples:
  onmt_admix smt train --corpus data/mine --out model
  onmt_admix smt train --train train.en train.de --valid valid.en valid.de --out model
  onmt_admix smt translate model --src test.en --output test.hyp.de
"""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from onmt_admix.commands import own_corpus
from onmt_admix.commands.arguments import add_table_arguments, layout_from
from onmt_admix.data.prepared.manifest import Manifest
from onmt_admix.data.readers.formats import read_side
from onmt_admix.pipeline.phrase_training import PhraseJob, prepared_inputs, train_phrases
from onmt_admix.pipeline.stages import translate_lines
from onmt_admix.smt.model import Model
from onmt_admix.smt.settings import ROUNDS, Settings
from onmt_admix.translate.phrases import PhraseTranslator
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import refuse_as_output
from onmt_admix.util.processes import cores

# The least, the default and the most of each number, and its meaning.
_NUMBERS = {
    "order": (2, Settings.order, 6, "the language model's longest n-gram"),
    "phrase_length": (
        1,
        Settings.phrase_length,
        20,
        "the most words on each side of a phrase pair",
    ),
    "rounds": (0, ROUNDS, 50, "rounds of tuning"),
    "seed": (0, 1, 2**31 - 1, "of the word alignment"),
    "distortion": (0, Settings.distortion, 200, "the longest jump, in source words"),
    "beam": (1, Settings.beam, 10_000, "hypotheses kept in each stack"),
    "cores": (1, cores(), 1024, "how many to use"),
}
_SEARCH = ("distortion", "beam")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    train = actions.add_parser("train", help="align, extract phrases, estimate and tune")
    train.add_argument("--corpus", type=Path, metavar="DIR", help="a folder that prepare wrote")
    own_corpus.add_input_arguments(train, required=False)
    train.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    train.add_argument(
        "--raw", action="store_true", help="split off punctuation, even if the text looks tokenised"
    )

    translate = actions.add_parser("translate", help="one output line for each input line")
    translate.add_argument("model", type=Path, metavar="DIR", help="a folder that train wrote")
    translate.add_argument("--src", type=Path, required=True, metavar="FILE")
    translate.add_argument("--output", type=Path, required=True, metavar="FILE")
    add_table_arguments(translate)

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
    for name, (least, _, most, _) in _NUMBERS.items():
        if (value := getattr(args, name, None)) is not None and not least <= value <= most:
            raise UserError(f"{_flag(name)} {value}: give {least} to {most:,}.")
    (_train if args.action == "train" else _translate)(args)


def _train(args: argparse.Namespace) -> None:
    inputs, langs = own_corpus.inputs_from(args), args.langs or ()
    if args.corpus:
        if args.train or args.valid or args.dictionary or args.monolingual:
            raise UserError("--corpus holds all of the text. Give other files to `prepare own`.")
        manifest = Manifest.read(args.corpus)
        inputs, langs = prepared_inputs(args.corpus), (manifest.src_lang, manifest.tgt_lang)
    elif not (args.train and args.valid):
        raise UserError("give --corpus, a folder that prepare wrote, or --train and --valid.")
    settings = Settings(args.order, args.phrase_length, args.distortion, args.beam)
    train_phrases(
        PhraseJob(inputs, langs, args.raw, settings, args.rounds, args.seed, args.cores), args.out
    )
    print(f"Next: onmt_admix translate {shlex.quote(str(args.out))} --src FILE")


def _translate(args: argparse.Namespace) -> None:
    model = Model.read(args.model)
    refuse_as_output(args.output, [args.src, args.model])
    changes = {name: value for name in _SEARCH if (value := getattr(args, name)) is not None}
    translator = PhraseTranslator(
        replace(model, settings=replace(model.settings, **changes)), args.cores
    )
    translate_lines(
        translator, read_side(args.src, layout_from(args, translator.langs), 0), args.output
    )
