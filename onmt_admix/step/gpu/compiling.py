"""`torch.compile` for a function of [rows, size] tensors: once, for any number of rows."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_TYPICAL_ROWS = 8192
# Without these, timings or the number of rows would choose between kernels that round differently.
_OPTIONS: dict[str, Any] = {"deterministic": True, "triton.mix_order_reduction": False}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    fast = torch.compile(function, dynamic=False, options=_OPTIONS)

    def call(x: Tensor, *others: Any) -> Any:
        # The compiler tunes for the first size that it sees, and keeps the result on disk.
        if x.is_cuda and not torch.cuda.is_current_stream_capturing():
            with torch.random.fork_rng([x.device]):
                fast(*map(_typical, (x, *others)))
        return fast(x, *others)

    return call


def _typical(argument: Any) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    zeros = argument.new_zeros(_TYPICAL_ROWS, argument.size(1)).requires_grad_()
    torch._dynamo.maybe_mark_dynamic(zeros, 0)
    return zeros
