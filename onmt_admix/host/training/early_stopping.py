"""Early stopping on BLEU or chrF, with patience that lasts across a resume."""

from collections.abc import Callable
from functools import partial
from typing import Any

from onmt.utils import earlystopping
from onmt.utils.earlystopping import EarlyStopping, PatienceEnum

_best_step = 0  # of the stock trainer's run


class MetricCriterion(earlystopping.Scorer):
    def __init__(self, name: str):
        super().__init__(float("-inf"), name)

    def is_improving(self, stats: Any) -> bool:
        return self(stats) > self.best_score

    def is_decreasing(self, stats: Any) -> bool:
        return self(stats) < self.best_score

    def _caller(self, stats: Any) -> float:
        return stats.computed_metrics[self.name]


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


def add_criteria(criteria: dict[str, Any]) -> dict[str, Any]:
    criteria.update({name: partial(MetricCriterion, name) for name in ("BLEU", "chrF")})
    return criteria


def note_best(original: Callable[..., Any], stopper: EarlyStopping, stats: Any, step: int) -> None:
    global _best_step
    original(stopper, stats, step)
    _best_step = stopper.current_step_best


def spare_best(original: Callable[..., Any], saver: Any, path: str) -> None:
    if not path.endswith((f"_step_{_best_step}.pt", f"_step_{_best_step}.safetensors")):
        original(saver, path)
