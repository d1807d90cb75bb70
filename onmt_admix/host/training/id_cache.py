"""A small corpus's ids, kept from its first pass. A GPU trains faster than text is tokenised."""

from collections import Counter

import numpy as np

from onmt_admix.core.batching import Sentences
from onmt_admix.host.text.encoding import Encoded

MOST_PAIRS = 300_000


class Remembered:
    def __init__(self, size: int):
        self._unseen = np.ones(size, bool)
        self._parts: list[Encoded] = []
        self.complete = False

    def add(self, lines: np.ndarray, encoded: Encoded) -> None:
        if self.complete:
            return
        self._unseen[lines] = False
        self._parts.append(encoded)
        if not self._unseen.any():
            parts, self._parts, self.complete = self._parts, [], True
            self._src = Sentences.join([part.src for part in parts])
            self._tgt = Sentences.join([part.tgt for part in parts])
            self._row = np.full(len(self._unseen), -1)
            kept = np.concatenate([part.lines for part in parts])
            self._row[kept] = np.arange(len(kept))

    def recall(self, lines: np.ndarray) -> Encoded:
        """What the encoder would give, less the count of skipped pairs."""
        kept = lines[self._row[lines] >= 0]
        rows = self._row[kept]
        return Encoded(self._src.take(rows), self._tgt.take(rows), kept, Counter())
