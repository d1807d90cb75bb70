"""What the trainer asks of a step."""

from typing import Protocol

from torch import Tensor

from onmt_admix.core.plan import Plan


class Step(Protocol):
    def __call__(self, plan: Plan, scale: float) -> Tensor:
        """Add the gradient of `scale` × the plan's loss to the parameters' `grad`.

        Returns three sums over the target tokens: cross-entropy, divergence, right guesses.
        """

    def set_dropout(self, dropout: float, attention_dropout: float) -> None: ...
