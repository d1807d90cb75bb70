"""Tuning the weights: translate, add the candidates to those known, and choose anew."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onmt_admix.smt.decoder import Decoder
from onmt_admix.smt.expected_quality import best_weights
from onmt_admix.smt.features import Features
from onmt_admix.smt.model import Model
from onmt_admix.smt.quality import Tally, quality

_CANDIDATES, _REACH, _SHARPNESS = 50, 0.5, 24


class Tuning:
    """`model` has the best weights so far. `texts`, `counts` and `quality` are of its output."""

    def __init__(self, model: Model, pairs: Sequence[Sequence[str]], count: Tally, cores: int):
        self._sources, self._references = zip(*pairs, strict=True)
        self._decoder, self._count, self._reach = Decoder(model, cores), count, _REACH
        self._known: list[dict[str, np.ndarray]] = [{} for _ in pairs]
        self._features: list[list[np.ndarray]] = [[] for _ in pairs]
        self._counts: list[list[np.ndarray]] = [[] for _ in pairs]
        self.model, self.quality = model, -np.inf
        # One list of candidates holds few lengths, and says nothing of what longer ones are like.
        for change in (0, -0.7, 0.7, 1.4):
            self._try(model.weights._replace(words=model.weights.words + change))

    def improve(self) -> bool:
        """One round. Returns whether it found better weights."""
        features, counts = (
            [np.concatenate(x) for x in xs] for xs in (self._features, self._counts)
        )
        weights = best_weights(
            features, counts, np.array(self.model.weights), self._reach, _SHARPNESS
        )
        if not (better := self._try(Features(*weights.tolist()))):
            self._reach *= 0.7
        return better

    def _try(self, weights: Features) -> bool:
        """Weights that score lower are not kept, but their candidates are."""
        self._decoder.weights = np.array(weights, float)
        texts = self._translate()
        counts = np.array([known[t] for known, t in zip(self._known, texts, strict=True)], float)
        if better := (score := float(quality(counts.sum(0)))) > self.quality:
            self.model = replace(self.model, weights=weights)
            self.texts, self.counts, self.quality = texts, counts, score
        return better

    def _translate(self) -> list[str]:
        best = []
        for n, (texts, features) in enumerate(self._decoder.candidates(self._sources, _CANDIDATES)):
            known = self._known[n]
            if new := [text for text in texts if text not in known]:
                counts = self._count(new, [self._references[n]]).astype(np.float32)
                known.update(zip(new, counts, strict=True))
            self._features[n].append(features.astype(np.float32))
            self._counts[n].append(np.array([known[text] for text in texts]))
            best.append(texts[0])
        return best
