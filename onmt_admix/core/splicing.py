"""Splicing: a new pair from an old one, with aligned phrases exchanged for others."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from onmt_admix.core.arrays import ranges
from onmt_admix.core.batching import Sentences

_WORDS_PER_SPLICE, _MOST_SPLICES = 8, 6
_MADE_UP = 0.2  # the share of replacements that are a made-up word, which teaches copying
_MOST_ENTRIES = 0.3
_SMALLEST_GROUP = 4


@dataclass(frozen=True)
class Phrases:
    """Each occurrence of a phrase pair, in the order of the pairs that hold them."""

    pair: np.ndarray  # [n]
    spans: np.ndarray  # [n, side, start or end], in that side's ids
    kind: np.ndarray  # [n]: equal for equal words
    glue: np.ndarray  # [n]: 0 if it stands between spaces. Only a like one can take its place
    contexts: np.ndarray  # [n, ways]: equal for equal neighbours
    alone: np.ndarray  # [n]: it is its pair's whole source, as a dictionary's entry is


class Splicer:
    def __init__(
        self,
        sides: tuple[Sentences, Sentences],
        words: np.ndarray,
        phrases: Phrases,
        made_up: tuple[Sentences, Sentences],
    ):
        """`words` counts each source's. `made_up` holds the same words for both sides."""
        self._sides, self._spans, self._glue = sides, phrases.spans, phrases.glue
        self._ids = [np.concatenate([a.ids, b.ids]) for a, b in zip(sides, made_up, strict=True)]
        starts = [len(a.ids) + b.starts for a, b in zip(sides, made_up, strict=True)]
        invented = np.stack(
            [np.stack([at, at + b.lengths], 1) for at, b in zip(starts, made_up, strict=True)], 1
        )
        # An entry is put in about as often as a phrase that was seen once.
        entries = phrases.spans[phrases.alone & (phrases.glue == 0)]
        share = min(_MOST_ENTRIES, len(entries) / (phrases.kind.max(initial=0) + 1))
        self._without_context = [(entries, share), (invented, _MADE_UP)]
        # Rare phrases have the most to gain, on either end of an exchange.
        weights = np.bincount(phrases.kind)[phrases.kind] ** -0.5
        self._in_pair = _Urns(phrases.pair, weights, len(words))
        self._splices = np.where(self._in_pair.sizes > 0, 1 + words // _WORDS_PER_SPLICE, 0)
        # A phrase is in one group for each way to see its context, and in one for any context.
        keys = [*(phrases.contexts.T * 16 + phrases.glue), phrases.glue]
        groups = [np.unique(key, return_inverse=True)[1] for key in keys]
        self._groups = np.stack(groups, 1) + np.arange(len(groups)) * len(weights)
        self._in_group = _Urns(self._groups.ravel(), weights.repeat(len(groups)), self._groups.size)

    def __call__(self, pairs: np.ndarray, rng: Generator) -> list[Sentences]:
        """The sources and the targets of these pairs, each with a few phrases exchanged."""
        wanted = np.arange(_MOST_SPLICES) < self._splices[pairs, None]
        old = np.zeros(wanted.shape, int)
        old[wanted] = self._in_pair.draw(pairs[wanted.nonzero()[0]], rng)
        if wanted.any():
            starts, ends = np.moveaxis(self._spans[old], 3, 0)  # [pairs, splices, side]
            overlap = (
                (starts[:, :, None] < ends[:, None]) & (starts[:, None] < ends[:, :, None])
            ).any(3)
            wanted &= ~np.tril(overlap, -1).any(2)
        rows, old = wanted.nonzero()[0], old[wanted]

        groups = self._groups[old]
        luck = rng.random(groups.shape) * (self._in_group.sizes[groups] >= _SMALLEST_GROUP)
        luck[:, -1] = 1e-9  # any context, where no other will do
        group = groups[np.arange(len(old)), luck.argmax(1)]
        new = self._spans[self._in_group.draw(group, rng) // groups.shape[1]]
        for spans, share in self._without_context:
            taken = (rng.random(len(old)) < share) & (self._glue[old] == 0) & (len(spans) > 0)
            new[taken] = spans[rng.integers(max(1, len(spans)), size=taken.sum())]
        return [self._exchange(n, pairs, rows, self._spans[old, n], new[:, n]) for n in (0, 1)]

    def _exchange(
        self, side: int, pairs: np.ndarray, rows: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> Sentences:
        """Each token stands for a run of ids: itself, a new phrase, or none."""
        sentences = self._sides[side]
        lengths, origins = sentences.lengths[pairs], sentences.starts[pairs]
        starts, runs = ranges(origins, lengths), np.ones(lengths.sum(), int)
        firsts = np.cumsum(lengths) - lengths
        places = old[:, 0] + (firsts - origins)[rows]
        runs[ranges(places, old[:, 1] - old[:, 0])] = 0
        starts[places], runs[places] = new[:, 0], new[:, 1] - new[:, 0]
        ids = self._ids[side][ranges(starts, runs)]
        return Sentences(ids, np.add.reduceat(runs, firsts), sentences.margins[pairs])


class _Urns:
    """Weighted items, each in one of many urns."""

    def __init__(self, urns: np.ndarray, weights: np.ndarray, count: int):
        self._items, self.sizes = (
            np.argsort(urns, kind="stable"),
            np.bincount(urns, minlength=count),
        )
        self._before = np.concatenate([[0], np.cumsum(weights[self._items])])
        self._ends = np.cumsum(self.sizes)

    def draw(self, urns: np.ndarray, rng: Generator) -> np.ndarray:
        end = self._ends[urns]
        points = rng.uniform(self._before[end - self.sizes[urns]], self._before[end])
        return self._items[np.minimum(np.searchsorted(self._before, points, "right"), end) - 1]
