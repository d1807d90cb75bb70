"""Files of one language each: a sentence a line, or SGML's segments."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, zip_longest
from pathlib import Path

from onmt_admix.data.readers.pairs import SGML_SUFFIXES, suffix
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import read_raw_lines, tidy

Row = tuple[str, ...]  # a source sentence, then one translation or more

_SGML_ITEM = re.compile(
    r"""<!--.*?-->|<doc\s[^>]*?docid\s*=\s*["']?(?P<doc>[^"'\s>]+)"""
    r"|<seg\b[^<>]*?(?:/>|>(?P<text>.*?)(?P<end></seg\s*>|(?=<seg\b)|\Z))",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&#?\w+;", re.DOTALL)
_JSON_OBJECT = re.compile(r'\{ ?"[^"]+" ?:.*\}')


def read_text(path: Path, unescape: bool = True) -> Iterator[str]:
    if suffix(path) in SGML_SUFFIXES:
        yield from (text for _, text in _segments(path, unescape))
        return
    lines = map(tidy, read_raw_lines(path))
    for first in lines:
        if _JSON_OBJECT.fullmatch(first):
            raise UserError(f"{path}, line 1: JSON, not a sentence. Give one .jsonl file of pairs.")
        yield first
        yield from lines


def read_aligned(paths: Sequence[Path], streams: Sequence[Iterable[str]]) -> Iterator[Row]:
    """Sentence n of every file. Blank lines at the end of a file do not count."""
    _check_documents([path for path in paths if suffix(path) in SGML_SUFFIXES])
    rows = zip_longest(*streams)
    for whole, row in enumerate(rows):
        if None not in row:
            yield row
            continue
        counts, surplus = [whole] * len(paths), False
        for rest in chain([row], rows):
            counts = [count + (cell is not None) for count, cell in zip(counts, rest, strict=True)]
            surplus = surplus or any(rest)
        if surplus:
            sizes = ", ".join(f"{p} has {n:,}" for p, n in zip(paths, counts, strict=True))
            raise UserError(
                f"the numbers of lines differ: {sizes}. Line n of each must be the same sentence."
            )


def _check_documents(paths: Sequence[Path]) -> None:
    documents = {path: [document for document, _ in _segments(path, False)] for path in paths}
    for first, second in combinations(paths, 2):
        for one, other in zip(documents[first], documents[second], strict=False):
            if one != other:
                raise UserError(
                    f"{first} has document {one!r} where {second} has {other!r}. "
                    "Both need the same documents and segments, in the same order."
                )


def _segments(path: Path, unescape: bool) -> list[tuple[str, str]]:
    """The document id and text of each `<seg>`. WMT's files are not XML: they hold a bare `&`."""
    content = "".join(read_raw_lines(path))
    segments, document = [], ""
    for item in _SGML_ITEM.finditer(content):
        if item["doc"]:
            document = item["doc"]
        elif item["end"] == "":
            line = content.count("\n", 0, item.start()) + 1
            raise UserError(f"{path}, line {line}: this <seg> is never closed.")
        elif not item[0].startswith("<!--"):
            text = item["text"] or ""
            if unescape:
                text = _ENTITY.sub(lambda m: html.unescape(m[0]) if m[1] is None else m[1], text)
            segments.append((document, tidy(text)))
    if not segments:
        raise UserError(f"{path} has no <seg> element. Name a text file .txt, and a TMX .tmx.")
    return segments
