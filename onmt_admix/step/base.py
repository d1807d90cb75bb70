"""What the trainer asks of a step."""

from typing import NamedTuple, Protocol

from torch import Tensor

from onmt_admix.core.plan import Plan


class Rates(NamedTuple):
    """Of dropout."""

    outer: float = 0.0  # on embeddings, and on each block's output
    attention: float = 0.0
    inner: float = 0.0  # inside the feed-forward block


class Step(Protocol):
    def __call__(self, plan: Plan, scale: float | Tensor) -> Tensor:
        """Add the gradient of `scale` × the plan's loss to the parameters' `grad`.

        Returns three sums over the target tokens: cross-entropy, divergence, right guesses.
        """

    def set_dropout(self, rates: Rates) -> None: ...
