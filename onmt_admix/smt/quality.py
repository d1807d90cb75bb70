"""What tuning maximises: BLEU plus chrF, less a toll for the wrong length.

BLEU alone is nearly zero for languages with long words, and chrF alone rewards padding.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sacrebleu.metrics import BLEU

from onmt_admix.core.overlap import overlap

CHARACTERS, WORDS = 6, 4  # the longest n-grams
_TOLL = 6  # output that is a tenth too long or too short loses 6% of its score


class Tally:
    """Counts what `quality` needs, many times faster than sacreBLEU."""

    def __init__(self, metric: BLEU):
        @lru_cache(200_000)
        def tokens(word: str) -> list[int]:
            return [hash(token) for token in metric.tokenizer(word).split()]

        self._tokens, self._lowercase = tokens, metric.lowercase

    def __call__(
        self, texts: Sequence[str], references: Sequence[str], shares: np.ndarray | None = None
    ) -> np.ndarray:
        """[texts, 3, orders]: the counts of `overlap` for characters, then for words."""
        shares = np.ones(1) if shares is None else shares
        ours = list(zip(*map(self._encode, texts), strict=True))
        theirs = ours if references is texts else zip(*map(self._encode, references), strict=True)
        kinds = zip(ours, theirs, (CHARACTERS, WORDS), strict=True)
        return np.concatenate([overlap(a, b, shares, order) for a, b, order in kinds], axis=2)

    def by_line(self, texts: Sequence[str], references: Sequence[str]) -> np.ndarray:
        """Each text against its own reference."""
        return np.array([self([a], [b])[0] for a, b in zip(texts, references, strict=True)])

    def total(self, texts: Sequence[str], references: Sequence[str]) -> np.ndarray:
        """The counts of a whole translation."""
        return self.by_line(texts, references).sum(0)

    def _encode(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        words = (text.lower() if self._lowercase else text).split()
        characters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
        return characters, np.array([t for word in words for t in self._tokens(word)], np.int64)


def chrf(counts: np.ndarray) -> np.ndarray:
    """For counts [..., 3, orders], as do the next three."""
    matched, produced, wanted = np.moveaxis(counts[..., :CHARACTERS] + 1e-6, -2, 0)
    precision, recall = (matched / produced).mean(-1), (matched / wanted).mean(-1)
    return 500 * precision * recall / (4 * precision + recall)


def bleu(counts: np.ndarray) -> np.ndarray:
    matched, produced, wanted = np.moveaxis(counts[..., CHARACTERS:] + 0.1, -2, 0)
    brevity = np.minimum(0, 1 - wanted[..., 0] / produced[..., 0])
    return 100 * np.exp(brevity + np.log(matched / (produced + 0.9)).mean(-1))


def length(counts: np.ndarray) -> np.ndarray:
    """In characters, as a share of the references'."""
    return (counts[..., 1, 0] + 1e-6) / (counts[..., 2, 0] + 1e-6)


def quality(counts: np.ndarray) -> np.ndarray:
    return (bleu(counts) + chrf(counts)) / (1 + _TOLL * np.log(length(counts)) ** 2)
