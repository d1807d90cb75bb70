"""Encoded pairs in compact arrays, cut into batches of like length and padded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onmt_admix.core.arrays import ranges
from onmt_admix.core.pairs import Pairs, Side


@dataclass(frozen=True)
class Vocabulary:
    """What batching and noise need to know of one side's vocabulary."""

    padding: np.ndarray  # [fields]
    protected: np.ndarray  # [size]: true for the ids that noise leaves alone
    words: np.ndarray  # the ids that noise may put in


class Sentences:
    """Sentences of ids, end to end. `margins` counts the tags at each one's start and end."""

    def __init__(self, ids: np.ndarray, lengths: np.ndarray, margins: np.ndarray):
        self.ids, self.lengths, self.margins = ids, lengths, margins
        self.starts = np.cumsum(lengths) - lengths

    @classmethod
    def join(cls, parts: Sequence["Sentences"]) -> "Sentences":
        columns = zip(*((part.ids, part.lengths, part.margins) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def take(self, rows: np.ndarray) -> "Sentences":
        lengths = self.lengths[rows]
        return Sentences(self.ids[ranges(self.starts[rows], lengths)], lengths, self.margins[rows])

    def padded(self, rows: np.ndarray, vocabulary: Vocabulary) -> Side:
        length, margins = self.lengths[rows], self.margins[rows]
        time = np.arange(length.max())
        ids = self.ids.take(self.starts[rows, None] + time, axis=0, mode="clip").astype(np.int64)
        ids[time >= length[:, None]] = vocabulary.padding
        inside = (time >= margins[:, :1]) & (time < length[:, None] - margins[:, 1:])
        return Side(ids, length, inside & ~vocabulary.protected[ids[..., 0]], vocabulary.words)


@dataclass(frozen=True)
class BatchSize:
    """As the host counts it: sentences, or sentences × the longest side with its padding."""

    limit: int
    in_tokens: bool
    multiple: int = 1

    def cut(self, src: np.ndarray, tgt: np.ndarray) -> list[np.ndarray]:
        """Batches of row numbers, from the pairs' lengths. Each pair is in exactly one."""
        order = np.lexsort((tgt, src))
        cost = np.maximum(src, tgt)[order] if self.in_tokens else np.ones_like(order)
        batches, start = [], 0
        while start < len(order):
            widths = np.maximum.accumulate(cost[start : start + self.limit // cost[start] + 1])
            fit = int((widths * np.arange(1, len(widths) + 1) <= self.limit).sum())
            if start + fit < len(order):
                fit = fit - fit % self.multiple or max(fit, 1)
            # Longest first, as recurrent encoders want it.
            batches.append(order[start : start + fit][::-1])
            start += fit
        return batches


def both_directions(pairs: Pairs, flipped: np.ndarray, vocabulary: Vocabulary) -> Pairs:
    """Exchange source and target of the pairs where `flipped` [batch] is true."""
    src, tgt, rows = pairs.src, pairs.tgt, np.arange(len(pairs))
    words = Sentences(
        np.concatenate([src.ids[src.real], tgt.ids[:, 1:-1][tgt.real[:, 2:]]]),
        np.concatenate([src.length, tgt.length - 2]),
        np.zeros((2 * len(rows), 2), int),
    )
    sources, targets = (words.take(rows + len(rows) * side) for side in (flipped, ~flipped))
    # Each sentence's start token goes in before its words, and its end token after them.
    places = np.stack([targets.starts, targets.starts + targets.lengths], axis=1).ravel()
    ends = tgt.ids[0, [0, tgt.length[0] - 1]]
    ids = np.insert(targets.ids, places, np.tile(ends, (len(rows), 1)), axis=0)
    targets = Sentences(ids, targets.lengths + 2, targets.margins + 1)
    return Pairs(sources.padded(rows, vocabulary), targets.padded(rows, vocabulary))
