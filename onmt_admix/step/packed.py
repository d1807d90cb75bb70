"""The packed step: all branches in one pass, with no work on padding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from onmt_admix.core.plan import Plan
from onmt_admix.step.base import Rates
from onmt_admix.step.chunked_loss import ChunkedLoss
from onmt_admix.step.layout import Layout
from onmt_admix.step.ops import Dropout
from onmt_admix.step.padded_attention import PaddedAttention
from onmt_admix.step.rows import Tokens
from onmt_admix.step.transformer import Attentions, Forward, Transformer


@dataclass(frozen=True)
class Sizes:
    """How a batch is cut. The sizes change speed and memory, not the loss or its gradient."""

    slice: int  # rows that go through the model at once
    chunk: int  # rows that go through the generator at once
    block: int  # logits per element-wise pass

    @classmethod
    def suiting(cls, device: torch.device) -> "Sizes":
        """A CPU is fastest on what its cores' caches hold; an accelerator on few, large kernels."""
        if device.type != "cpu":
            return cls(slice=2**20, chunk=4096, block=2**25)
        threads = torch.get_num_threads()
        return cls(slice=1536 * max(threads, 2), chunk=512 * max(threads, 2), block=2**18 * threads)


class PackedStep:
    def __init__(
        self, model: Transformer, smoothing: float, dtype: torch.dtype, sizes: Sizes | None = None
    ):
        self.model, self.smoothing, self.dtype = model, smoothing, dtype
        self.device = model.generator.weight.device
        self.sizes = sizes or Sizes.suiting(self.device)
        self.set_dropout(Rates())

    def set_dropout(self, rates: Rates) -> None:
        self._dropouts = [Dropout(rate) for rate in rates]

    def __call__(self, plan: Plan, scale: float | Tensor) -> Tensor:
        forward = Forward(self.model, self.dtype, *self._dropouts)
        loss = ChunkedLoss(
            forward.projection(self.model.generator),
            plan.divergence,
            plan.weight,
            self.smoothing,
            scale,
            self.sizes.chunk,
            self.sizes.block,
        )
        src, tgt = plan.pairs.src.length, plan.pairs.tgt.length
        rows = len(plan.branches) * max(src.sum(), tgt.sum())
        count = min(math.ceil(rows / self.sizes.slice), len(plan.pairs))
        # Attention pads to a slice's longest sentence, so like lengths go together.
        slices = np.array_split(np.argsort(src + tgt, kind="stable"), count)
        return torch.stack([self._run(plan, part, forward, loss) for part in slices]).sum(0)

    def _run(self, plan: Plan, part: np.ndarray, forward: Forward, loss: ChunkedLoss) -> Tensor:
        lengths = plan.pairs.src.length[part], plan.pairs.tgt.length[part] - 1
        branches = len(plan.branches)
        src, tgt = (Layout(np.tile(n, branches), self.model.heads, self.device) for n in lengths)
        src_tokens, tgt_tokens = (Tokens(part, n) for n in lengths)
        arrays = pack(plan, src_tokens, tgt_tokens, src.filler, tgt.filler)
        tensors = [[torch.as_tensor(a, device=self.device) for a in group] for group in arrays]
        attentions = Attentions(
            PaddedAttention(src), PaddedAttention(tgt, causal=True), PaddedAttention(tgt, src)
        )
        return differentiate(forward, loss, attentions, branches, *tensors)


def pack(
    plan: Plan, src: Tokens, tgt: Tokens, src_filler: int = 0, tgt_filler: int = 0
) -> list[list[np.ndarray]]:
    """The source, target and labels that `differentiate` takes."""
    return [
        src.inputs([branch.src for branch in plan.branches], src_filler),
        tgt.inputs([branch.tgt for branch in plan.branches], tgt_filler),
        tgt.labels([branch.labels for branch in plan.branches if branch.labels]),
    ]


def differentiate(
    forward: Forward,
    loss: ChunkedLoss,
    attentions: Attentions,
    branches: int,
    src: Sequence[Tensor],
    tgt: Sequence[Tensor],
    labels: Sequence[Tensor],
) -> Tensor:
    """Forward and backward. Returns the step's three sums."""
    tokens = labels[0].size(1)
    states = forward(src, tgt, attentions)[: branches * tokens].unflatten(0, (branches, tokens))
    sums, grad = loss(states.detach(), *labels)
    states.backward(grad)
    return sums
