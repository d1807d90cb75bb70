"""The phrase table, in Moses's text format. It is searched on disk, and never loaded.

Lines are ordered by the source's number of words, then by its words, then by falling p(t|s).
"""

import mmap
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from onmt_admix.util.files import write_lines

# The fourth field, the alignment inside the pair, is optional and left empty.
_LINE = "%s ||| %s ||| %.6g %.6g %.6g %.6g |||  ||| %d %d %d"


class Entry(NamedTuple):
    source: str
    target: str
    scores: tuple[float, ...]  # p(t|s), lex(t|s), p(s|t), lex(s|t)
    counts: tuple[int, ...]  # of the target, of the source, and of the pair


def write_table(path: Path, entries: Iterable[Entry]) -> None:
    write_lines(path, (_LINE % (s, t, *scores, *counts) for s, t, scores, counts in entries))


class PhraseTable:
    def __init__(self, path: Path):
        with open(path, "rb") as file:
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def entries(self, source: Sequence[str]) -> Iterator[Entry]:
        text, phrase = self._text, " ".join(source).encode()
        start = bisect_left(range(len(text)), _rank(phrase), key=self._rank_at)
        prefix = phrase + b" ||| "
        while text[start : start + len(prefix)] == prefix:
            end = text.find(b"\n", start)
            s, t, scores, _, counts = text[start:end].decode().split(" ||| ")
            yield Entry(s, t, tuple(map(float, scores.split())), tuple(map(int, counts.split())))
            start = end + 1

    def _rank_at(self, offset: int) -> tuple[int, list[bytes]]:
        """That of the line that holds this byte."""
        start = self._text.rfind(b"\n", 0, offset) + 1
        return _rank(self._text[start : self._text.find(b" ||| ", start)])


def _rank(phrase: bytes) -> tuple[int, list[bytes]]:
    words = phrase.split(b" ")
    return len(words), words
