"""Muon (Jordan et al. 2024): momentum whose update to each matrix is made orthogonal."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ITERATIONS, _A, _B, _C = 5, 3.4445, -4.775, 2.0315
# An update is scaled to the usual size of Adam's, so that one rate serves both (Liu et al. 2025).
_SIZE = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], dtype: torch.dtype):
        """Its rate is set before each step. `dtype` is for the matrix products."""
        super().__init__(matrices, {"lr": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group], by_shape = self.param_groups, defaultdict(list)
        for matrix in group["params"]:
            by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            grads, state = (
                torch.stack([matrix.grad for matrix in matrices]),
                self.state[matrices[0]],
            )
            if not state:
                state["momentum"] = torch.zeros_like(grads)
            state["momentum"].lerp_(grads, 1 - _MOMENTUM)
            updates = orthogonal(grads.lerp_(state["momentum"], _MOMENTUM).to(self._dtype)).float()
            rate = group["lr"] * _SIZE * max(shape) ** 0.5
            torch._foreach_add_(matrices, updates.unbind(), alpha=-rate)


def orthogonal(x: Tensor) -> Tensor:
    """Matrices [n, rows, columns] with their singular values brought near 1, by Newton-Schulz."""
    if x.size(1) > x.size(2):
        return orthogonal(x.mT).mT
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x
