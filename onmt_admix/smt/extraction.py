"""Finding every pair of spans that the word alignment allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onmt_admix.smt.ngrams import Text


@dataclass(frozen=True)
class Spans:
    """One language's side of each occurrence of a phrase pair."""

    start: np.ndarray
    length: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Spans"]) -> "Spans":
        return cls(*map(np.concatenate, zip(*((p.start, p.length) for p in parts), strict=True)))


def extract(source: Text, target: Text, links: np.ndarray, longest: int) -> tuple[Spans, Spans]:
    """The pairs of at most `longest` words a side that hold a link, and that no link leaves."""
    s_links, t_links = (
        np.bincount(links[:, side], minlength=len(text.ids))
        for side, text in enumerate((source, target))
    )
    s_before, t_before = (np.concatenate([[0], np.cumsum(n)]) for n in (s_links, t_links))
    # For each source word, the first and last target word that it is linked to.
    firsts, lasts = np.full(len(source.ids), len(target.ids)), np.full(len(source.ids), -1)
    np.minimum.at(firsts, *links.T)
    np.maximum.at(lasts, *links.T)
    unlinked = target.is_word & (t_links == 0)

    found = [np.empty((4, 0), np.int32)]
    start = np.flatnonzero(source.is_word)
    first, last = firsts[start], lasts[start]
    for length in range(1, longest + 1):
        end = start + length
        # All of the source span's links end in first..last. If that has no others, none leaves.
        inside = s_before[end] - s_before[start]
        closed = (inside > 0) & (inside == t_before[last + 1] - t_before[first])
        pairs = np.stack([start, end - start, first, last + 1 - first])[:, closed]
        found += _widened(pairs.astype(np.int32), unlinked, longest)
        goes_on = source.is_word[end]
        start = start[goes_on]
        first = np.minimum(first, firsts[end])[goes_on]
        last = np.maximum(last, lasts[end])[goes_on]
    s_start, s_length, t_start, t_length = np.concatenate(found, axis=1)
    return Spans(s_start, s_length), Spans(t_start, t_length)


def _widened(pairs: np.ndarray, unlinked: np.ndarray, longest: int) -> list[np.ndarray]:
    """The target span with any of the unlinked words beside it. Rows are as `extract` has them."""
    found = []
    while (pairs := pairs[:, pairs[3] <= longest]).size:
        wider = pairs
        while (wider := wider[:, wider[3] <= longest]).size:
            found.append(wider)
            wider = wider[:, unlinked[wider[2] + wider[3]]]
            wider[3] += 1
        pairs = pairs[:, unlinked[pairs[2] - 1]]
        pairs[2] -= 1
        pairs[3] += 1
    return found
