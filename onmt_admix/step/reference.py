"""The reference step: one pass per branch, and autograd. It defines what is right."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Mix, Plan
from onmt_admix.step.base import Rates


class Model(Protocol):
    """Any encoder-decoder that can read mixed embeddings."""

    device: torch.device

    def logits(self, pairs: Pairs, branch: Branch) -> Tensor:
        """[target tokens, vocabulary], without padding."""

    def set_dropout(self, rates: Rates) -> None: ...


@dataclass
class ReferenceStep:
    model: Model
    smoothing: float
    dtype: torch.dtype

    def __call__(self, plan: Plan, scale: float | Tensor) -> Tensor:
        with torch.autocast(self.model.device.type, self.dtype, self.dtype != torch.float32):
            log_probs = [
                self.model.logits(plan.pairs, branch).float().log_softmax(-1)
                for branch in plan.branches
            ]
        scores = [
            self._score(log_p, branch.labels, plan.pairs)
            for log_p, branch in zip(log_probs, plan.branches, strict=True)
            if branch.labels
        ]
        ce, correct = scores[0]
        divergence = plan.divergence.value(*log_probs).sum() if plan.divergence else ce * 0
        loss = sum(ce for ce, _ in scores) + plan.weight * divergence
        (scale * loss).backward()
        return torch.stack([ce, divergence, correct]).detach()

    def _score(self, log_p: Tensor, labels: Mix, pairs: Pairs) -> tuple[Tensor, Tensor]:
        """Label-smoothed cross-entropy, and the number of right guesses."""
        real = pairs.tgt.real[:, 1:]
        ids = torch.as_tensor(labels.ids[:, 1:, :, 0][real], device=log_p.device)
        weights = torch.as_tensor(labels.weights[:, 1:][real], device=log_p.device)
        uniform = log_p.mean(-1, keepdim=True)
        smoothed = (1 - self.smoothing) * log_p.gather(1, ids) + self.smoothing * uniform
        return -(weights * smoothed).sum(), (log_p.argmax(-1) == ids[:, 0]).sum().float()

    def set_dropout(self, rates: Rates) -> None:
        self.model.set_dropout(rates)
