"""Choosing a reader by a file's name. A reader streams a file's pairs, each with its line."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from onmt_admix.data.readers.aligned import read_aligned, read_text
from onmt_admix.data.readers.columns import ABOVE_HEADER
from onmt_admix.data.readers.delimited import read_delimited
from onmt_admix.data.readers.json_lines import read_json_lines
from onmt_admix.data.readers.pairs import PAIR_SUFFIXES, SGML_SUFFIXES, Layout, Pair, suffix
from onmt_admix.data.readers.po import read_po
from onmt_admix.data.readers.tmx import read_tmx
from onmt_admix.data.readers.workbook import read_workbook
from onmt_admix.data.readers.xliff import read_xliff
from onmt_admix.util.errors import UserError

# By the kinds of `PAIR_SUFFIXES`. One file of any other name is read as a table.
_READERS: dict[str, Callable[[Path, Layout], Iterator[Pair]]] = {
    "table": read_delimited,
    "json": read_json_lines,
    "workbook": read_workbook,
    "xliff": read_xliff,
    "po": read_po,
    "tmx": read_tmx,
}


def read_pairs(paths: Sequence[Path], layout: Layout) -> Iterator[Pair]:
    """The pairs of two aligned files, or of one that holds both languages."""
    if len(paths) == 1:
        if suffix(paths[0]) in SGML_SUFFIXES:
            raise UserError(
                f"{paths[0]}: SGML comes as two files, one for each language. Give both."
            )
        return _READERS[PAIR_SUFFIXES.get(suffix(paths[0]), "table")](paths[0], layout)
    if paths[0].samefile(paths[1]):
        raise UserError(f"{paths[0]} is given as both the source and the target.")
    for path in paths:
        if suffix(path) in PAIR_SUFFIXES:
            raise UserError(
                f"{path}: a {suffix(path)} file is read as holding both languages. Give one such "
                "file, or two text files of one sentence a line, named .txt."
            )
    rows, file = read_aligned(paths, list(map(read_text, paths))), str(paths[0])
    return (Pair(source, target, file, line) for line, (source, target) in enumerate(rows, 1))


def read_side(path: Path, layout: Layout, side: int) -> Iterator[str]:
    """The sentences of a text file, or the source (0) or target (1) of a file of pairs."""
    if suffix(path) not in PAIR_SUFFIXES:
        return read_text(path)
    pairs = (pair for pair in read_pairs([path], layout) if pair.flaw != ABOVE_HEADER)
    return (pair.target if side else pair.source for pair in pairs)
