"""A back-off n-gram model as one array of nodes, and its queries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from onmt_admix.smt.ngrams import END, START, key

# Probabilities are logs to base 10. The root's is that of an unknown word. The last node only
# ends its predecessor's children.
NODE = np.dtype(
    [
        ("word", np.int32),
        ("children", np.int32),  # the first of them
        ("shorter", np.int32),  # the longest proper suffix that has children
        ("probability", np.float32),
        ("backoff", np.float32),
    ]
)


@dataclass(frozen=True)
class LanguageModel:
    vocabulary: list[str]
    nodes: np.ndarray

    @classmethod
    def of(
        cls, vocabulary: list[str], keys: np.ndarray, probability: np.ndarray, backoff: np.ndarray
    ) -> "LanguageModel":
        """From the rising keys of all nodes but the root, and the values of all."""
        nodes = np.zeros(len(keys) + 2, NODE)
        nodes["word"][1:-1] = keys & 0xFFFFFFFF
        nodes["children"] = 1 + np.searchsorted(keys, key(np.arange(len(nodes)), np.array(0)))
        nodes["probability"][:-1], nodes["backoff"][:-1] = probability, backoff
        _link_suffixes(nodes)
        return cls(vocabulary, nodes)

    @classmethod
    def indifferent(cls) -> "LanguageModel":
        """One that scores every word zero."""
        return cls.of([], np.zeros(0, np.int64), np.zeros(1), np.zeros(1))

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.vocabulary)}

    @cached_property
    def ends(self) -> tuple[int, int]:
        """The state in which a sentence starts, and the word that ends it."""
        return score_word(self.nodes, 0, self.index.get(START, -1))[1], self.index.get(END, -1)


@njit(cache=True, nogil=True)
def score_word(nodes: np.ndarray, state: int, word: int) -> tuple[float, int]:
    """A word's probability, and the state after it: the longest context that can still matter."""
    total = 0.0
    while word >= 0 or state:
        low, end = nodes[state]["children"], nodes[state + 1]["children"]
        high = end
        while low < high:
            middle = (low + high) >> 1
            if nodes[middle]["word"] < word:
                low = middle + 1
            else:
                high = middle
        if low < end and nodes[low]["word"] == word:
            goes_on = nodes[low + 1]["children"] > nodes[low]["children"]
            return total + nodes[low]["probability"], low if goes_on else nodes[low]["shorter"]
        if not state:
            break
        total += nodes[state]["backoff"]
        state = nodes[state]["shorter"]
    return total + nodes[0]["probability"], 0


@njit(cache=True, nogil=True)
def score_words(nodes: np.ndarray, state: int, words: np.ndarray) -> tuple[float, int]:
    total = 0.0
    for word in words:
        probability, state = score_word(nodes, state, word)
        total += probability
    return total, state


@njit(cache=True, nogil=True)
def score_alone(nodes: np.ndarray, words: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The probability of each phrase `words[bounds[n]:bounds[n + 1]]`, with nothing before it."""
    scores = np.empty(len(bounds) - 1, np.float32)
    for n in range(len(scores)):
        scores[n] = score_words(nodes, 0, words[bounds[n] : bounds[n + 1]])[0]
    return scores


@njit(cache=True)
def _link_suffixes(nodes: np.ndarray) -> None:
    for parent in range(1, len(nodes) - 1):
        for child in range(nodes[parent]["children"], nodes[parent + 1]["children"]):
            state = score_word(nodes, nodes[parent]["shorter"], nodes[child]["word"])[1]
            nodes[child]["shorter"] = state
