"""The two systems together: the candidates of both in one pool, scored by all models."""

from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from onmt_admix.smt.model import Model
from onmt_admix.translate import folder
from onmt_admix.translate.neural import NeuralTranslator
from onmt_admix.translate.phrases import PhraseTranslator
from onmt_admix.translate.pool import FEATURES, Origins, Pool
from onmt_admix.translate.translator import Search

REVERSE = "reverse"
ROUNDS = 3  # in each, hybrids of the best candidate so far join the pool
_FROM_PHRASES, _FROM_NEURAL, _BLOCK = 30, 8, 200


class Combination:
    def __init__(self, path: Path, weights: Mapping[str, float], search: Search):
        self.phrases = PhraseTranslator(Model.read(path / folder.PHRASES), search.cores)
        self.neural = NeuralTranslator(path / folder.NEURAL, search)
        self._reverse = (
            NeuralTranslator(path / REVERSE, search) if (path / REVERSE).exists() else None
        )
        self.weights = np.array([weights.get(name, 0) for name in FEATURES])
        self.langs, self.alphabet, self.split = (
            self.neural.langs,
            self.neural.alphabet,
            self.neural.split,
        )

    def translate(self, sentences: Sequence[str], n_best: int = 1) -> list[list[str]]:
        pools = self.pools(sentences)
        for _ in range(ROUNDS):
            self.extend(pools, [pool.ranking(self.weights)[0] for pool in pools])
        return [[pool.texts[n] for n in pool.ranking(self.weights)[:n_best]] for pool in pools]

    def pools(self, sentences: Sequence[str]) -> list[Pool]:
        """With the best translations of each system."""
        decoder = self.phrases.decoder
        pools = [
            Pool(source, phrases.texts, phrases.features @ decoder.weights, neural)
            for block in batched(sentences, _BLOCK)
            for source, phrases, neural in zip(
                block,
                decoder.candidates(block, _FROM_PHRASES),
                self.neural.translate(block, _FROM_NEURAL),
                strict=True,
            )
        ]
        self._add([(pool, pool.first()) for pool in pools])
        return pools

    def extend(self, pools: Sequence[Pool], chosen: Sequence[int]) -> None:
        """Add hybrids of each pool's chosen candidate."""
        self._add([(pool, pool.hybrids(n)) for pool, n in zip(pools, chosen, strict=True)])

    def _add(self, additions: Sequence[tuple[Pool, Origins]]) -> None:
        for block in batched(((pool, new) for pool, new in additions if new), _BLOCK):
            sources = [pool.source for pool, new in block for _ in new]
            rows = self._by_models(sources, [text for _, new in block for text in new])
            for pool, new in block:
                pool.add(new, rows[: len(new)])
                rows = rows[len(new) :]

    def _by_models(self, sources: list[str], texts: list[str]) -> np.ndarray:
        forward = self.neural.score(sources, texts)
        backward = self._reverse.score(texts, sources) if self._reverse else [[]] * len(texts)
        neural = [
            (sum(there), 10 * sum(there) / max(1, len(there)), sum(back))
            for there, back in zip(forward, backward, strict=True)
        ]
        return np.hstack([self.phrases.decoder.fluency(texts), neural])
