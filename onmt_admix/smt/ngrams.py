"""Sentences as one array of word ids, and the n-grams in it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

START, END = "<s>", "</s>"


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one length, numbered in the order of their words."""

    at: np.ndarray  # [positions]: the one that starts there, or -1 where the sentence is too short
    first: np.ndarray  # [n-grams]: where each first starts
    counts: np.ndarray  # [n-grams]


class Text:
    """Each sentence lies between START and END. A position is an index into `words` and `ids`."""

    def __init__(self, sentences: Iterable[Sequence[str]]):
        self.words = [sys.intern(w) for sentence in sentences for w in (START, *sentence, END)]
        self.vocabulary = {word: n for n, word in enumerate(sorted(set(self.words)))}
        self.ids = np.fromiter(map(self.vocabulary.__getitem__, self.words), np.int32)
        self.is_start = self.ids == self.vocabulary[START]
        self.is_end = self.ids == self.vocabulary[END]
        self.is_word = ~(self.is_start | self.is_end)
        self.starts = np.flatnonzero(self.is_start) + 1  # of each sentence's first word

    def sentences(self) -> Iterator[str]:
        return self.spell(self.starts, np.flatnonzero(self.is_end) - self.starts)

    def spell(self, positions: np.ndarray, lengths: np.ndarray | int) -> Iterator[str]:
        for start, end in rows(positions, positions + lengths):
            yield " ".join(self.words[start:end])

    def ngrams(self, longest: int) -> Iterator[Ngrams]:
        """Unigrams first. They stop early where no sentence is long enough."""
        positions, keys = np.arange(len(self.ids)), self.ids.astype(np.int64)
        for length in range(1, longest + 1):
            if not len(positions):
                return
            _, first, numbers, counts = np.unique(
                keys, return_index=True, return_inverse=True, return_counts=True
            )
            at = np.full(len(self.ids), -1, np.int32)
            at[positions] = numbers
            yield Ngrams(at, positions[first], counts)
            positions = positions[~self.is_end[positions + length - 1]]
            keys = at[positions] * np.int64(len(self.vocabulary)) + self.ids[positions + length]


def rows(*columns: np.ndarray) -> Iterator[tuple]:
    """As Python's numbers, which are faster to use than numpy's, but a few thousand at a time."""
    for start in range(0, len(columns[0]), 4096):
        yield from zip(*(column[start : start + 4096].tolist() for column in columns), strict=True)
