"""Arguments that several commands share."""

import argparse
from collections.abc import Sequence

from onmt_admix.data.readers.pairs import Layout


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tables, where the file leaves it open")
    group.add_argument(
        "--columns", nargs=2, metavar=("SRC", "TGT"), help="by number from 1, or by header name"
    )
    group.add_argument("--separator", type=_separator, help="one character, or tab")
    group.add_argument(
        "--quotes",
        choices=["csv", "text"],
        help="whether quotation marks wrap cells or are part of the sentences",
    )
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")


def add_langs_argument(parser: argparse.ArgumentParser, required: bool = False) -> None:
    about = "two language codes" + ("" if required else ", for a file that holds both")
    parser.add_argument("--langs", nargs=2, required=required, metavar=("SRC", "TGT"), help=about)


def layout_from(args: argparse.Namespace, langs: Sequence[str] | None) -> Layout:
    both = (langs[0], langs[1]) if langs else None
    return Layout(both, args.columns, args.quotes, args.separator, args.sheet)


def _separator(text: str) -> str:
    if len(text := {"tab": "\t", "\\t": "\t"}.get(text, text)) != 1 or text in '"\r\n':
        raise argparse.ArgumentTypeError("give one character, or tab")
    return text
