"""Early stopping on BLEU, and patience that lasts across a resume."""

from typing import Any

from onmt.utils import earlystopping
from onmt.utils.earlystopping import EarlyStopping, PatienceEnum


class BleuCriterion(earlystopping.Scorer):
    """`early_stopping_criteria: [BLEU]`, which the host does not have."""

    def __init__(self) -> None:
        super().__init__(float("-inf"), "BLEU")

    def is_improving(self, stats: Any) -> bool:
        return self(stats) > self.best_score

    def is_decreasing(self, stats: Any) -> bool:
        return self(stats) < self.best_score

    def _caller(self, stats: Any) -> float:
        return stats.computed_metrics["BLEU"]


def stopping_state(stopper: EarlyStopping) -> dict[str, Any]:
    """Patience is stored as used up, so that a resumed run can be given more of it."""
    return {
        "best": {scorer.name: scorer.best_score for scorer in stopper.early_stopping_scorers},
        "best_step": stopper.current_step_best,
        "worse": stopper.tolerance - stopper.current_tolerance,
        "stalled": stopper.tolerance - stopper.stalled_tolerance,
    }


def restore_stopping(stopper: EarlyStopping, state: dict[str, Any]) -> None:
    if state["best"].keys() != {scorer.name for scorer in stopper.early_stopping_scorers}:
        return
    for scorer in stopper.early_stopping_scorers:
        scorer.best_score = state["best"][scorer.name]
    stopper.current_step_best = state["best_step"]
    stopper.current_tolerance = stopper.tolerance - state["worse"]
    stopper.stalled_tolerance = stopper.tolerance - state["stalled"]
    if min(stopper.current_tolerance, stopper.stalled_tolerance) <= 0:
        stopper.status = PatienceEnum.STOPPED


def install() -> None:
    earlystopping.SCORER_BUILDER["BLEU"] = BleuCriterion
