"""The packed step's projections and dropout."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


class Projection:
    """Linear layers with one input, as a single matrix in the compute type.

    Gradients go straight into the layers' fp32 `grad`, so that nothing is summed over slices or
    chunks in low precision.
    """

    def __init__(self, layers: Sequence[nn.Linear], cast: "Casts"):
        self._weights = [layer.weight for layer in layers]
        self._biases = [layer.bias for layer in layers if layer.bias is not None]
        self.weight = cast.joined(self._weights)
        self.bias = cast.joined(self._biases) if self._biases else None

    def __call__(self, x: Tensor, bias_scale: float = 1.0) -> Tensor:
        return _Project.apply(x, self, bias_scale)

    def forward(self, x: Tensor, bias_scale: float = 1.0) -> Tensor:
        if self.bias is None:
            return x @ self.weight.T
        return torch.addmm(self.bias, x, self.weight.T, beta=bias_scale)

    def backward(self, x: Tensor, grad: Tensor, bias_scale: float = 1.0) -> Tensor:
        """Store the parameters' gradients, and return that of x."""
        _accumulate(self._weights, grad.T @ x)
        if self._biases:
            _accumulate(self._biases, grad.sum(0), bias_scale)
        return grad @ self.weight


class Casts:
    """Copies of parameters in the compute type. `fill` makes them all in one call."""

    def __init__(self, dtype: torch.dtype):
        self._dtype, self._sources, self._copies = dtype, list[Tensor](), list[Tensor]()

    def joined(self, parameters: Sequence[Tensor]) -> Tensor:
        first = parameters[0].detach()
        if len(parameters) == 1 and first.dtype == self._dtype:
            return first
        whole = first.new_empty((len(parameters), *first.shape), dtype=self._dtype)
        self._sources += (parameter.detach() for parameter in parameters)
        self._copies += whole.unbind()
        return whole.flatten(0, 1)

    def fill(self) -> None:
        torch._foreach_copy_(self._copies, self._sources)


def _accumulate(parameters: Sequence[Tensor], grad: Tensor, scale: float = 1.0) -> None:
    for parameter, part in zip(parameters, grad.chunk(len(parameters)), strict=True):
        if parameter.requires_grad:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            parameter.grad.add_(part, alpha=scale)


class _Project(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, projection: Projection, bias_scale: float) -> Tensor:
        ctx.save_for_backward(x)
        ctx.projection, ctx.bias_scale = projection, bias_scale
        return projection.forward(x, bias_scale)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return ctx.projection.backward(*ctx.saved_tensors, grad, ctx.bias_scale), None, None


class Dropout:
    """Dropout from 16-bit draws, four to a random number. The rate is exact to 1/65,536.

    `zero` leaves out the factor `scale`, which bf16 would round. The caller applies it where it
    costs nothing: in the next fp32 sum.
    """

    def __init__(self, rate: float):
        self._dropped = min(round(rate * 2**16), 2**16 - 1)
        self.rate = self._dropped / 2**16
        self.scale = 2**16 / (2**16 - self._dropped)

    def zero(self, x: Tensor) -> Tensor:
        if not self._dropped:
            return x
        bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64, device=x.device)
        draws = bits.random_(-(2**63), None).view(torch.int16)[: x.numel()]
        keep = draws.ge_(self._dropped - 2**15).view(x.shape)
        if x.element_size() == 2:
            # Multiplying by the bit pattern of 1.0 is far cheaper than a conversion.
            return x * keep.mul_(_ONE[x.dtype]).view(x.dtype)
        return x * keep.to(x.dtype)


_ONE = {torch.bfloat16: 0x3F80, torch.float16: 0x3C00}
