"""All gradients in one buffer: zeroed, summed over ranks, checked and clipped in one go each.

Nothing here waits for the device.
"""

from collections.abc import Iterable

import torch
import torch.distributed as dist
from torch import Tensor


class Gradients:
    """For fp16 it also keeps the loss scale, which halves on overflow and doubles when calm."""

    FIRST_SCALE, CALM_STEPS = 2.0**16, 2000

    def __init__(self, parameters: Iterable[Tensor], max_norm: float, fp16: bool, fixed: float = 0):
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in trained]
        self._flat = trained[0].new_zeros(sum(sizes))
        for parameter, grad in zip(trained, self._flat.split(sizes), strict=True):
            parameter.grad = grad.view_as(parameter)
        # One long fp32 sum loses digits on a CPU. A GPU sums as a tree.
        self._pieces = self._flat.split(2**20 if self._flat.is_cpu else 2**30)
        self._max_norm, self._fp16 = max_norm, fp16
        self.dynamic = fp16 and not fixed
        self.restore((fixed or self.FIRST_SCALE) if fp16 else 1.0, 0)

    def restore(self, loss_scale: float, calm: int) -> None:
        self.loss_scale = self._flat.new_tensor(loss_scale, dtype=torch.float64)
        self.calm = self._flat.new_tensor(calm, dtype=torch.int64)

    def zero(self) -> None:
        self._flat.zero_()

    def finish(self) -> Tensor:
        """Make the gradients ready for the optimiser. False if they are not finite."""
        if dist.is_initialized():
            dist.all_reduce(self._flat)
        scale, squares = self.loss_scale, torch.stack([piece.dot(piece) for piece in self._pieces])
        norm = squares.sum().double().sqrt() / scale
        if self._max_norm > 0:
            self._flat.mul_((self._max_norm / (norm + 1e-6)).clamp(max=1) / scale)
        elif self._fp16:
            self._flat.mul_(1 / scale)
        finite = norm.isfinite()
        if self.dynamic:
            self.calm = (self.calm + 1) * finite
            raised = torch.where(self.calm % self.CALM_STEPS == 0, scale * 2, scale)
            self.loss_scale = torch.where(finite, raised, (scale / 2).clamp(min=1))
        return finite
