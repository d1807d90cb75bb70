"""One sentence's candidate translations in a combination, and what they are judged by."""

from collections.abc import Mapping, Sequence

import numpy as np
from sacrebleu.metrics import BLEU

from onmt_admix.smt.quality import Tally, bleu, chrf
from onmt_admix.translate.hybrids import hybrids

# A candidate that the phrase-based system did not make gets the score of its last one.
# A hybrid has all three from the candidate that it was made of.
ORIGIN = ("phrase_score", "from_phrases", "from_neural")
FLUENCY = ("language_model", "class_model", "monolingual_model")
# Log-probabilities: of the candidate, and of the source given the candidate.
NEURAL = ("neural", "neural_mean", "reverse")
# chrF and BLEU against all that each system proposes.
AGREEMENT = ("like_phrases", "like_phrases_words", "like_neural", "like_neural_words")
FEATURES = (*ORIGIN, *FLUENCY, *NEURAL, *AGREEMENT, "words", "characters")

_OF_PHRASES, _OF_NEURAL, _HYBRIDS = 6, 4, 6  # how many the neural models score
_tally = Tally(BLEU())

Origins = Mapping[str, Sequence[float]]  # texts, and their ORIGIN


class Pool:
    def __init__(self, source: str, phrases: list[str], scores: np.ndarray, neural: list[str]):
        """Each system's translations, the best first. `scores` are the phrase-based ones'."""
        self.source, self.phrases, self.neural = source, phrases, neural
        self._scores = scores - scores[0]
        self.texts: list[str] = []
        self.features = np.zeros((0, len(FEATURES)))

    def first(self) -> Origins:
        known = dict(zip(self.phrases[::-1], self._scores[::-1], strict=True))
        return {
            text: (known.get(text, self._scores[-1]), text in known, text in self.neural)
            for text in (*self.phrases[:_OF_PHRASES], *self.neural[:_OF_NEURAL])
        }

    def hybrids(self, number: int) -> Origins:
        """Of that candidate, the new ones that both systems agree with most."""
        made = hybrids(self.texts[number], [*self.phrases, *self.neural])
        if not (new := [text for text in made if text not in self.texts]):
            return {}
        best = np.argsort(-self._agreement(new).sum(1), kind="stable")[:_HYBRIDS]
        return {new[n]: self.features[number, : len(ORIGIN)].tolist() for n in best}

    def add(self, origins: Origins, by_models: np.ndarray) -> None:
        """`by_models` has each text's FLUENCY and NEURAL."""
        texts = list(origins)
        lengths = [(text.count(" "), len(text)) for text in texts]
        rows = np.hstack([list(origins.values()), by_models, self._agreement(texts), lengths])
        self.texts, self.features = self.texts + texts, np.vstack([self.features, rows])

    def ranking(self, weights: np.ndarray) -> list[int]:
        return np.argsort(-self.features @ weights, kind="stable").tolist()

    def _agreement(self, texts: list[str]) -> np.ndarray:
        sides = self.phrases, self.neural
        counts = [_tally(texts, side, np.full(len(side), 1 / len(side))) for side in sides]
        return np.stack([metric(x) for x in counts for metric in (chrf, bleu)], 1)
