"""The phrase table: a tree of source phrases, and the translations of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onmt_admix.smt.extraction import Spans
from onmt_admix.smt.ngrams import Text, key

ENTRY = np.dtype(
    [
        ("start", np.int32),  # of its words in `target_ids`
        ("length", np.int32),
        ("scores", np.float32, 4),  # logs of p(t|s), lex(t|s), p(s|t) and lex(s|t)
        ("count", np.float32),
        ("orientations", np.float16, 6),  # logs, in the order of `Features`
    ]
)


@dataclass(frozen=True)
class PhraseTable:
    source_vocabulary: list[str]
    target_vocabulary: list[str]
    keys: np.ndarray  # of the source phrases' nodes, as in `Ngrams`
    bounds: np.ndarray  # node n has the entries from bounds[n] to bounds[n + 1], the best first
    entries: np.ndarray
    target_ids: np.ndarray

    @classmethod
    def of(
        cls, source: Text, target: Text, keys: np.ndarray, nodes: np.ndarray, entries: np.ndarray
    ) -> "PhraseTable":
        """`nodes` gives each entry's source phrase, in rising order."""
        bounds = np.searchsorted(nodes, np.arange(len(keys) + 2)).astype(np.int32)
        return cls(source.vocabulary, target.vocabulary, keys, bounds, entries, target.ids)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.source_vocabulary)}

    def targets(self, entries: np.ndarray) -> list[list[str]]:
        spans = zip(entries["start"].tolist(), entries["length"].tolist(), strict=True)
        words = self.target_vocabulary
        return [[words[n] for n in self.target_ids[at : at + size].tolist()] for at, size in spans]

    def find(self, ids: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """By length from 1: where a phrase starts in `ids`, which ends in -1, and its node."""
        starts, nodes, length = np.arange(len(ids)), np.zeros(len(ids), int), 0
        while len(starts):
            wanted = key(nodes, ids[starts + length])
            places = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
            found = self.keys[places] == wanted
            starts, nodes, length = starts[found], places[found] + 1, length + 1
            yield starts, nodes


def number_phrases(text: Text, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the text's tree, and each span's node in it."""
    nodes, keys = np.empty(len(spans.start), np.int32), []
    for length, level in enumerate(text.ngrams(spans.length.max(initial=1)), 1):
        chosen = spans.length == length
        nodes[chosen] = level.at[spans.start[chosen]]
        keys.append(level.keys)
    return np.concatenate(keys), nodes
