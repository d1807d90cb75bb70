"""Which lines are read when: a pure function of the seed, so any point can be resumed from.

Each corpus is read in complete passes, each in a new order. A round is one pass over the corpus
that takes longest at its weight; the others keep pace and start again as needed. A round is cut
into buckets, the unit that is sorted by length and batched.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np


@dataclass(frozen=True)
class BucketSizes:
    """The host's `bucket_size`, and the smaller buckets with which a run may start."""

    full: int
    first: int = 0
    increment: int = 0


class Order:
    def __init__(
        self, sizes: Sequence[int], weights: Sequence[int], seed: int, buckets: BucketSizes
    ):
        self._sizes, self._weights, self._seed, self._buckets = sizes, weights, seed, buckets
        self._lead = max(range(len(sizes)), key=lambda c: Fraction(sizes[c], weights[c]))
        self._orders: dict[int, tuple[int, np.ndarray]] = {}

    def buckets(self, round_: int) -> list[range]:
        """The round's buckets, as spans of the lead corpus's endless stream."""
        length = self._sizes[self._lead]
        share = self._weights[self._lead] / sum(self._weights)
        start, end = round_ * length, (round_ + 1) * length
        spans = []
        size = (
            self._buckets.first if round_ == 0 and self._buckets.first > 0 else self._buckets.full
        )
        while start < end:
            most = max(1, int(min(size, self._buckets.full) * share))
            # Even parts, so that the last bucket is not a handful of lines.
            step = math.ceil((end - start) / math.ceil((end - start) / most))
            spans.append(range(start, start + step))
            start, size = start + step, size + self._buckets.increment
        return spans

    def lines(self, corpus: int, span: range) -> np.ndarray:
        """The line numbers that `corpus` gives to a bucket."""
        size, weight, lead = self._sizes[corpus], self._weights[corpus], self._weights[self._lead]
        start, stop = span.start * weight // lead, span.stop * weight // lead
        parts = [np.empty(0, np.uint32)]
        while start < stop:
            pass_, offset = divmod(start, size)
            parts.append(self._order(corpus, pass_)[offset : offset + stop - start])
            start += len(parts[-1])
        return np.concatenate(parts)

    def _order(self, corpus: int, pass_: int) -> np.ndarray:
        if corpus not in self._orders or self._orders[corpus][0] != pass_:
            order = np.arange(self._sizes[corpus], dtype=np.uint32)
            np.random.default_rng([self._seed, Stream.ORDER, corpus, pass_]).shuffle(order)
            self._orders[corpus] = pass_, order
        return self._orders[corpus][1]


class Stream:
    """Keeps the random numbers that are drawn for different ends apart."""

    ORDER, TRANSFORMS, BATCHES, NOISE, DROPOUT, DIRECTION, SPLICES = range(7)
