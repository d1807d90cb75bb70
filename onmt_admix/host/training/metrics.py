"""Validation scores, as `onmt_admix score` gives them."""

from typing import Any

from onmt.scorers import Scorer
from sacrebleu.metrics import CHRF

from onmt_admix.data.scoring import Scoring, bleu_metric
from onmt_admix.util.lines import tidy


class Bleu(Scorer):
    def compute_score(self, predictions: list[str], references: list[str]) -> float:
        predictions, references = (list(map(tidy, lines)) for lines in (predictions, references))
        return self._metric(references).corpus_score(predictions, [references]).score

    def _metric(self, references: list[str]) -> Any:
        return bleu_metric(references, Scoring())


class Chrf(Bleu):
    def _metric(self, references: list[str]) -> Any:
        return CHRF()


def add_scorers(scorers: dict[str, Any]) -> dict[str, Any]:
    scorers.update(BLEU=Bleu, chrF=Chrf)
    return scorers


def merit(stats: Any) -> float:
    """What the best checkpoint is chosen by. Accuracy follows BLEU better than perplexity does."""
    scores = [value for name, value in stats.computed_metrics.items() if name in ("BLEU", "chrF")]
    return sum(scores) if scores else stats.accuracy()
