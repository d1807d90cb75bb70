"""Translate a document: one line out for each line in, with its layout, addresses and tags kept.

A .po file comes back with its empty entries filled and marked fuzzy. Of another file of pairs,
such as a table, the source column is translated.

examples:
  onmt_admix translate model --src letter.txt --output letter.en
  echo "Guten Morgen." | onmt_admix translate model
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from onmt_admix.commands.arguments import add_table_arguments, layout_from
from onmt_admix.data.readers.pairs import PAIR_SUFFIXES, SGML_SUFFIXES, suffix
from onmt_admix.translate.documents import Documents
from onmt_admix.translate.opening import open_translator
from onmt_admix.translate.translator import Search
from onmt_admix.util.files import refuse_as_output, writing
from onmt_admix.util.lines import read_raw_lines
from onmt_admix.util.streams import as_they_come, standard_input
from onmt_admix.util.workers import progress

_BLOCK = 4000  # lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder or a checkpoint")
    parser.add_argument("--src", type=Path, metavar="FILE", help="default: standard input")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--beam", type=int, default=5, help="of a neural model (default: 5)")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    add_table_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.src:
        args.src.stat()
    if args.output:
        refuse_as_output(args.output, filter(None, [args.src, args.model]))
    documents = Documents(open_translator(args.model, Search(args.device, args.beam)))
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    with writing(args.output) if args.output else nullcontext(sys.stdout) as file:
        if args.src and suffix(args.src) in (".po", ".pot"):
            from onmt_admix.translate.catalogue import filled_catalogue

            file.write(filled_catalogue(args.src, documents))
            return

        def translated() -> Iterator[str]:
            for block in as_they_come(_lines(args, documents), _BLOCK):
                yield from documents.translate(block)
                file.flush()

        # A bar would get in the way of a dialogue.
        quiet = not (args.src or args.output) and sys.stdout.isatty()
        lines = (
            translated() if quiet else progress(translated(), "Translating", "lines", _count(args))
        )
        file.writelines(f"{line}\n" for line in lines)


def _lines(args: argparse.Namespace, documents: Documents) -> Iterator[str]:
    if args.src and suffix(args.src) in {*PAIR_SUFFIXES, *SGML_SUFFIXES}:
        from onmt_admix.data.readers.formats import read_side  # slow to import

        return read_side(args.src, layout_from(args, documents.langs), 0)
    lines = read_raw_lines(args.src) if args.src else standard_input()
    return (line.removesuffix("\n").removesuffix("\r") for line in lines)


def _count(args: argparse.Namespace) -> int | None:
    """Reading a text file first also finds a bad byte before any work is done."""
    plain = (
        args.src and args.src.is_file() and suffix(args.src) not in {*PAIR_SUFFIXES, *SGML_SUFFIXES}
    )
    return sum(1 for _ in read_raw_lines(args.src)) if plain else None
