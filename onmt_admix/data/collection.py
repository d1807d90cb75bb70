"""Reading one collection of pairs, with the checks that it can be what the user says it is."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pycld2

from onmt_admix.data.languages import Langs, meaning, parse
from onmt_admix.data.readers.formats import read_pairs
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.data.scripts import is_written_in
from onmt_admix.data.slips import refuse_slip
from onmt_admix.util.errors import UserError

_SAMPLE = 500


class Collections:
    """Reads the collections of one command, and holds each one's direction against the first's."""

    def __init__(self, layout: Layout):
        self._layout = layout
        self._first: tuple[str, list[Counter[str]]] | None = None

    def read(self, paths: Sequence[Path]) -> Iterator[Pair]:
        where, pairs = " and ".join(map(str, paths)), read_pairs(paths, self._layout)
        head = list(islice(pairs, _SAMPLE))
        sides = [" ".join(p.source for p in head if not p.flaw), " ".join(p.target for p in head)]
        remedy = "Exchange the two files" if len(paths) == 2 else "Choose with --columns, as in 2 1"
        langs = self._layout.langs
        if langs and (_named_backwards(paths, langs) or _reads_backwards(sides, langs)):
            raise UserError(
                f"{where}: {langs[1]} comes first and {langs[0]} second, but --langs says "
                f"{langs[0]} {langs[1]}. {remedy} to translate from {langs[0]}."
            )
        profiles = list(map(_profile, sides))
        self._first = self._first or (where, profiles)
        if _crossed(profiles, self._first[1]):
            raise UserError(
                f"{where}: the two languages stand the other way round in {self._first[0]}. "
                f"{remedy} for the one that is wrong."
            )
        numbers = array("I")
        for pair in chain(head, pairs):
            numbers.extend((len(pair.source), len(pair.target), pair.line))
            yield pair
        sources, targets, lines = np.frombuffer(numbers, np.uint32).reshape(-1, 3).T
        refuse_slip(sources, targets, lines, where)


def _named_backwards(paths: Sequence[Path], langs: Langs) -> bool:
    """By the words in which two files' paths differ, as train.de.txt and train.en.txt do."""
    if len(paths) < 2:
        return False
    words = [set(re.split(r"[\W_]+", str(path))) | {path.suffix[1:]} for path in paths]
    own = [[*(words[n] - words[1 - n]), *paths[n].name.split(".")[1:]] for n in (0, 1)]
    fits = [[bool(meaning(own[n], lang)) for lang in langs] for n in (0, 1)]
    return fits == [[False, True], [True, False]]


def _reads_backwards(sides: Sequence[str], langs: Langs) -> bool:
    """By their scripts, or by the languages that CLD2 is sure of."""
    scripts = [known.maximize().script for known in map(parse, langs) if known]
    if len(set(scripts)) == 2:
        written = [[is_written_in(side, script) for script in scripts] for side in sides]
        if written == [[False, True], [True, False]]:
            return True
    found = list(map(_identify, sides))
    right = any(meaning(found[n][1], langs[n]) for n in (0, 1))
    return not right and any(meaning(found[n][0], langs[1 - n]) for n in (0, 1))


def _identify(text: str) -> tuple[list[str], list[str]]:
    """The language that the text is surely in, if any, and all that it may be in."""
    printable = "".join(filter(str.isprintable, text))
    sure, _, guesses = pycld2.detect(printable, isPlainText=True, bestEffort=True)
    codes = [code for _, code, share, _ in guesses if share]
    return codes[:1] if sure and guesses[0][2] > 90 and len(text) > 1000 else [], codes


def _profile(text: str) -> Counter[str]:
    text = text.lower()
    return Counter(text[n : n + 3] for n in range(min(len(text), 50_000)))


def _crossed(ours: list[Counter[str]], theirs: list[Counter[str]]) -> bool:
    def shared(a: Counter[str], b: Counter[str]) -> float:
        total, other = a.total(), b.total()
        return sum(min(count / total, b[gram] / other) for gram, count in a.items() if gram in b)

    enough = min(profile.total() for profile in ours + theirs) > 300
    return enough and all(
        shared(ours[n], theirs[1 - n]) > 1.1 * shared(ours[n], theirs[n]) for n in (0, 1)
    )
