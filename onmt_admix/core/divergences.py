"""Divergences between two branches' predictions, in nats per row.

Each is given twice. `value` is the definition, for autograd. `slope` is what the chunked loss
needs: it takes log-probabilities and probabilities [2, rows, vocabulary], overwrites the former
with the derivative with respect to them (up to a multiple of the probabilities, which the
softmax cancels), and returns that derivative's row sums [2, rows] and the value [rows].
"""

import math
from typing import Protocol

import torch
from torch import Tensor


class Divergence(Protocol):
    def value(self, log_p: Tensor, log_q: Tensor) -> Tensor: ...

    def slope(self, logs: Tensor, probs: Tensor) -> tuple[Tensor, Tensor]: ...


class KullbackLeibler:
    """KL(p‖q)."""

    def value(self, log_p: Tensor, log_q: Tensor) -> Tensor:
        return (log_p.exp() * (log_p - log_q)).sum(-1)

    def slope(self, logs: Tensor, probs: Tensor) -> tuple[Tensor, Tensor]:
        logs[0].sub_(logs[1]).mul_(probs[0])
        torch.neg(probs[0], out=logs[1])
        sums = logs.sum(-1)
        return sums, sums[0]


class SymmetricKullbackLeibler:
    """½ KL(p‖q) + ½ KL(q‖p)."""

    def value(self, log_p: Tensor, log_q: Tensor) -> Tensor:
        return (KL.value(log_p, log_q) + KL.value(log_q, log_p)) / 2

    def slope(self, logs: Tensor, probs: Tensor) -> tuple[Tensor, Tensor]:
        logs[0].sub_(logs[1]).mul_(0.5)
        torch.neg(logs[0], out=logs[1])
        logs.mul_(probs)
        logs[0].sub_(probs[1], alpha=0.5)
        logs[1].sub_(probs[0], alpha=0.5)
        sums = logs.sum(-1)
        return sums, sums.sum(0) + 1


class JensenShannon:
    """½ KL(p‖M) + ½ KL(q‖M), with M = (p + q) / 2: the paper's equation 6."""

    def value(self, log_p: Tensor, log_q: Tensor) -> Tensor:
        log_m = torch.logaddexp(log_p, log_q) - math.log(2)
        return (KL.value(log_p, log_m) + KL.value(log_q, log_m)) / 2

    def slope(self, logs: Tensor, probs: Tensor) -> tuple[Tensor, Tensor]:
        # Where M underflows, so do p and q: the floor only keeps 0 · ∞ out of the product.
        log_m = torch.lerp(probs[0], probs[1], 0.5).clamp_(min=1e-30).log_()
        logs.sub_(log_m)
        torch.addcmul(logs.new_zeros(()), logs, probs, value=0.5, out=logs)
        sums = logs.sum(-1)
        return sums, sums.sum(0)


KL = KullbackLeibler()
SYMMETRIC_KL = SymmetricKullbackLeibler()
JS = JensenShannon()
