"""Turn raw parallel text into a corpus, a vocabulary and configs that are ready to train.

examples:
  onmt_admix prepare multi30k
  onmt_admix prepare own --langs de en --train corpus.de corpus.en --out data/mine
"""

import argparse
import re
import shlex
import sys
from pathlib import Path

from onmt_admix.data.formats import Table
from onmt_admix.data.prepared.builder import Prepared
from onmt_admix.data.published.preparing import prepare_recipe
from onmt_admix.data.published.recipes import RECIPES
from onmt_admix.data.subwords import read_merges
from onmt_admix.pipeline.prepare import prepare_own
from onmt_admix.util.errors import UserError
from onmt_admix.util.processes import exit_on_terminate

OWN_HELP = """Prepare your own corpus. Each set is two aligned files (text or SGML), or one file
(tab-separated or TMX). Any of them may be gzipped.

examples:
  onmt_admix prepare own --langs de en --train corpus.de corpus.en --out data/mine
  onmt_admix prepare own --langs zh en --train cmn.txt --columns 2 1 --out data/tatoeba
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    corpora = parser.add_subparsers(dest="corpus", required=True, metavar="CORPUS")

    def add_corpus(name: str, summary: str, description: str) -> argparse.ArgumentParser:
        command = corpora.add_parser(
            name, help=summary, description=description, formatter_class=parser.formatter_class
        )
        command.add_argument(
            "--merges", type=Path, metavar="FILE", help="subword-nmt's BPE codes, for both sides"
        )
        return command

    own = add_corpus("own", "your own text, TSV, TMX or SGML files", OWN_HELP)
    own.add_argument(
        "--langs", nargs=2, required=True, metavar=("SRC", "TGT"), help="two language codes"
    )
    for split, about in (
        ("train", "the training set"),
        ("valid", "the validation set (default: split off the training set)"),
        ("test", "the test set (default: none)"),
    ):
        own.add_argument(
            f"--{split}",
            nargs="+",
            action="extend",
            type=Path,
            required=split == "train",
            metavar="FILE",
            help=about,
        )
    own.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    own.add_argument(
        "--columns",
        nargs=2,
        metavar=("SRC", "TGT"),
        help="a table's columns, by number or header name (default: 1 2)",
    )
    own.add_argument(
        "--quotes",
        choices=["csv", "text"],
        help="whether a table's quotation marks wrap cells or are part of the sentences",
    )
    own.add_argument(
        "--tokenized", action="store_true", help="the text is split into words, and stays so"
    )
    own.add_argument("--steps", type=int, help="training steps (default: to suit the corpus)")

    for name, recipe in RECIPES.items():
        about = f"{recipe.summary}.\n\nexample:\n  onmt_admix prepare {name} --from downloads"
        command = add_corpus(name, recipe.summary, about)
        command.add_argument(
            "--out", type=Path, metavar="DIR", help=f"a new or empty folder (default: data/{name})"
        )
        origin = command.add_mutually_exclusive_group()
        origin.add_argument(
            "--from", dest="raw", type=Path, metavar="FOLDER", help="read the raw files from here"
        )
        origin.add_argument("--mirror", metavar="URL", help="download each file from URL/NAME")
        command.add_argument(
            "--reverse",
            action="store_true",
            help=f"translate the other way; the default folder is then data/{name}-reverse",
        )


def run(args: argparse.Namespace) -> None:
    with exit_on_terminate():
        prepared = _own(args) if args.corpus == "own" else _recipe(args)
    _report(prepared)


def _own(args: argparse.Namespace) -> Prepared:
    src, tgt = args.langs
    if src.lower() == tgt.lower() or not all(re.fullmatch(r"\w[\w-]{0,19}", x) for x in args.langs):
        raise UserError(f"--langs {src} {tgt}: give two different codes, such as de en.")
    if {src, tgt} & {"yaml", "shared"}:
        raise UserError(f"--langs {src} {tgt}: prepare needs that name for its own files.")
    if args.steps is not None and args.steps < 2:
        raise UserError(f"--steps {args.steps}: give 2 or more.")
    inputs = {name: paths for name in ("train", "valid", "test") if (paths := getattr(args, name))}
    for name, paths in inputs.items():
        if len(paths) > 2:
            raise UserError(f"--{name} takes one file or two, not {len(paths)}. Join them first.")
    if (args.columns or args.quotes) and all(len(paths) == 2 for paths in inputs.values()):
        raise UserError("--columns and --quotes are for a set in one tab-separated file.")
    table, codes = Table(args.columns, args.quotes), args.merges and read_merges(args.merges)
    return prepare_own((src, tgt), inputs, args.out, table, args.steps, args.tokenized, codes)


def _recipe(args: argparse.Namespace) -> Prepared:
    recipe = RECIPES[args.corpus]
    out = args.out or Path("data", recipe.name + ("-reverse" if args.reverse else ""))
    codes = args.merges and read_merges(args.merges)
    prepared = prepare_recipe(recipe, out, args.raw, args.mirror, args.reverse, codes)
    for name, standard in recipe.published.items():
        if (pairs := prepared.manifest.splits[name].pairs) != standard:
            print(
                f"warning: the {name} set has {pairs:,} pairs and the standard one {standard:,}, "
                "so scores will not compare with published ones.",
                file=sys.stderr,
            )
    return prepared


def _report(prepared: Prepared) -> None:
    folder, manifest, training = prepared.folder, prepared.manifest, prepared.training
    print(f"Prepared {manifest.src_lang} to {manifest.tgt_lang} in {folder}")
    for name in dict.fromkeys(["train", "valid", *manifest.splits]):
        print(f"  {name}: {manifest.splits[name].pairs:,} pairs")
        for reason, count in manifest.splits[name].dropped.items():
            print(f"    left out {count:,} {reason}")
    for name, size in prepared.vocabularies.items():
        print(f"  {name}: {size:,} subwords")
    print(
        f"  model: {training.layers}+{training.layers} layers of {training.width}/"
        f"{training.feed_forward}, dropout {training.dropout}, {training.steps:,} steps"
    )
    references = [folder / name for name in manifest.splits[manifest.scored_split].references]
    flags = [f"--{flag}" for flag in ("tokenized", "lowercase") if getattr(manifest, flag)]
    print("Next:")
    for command in (
        ["onmt_train", "-config", folder / "train.yaml"],
        ["onmt_translate", "-config", folder / "translate.yaml"],
        ["onmt_admix", "score", prepared.translation, "--ref", *references, *flags],
    ):
        print(f"  {shlex.join(map(str, command))}")
