"""New translations from old ones: one of them, with a stretch in another's words."""

from collections.abc import Iterable, Iterator

import regex
from rapidfuzz.distance import Indel

# A word, a punctuation mark or a Han character, with the space before it.
_UNIT = regex.compile(r"\s*(?:\p{Han}|[^\s\p{Han}]*[^\s\p{Han}\p{P}]|\S)")


def hybrids(text: str, others: Iterable[str]) -> list[str]:
    """`text`, changed in each place where one of the others differs from it, one at a time."""
    ours = _units(text)
    changes = dict.fromkeys(x for other in others for x in _differences(ours, _units(other)))
    made = ("".join([*ours[:start], words, *ours[end:]]).strip() for start, end, words in changes)
    return list(dict.fromkeys(filter(None, made)))


def _units(text: str) -> list[str]:
    return _UNIT.findall(f" {text}")


def _differences(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each span of ours between shared stretches, and their text in its place."""
    a = b = 0
    for shared in Indel.opcodes(ours, theirs).as_matching_blocks():  # the last one is empty
        if a < shared.a or b < shared.b:
            yield a, shared.a, "".join(theirs[b : shared.b])
        a, b = shared.a + shared.size, shared.b + shared.size
