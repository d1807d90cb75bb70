"""The ways to translate each span of a sentence."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from operator import mul
from typing import NamedTuple

import kenlm

from onmt_admix.smt.features import Features
from onmt_admix.smt.phrase_table import PhraseTable

# Of a source phrase's lines, this many times the number of options are read and ranked.
_READ_PER_KEPT = 5


class Option(NamedTuple):
    estimate: float  # `score`, and the language model's for the words on their own
    score: float  # the weighted features that do not depend on the context
    words: tuple[str, ...]
    features: Features


Chart = dict[tuple[int, int], list[Option]]  # by start and end, the best estimate first


class Options:
    def __init__(
        self, table: PhraseTable, lm: kenlm.Model, weights: Features, longest: int, kept: int = 20
    ):
        self._table, self._lm, self._weights = table, lm, weights
        self._longest, self._kept = longest, kept
        self._of_phrase = lru_cache(20_000)(self._look_up)

    def chart(self, sentence: Sequence[str]) -> Chart:
        return {
            (start, end): options
            for start in range(len(sentence))
            for end in range(start + 1, min(start + self._longest, len(sentence)) + 1)
            if (options := self._of_phrase(tuple(sentence[start:end])))
        }

    def _look_up(self, source: tuple[str, ...]) -> list[Option]:
        options = []
        for entry in islice(self._table.entries(source), _READ_PER_KEPT * self._kept):
            words = tuple(entry.target.split(" "))
            values = (*map(math.log, entry.scores), 1 / entry.counts[-1], 1, len(words))
            options.append(self._option(words, Features(*values)))
        if not options and len(source) == 1:
            return [self._option(source, Features(phrases=1, words=1, copied=1))]
        return sorted(options, reverse=True)[: self._kept]

    def _option(self, words: tuple[str, ...], features: Features) -> Option:
        score = sum(map(mul, features, self._weights))
        alone = self._lm.score(" ".join(words), bos=False, eos=False)
        return Option(score + self._weights.language_model * alone, score, words, features)
