"""All gradients in one buffer: zeroed, summed over ranks, checked and clipped in one go each."""

import math
from collections.abc import Iterable

import torch
import torch.distributed as dist
from torch import Tensor


class Gradients:
    """For fp16 it also keeps the loss scale, which halves on overflow and doubles when calm."""

    CALM_STEPS = 2000

    def __init__(self, parameters: Iterable[Tensor], max_norm: float, fp16: bool, fixed: float = 0):
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in trained]
        self._flat = trained[0].new_zeros(sum(sizes))
        for parameter, grad in zip(trained, self._flat.split(sizes), strict=True):
            parameter.grad = grad.view_as(parameter)
        self._max_norm = max_norm
        self.dynamic = fp16 and not fixed
        self.loss_scale = (fixed or 2.0**16) if fp16 else 1.0
        self.calm = 0

    def zero(self) -> None:
        self._flat.zero_()

    def finish(self) -> bool:
        """Make the gradients ready for the optimiser. False if they are not finite."""
        if dist.is_initialized():
            dist.all_reduce(self._flat)
        # Norms of pieces, because one long fp32 sum loses digits.
        pieces = torch.stack([piece.dot(piece) for piece in self._flat.split(2**20)])
        norm = math.sqrt(pieces.sum().item()) / self.loss_scale
        if not math.isfinite(norm):
            return False
        clip = min(1.0, self._max_norm / (norm + 1e-6)) if self._max_norm > 0 else 1.0
        if clip != self.loss_scale:
            self._flat.mul_(clip / self.loss_scale)
        self.calm += 1
        if self.dynamic and self.calm % self.CALM_STEPS == 0:
            self.loss_scale *= 2
        return True

    def lower_scale(self) -> bool:
        """After an overflow. False if the loss scale cannot have been its cause."""
        if not self.dynamic or self.loss_scale <= 1:
            return False
        self.loss_scale /= 2
        self.calm = 0
        return True
