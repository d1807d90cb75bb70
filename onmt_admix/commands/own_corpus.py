"""The arguments that describe a user's corpus, and the summary of a prepared one."""

import argparse
import re
from pathlib import Path

from onmt_admix.commands.arguments import add_langs_argument, add_table_arguments, layout_from
from onmt_admix.data import cleaning
from onmt_admix.data.own import Inputs
from onmt_admix.data.prepared.manifest import MONOLINGUAL, Manifest
from onmt_admix.util.errors import UserError


def add_input_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    add_langs_argument(parser, required)
    for name, action, about in (
        ("train", "append", "pairs, in one file or two. Repeat it for more collections"),
        ("valid", "extend", "the validation set"),
        ("dictionary", "append", "a word list, in the same forms"),
        ("monolingual", "extend", "text in the target language"),
    ):
        needed = required and name == "train"
        parser.add_argument(
            f"--{name}",
            nargs="+",
            action=action,
            default=[],
            type=Path,
            required=needed,
            metavar="FILE",
            help=about,
        )
    add_table_arguments(parser)


def add_own_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--test",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="the test set",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument(
        "--tokenized", action="store_true", help="the text is split into words, and stays so"
    )
    subwords = parser.add_mutually_exclusive_group()
    add_merges_argument(subwords)
    subwords.add_argument("--parent", type=Path, metavar="CHECKPOINT", help="a model to start from")
    parser.add_argument("--steps", type=int, help="training steps (default: to suit the corpus)")


def add_merges_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--merges", type=Path, metavar="FILE", help="subword-nmt's BPE codes, for both sides"
    )


def inputs_from(args: argparse.Namespace) -> Inputs:
    test = getattr(args, "test", [])
    sets = {
        "train": args.train,
        "dictionary": args.dictionary,
        "valid": [args.valid],
        "test": [test],
    }
    for name, groups in sets.items():
        if (most := max(map(len, groups), default=0)) > 2:
            advice = (
                f"Repeat --{name} for each."
                if name in ("train", "dictionary")
                else "Join them first."
            )
            raise UserError(f"--{name} takes one file or two, not {most}. {advice}")
    single = any(len(files) == 1 for groups in sets.values() for files in groups)
    if (args.columns or args.quotes or args.separator or args.sheet) and not single:
        raise UserError("--columns, --quotes, --separator and --sheet are for a set in one table.")
    layout = layout_from(args, args.langs)
    return Inputs(layout, args.train, args.valid, test, args.dictionary, args.monolingual)


def check_own_arguments(args: argparse.Namespace) -> None:
    src, tgt = args.langs
    if src.lower() == tgt.lower() or not all(re.fullmatch(r"\w[\w-]{0,19}", x) for x in args.langs):
        raise UserError(f"--langs {src} {tgt}: give two different codes, such as de en.")
    if {src, tgt} & {"yaml", "shared"}:
        raise UserError(f"--langs {src} {tgt}: prepare needs that name for its own files.")
    if args.steps is not None and args.steps < 2:
        raise UserError(f"--steps {args.steps}: give 2 or more.")


def print_sets(manifest: Manifest, folder: Path) -> None:
    sets = {
        **manifest.collections,
        "valid": manifest.splits["valid"],
        **manifest.splits,
        **manifest.extras,
    }
    for name, split in sets.items():
        origin = f" from {split.origin}" if split.origin and len(manifest.collections) > 1 else ""
        print(f"  {name}: {split.pairs:,} {'lines' if name == MONOLINGUAL else 'pairs'}{origin}")
        for reason, count in split.dropped.items():
            print(f"    left out {count:,} {reason}")
    if (folder / cleaning.NAME).exists():
        print(f"  what was left out is listed in {folder / cleaning.NAME}")
