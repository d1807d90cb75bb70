"""Sentences as one array of word ids, and the tree of the n-grams in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

START, END, UNKNOWN = "<s>", "</s>", "<unk>"


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one length, in the order of their words.

    Those of all lengths are the nodes of one tree. Node 0 is the empty n-gram, and the others
    are numbered by length. Their keys rise with their numbers.
    """

    nodes: slice
    keys: np.ndarray  # [n-grams]: `key` of the node without the last word, and of that word
    at: np.ndarray  # [positions]: the node that starts there, or -1 where the sentence is too short
    first: np.ndarray  # [n-grams]: where each first starts
    counts: np.ndarray  # [n-grams]


def key(nodes: np.ndarray, words: np.ndarray) -> np.ndarray:
    return nodes.astype(np.int64) << 32 | words


class Text:
    """Each sentence lies between START and END. A position is an index into `ids`."""

    def __init__(self, sentences: Iterable[Sequence[str]]):
        words = [word for sentence in sentences for word in (START, *sentence, END)]
        self.vocabulary = sorted({START, END, UNKNOWN, *words})
        index = {word: n for n, word in enumerate(self.vocabulary)}
        self.ids = np.fromiter(map(index.__getitem__, words), np.int32)
        self.is_start, self.is_end = self.ids == index[START], self.ids == index[END]
        self.is_word = ~(self.is_start | self.is_end)
        self.starts = np.flatnonzero(self.is_start) + 1  # of each sentence's first word

    def ngrams(self, longest: int) -> Iterator[Ngrams]:
        """Unigrams first. They stop early where no sentence is long enough."""
        positions, at, known = np.arange(len(self.ids)), np.zeros(len(self.ids), np.int32), 1
        for length in range(longest):
            if not len(positions):
                return
            keys, first, numbers, counts = np.unique(
                key(at[positions], self.ids[positions + length]), True, True, True
            )
            at = np.full(len(self.ids), -1, np.int32)
            at[positions] = known + numbers
            yield Ngrams(slice(known, known + len(keys)), keys, at, positions[first], counts)
            positions, known = positions[~self.is_end[positions + length]], known + len(keys)
