"""The two systems together: the candidates of both in one pool, scored by all models."""

from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU

from onmt_admix.smt.decoder import Candidates
from onmt_admix.smt.model import Model
from onmt_admix.smt.quality import Tally, bleu, chrf
from onmt_admix.translate import folder
from onmt_admix.translate.neural import NeuralTranslator
from onmt_admix.translate.phrases import PhraseTranslator
from onmt_admix.translate.translator import Search

REVERSE = "reverse"
FEATURES = (
    # Of the phrase-based system. A candidate that it did not make gets its last one's score.
    *("phrase_score", "from_phrases", "language_model", "class_model", "monolingual_model"),
    # Log-probabilities: of the candidate, and of the source given the candidate.
    *("neural", "neural_mean", "from_neural", "reverse"),
    # chrF and BLEU against all that each system proposes.
    *("like_phrases", "like_phrases_words", "like_neural", "like_neural_words"),
    *("words", "characters"),
)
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
        self._tally = Tally(BLEU())

    def translate(self, sentences: Sequence[str], n_best: int = 1) -> list[list[str]]:
        return [
            [texts[n] for n in np.argsort(-features @ self.weights, kind="stable")[:n_best]]
            for block in batched(sentences, _BLOCK)
            for texts, features in self.candidates(block)
        ]

    def candidates(self, sentences: Sequence[str]) -> list[Candidates]:
        decoder = self.phrases.decoder
        by_phrases = decoder.candidates(sentences, _FROM_PHRASES)
        by_neural = self.neural.translate(sentences, _FROM_NEURAL)
        pools = [
            list(dict.fromkeys([*a.texts, *b])) for a, b in zip(by_phrases, by_neural, strict=True)
        ]
        sources = [source for source, pool in zip(sentences, pools, strict=True) for _ in pool]
        texts = [text for pool in pools for text in pool]
        forward = self.neural.score(sources, texts)
        backward = self._reverse.score(texts, sources) if self._reverse else [[]] * len(texts)
        columns = {
            **dict(zip(FEATURES[2:5], decoder.fluency(texts).T, strict=True)),
            "neural": list(map(sum, forward)),
            "neural_mean": [10 * sum(x) / max(1, len(x)) for x in forward],
            "reverse": list(map(sum, backward)),
            "words": [text.count(" ") for text in texts],
            "characters": list(map(len, texts)),
        }
        features = np.zeros((len(texts), len(FEATURES)))
        for name, values in columns.items():
            features[:, FEATURES.index(name)] = values
        parts = np.split(features, np.cumsum(list(map(len, pools)))[:-1])
        for pool, part, phrases, neural in zip(pools, parts, by_phrases, by_neural, strict=True):
            for name, values in self._within_pool(pool, phrases, neural).items():
                part[:, FEATURES.index(name)] = values
        return list(map(Candidates, pools, parts))

    def _within_pool(
        self, pool: list[str], phrases: Candidates, neural: list[str]
    ) -> dict[str, Sequence[float] | np.ndarray]:
        scores = phrases.features @ self.phrases.decoder.weights
        known = dict(zip(phrases.texts[::-1], scores[::-1] - scores[0], strict=True))
        columns: dict[str, Sequence[float] | np.ndarray] = {
            "phrase_score": [known.get(text, scores[-1] - scores[0]) for text in pool],
            "from_phrases": [text in known for text in pool],
            "from_neural": [text in neural for text in pool],
        }
        for name, others in (("like_phrases", phrases.texts), ("like_neural", neural)):
            counts = self._tally(pool, others, np.full(len(others), 1 / len(others)))
            columns.update({name: chrf(counts), f"{name}_words": bleu(counts)})
        return columns
