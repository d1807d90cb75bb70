"""The fused step: the packed step on a few static shapes, with few kernels and one launch."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from onmt_admix.core.plan import Plan
from onmt_admix.step.base import Rates
from onmt_admix.step.gpu.attention import FusedAttention
from onmt_admix.step.gpu.compiling import compiled
from onmt_admix.step.gpu.graphs import Graphs
from onmt_admix.step.gpu.loss import FusedLoss
from onmt_admix.step.layout import round_up
from onmt_admix.step.ops import Dropout
from onmt_admix.step.packed import differentiate, pack
from onmt_admix.step.rows import Tokens
from onmt_admix.step.transformer import Attentions, Forward, Transformer

_LOGITS = 2**27  # per chunk of the loss
_FILLER_SENTENCE = 16


class _CompiledForward(Forward):
    join = staticmethod(compiled(Forward.join))
    activate = staticmethod(compiled(Forward.activate))


class _FusibleDropout(Dropout):
    def zero(self, x: Tensor) -> Tensor:
        return x * (torch.rand(x.shape, device=x.device) >= self.rate) if self.rate else x


class FusedStep:
    def __init__(
        self,
        model: Transformer,
        smoothing: float,
        dtype: torch.dtype,
        launch: Callable[..., Tensor] | None = None,
    ):
        self._model, self._smoothing, self._dtype = model, smoothing, dtype
        device = model.generator.weight.device
        self._launch = launch or Graphs(device)
        self._scale, self._weight = (torch.ones((), device=device) for _ in range(2))
        self._rates = Rates()

    def set_dropout(self, rates: Rates) -> None:
        self._rates = rates

    def __call__(self, plan: Plan, scale: float | Tensor) -> Tensor:
        lengths = plan.pairs.src.length, plan.pairs.tgt.length - 1
        branches, sentences = len(plan.branches), np.arange(len(plan.pairs))
        rows = [_static(int(side.sum())) for side in lengths]
        fillers = [size - int(side.sum()) for size, side in zip(rows, lengths, strict=True)]
        src, tgt = (Tokens(sentences, *side) for side in zip(lengths, fillers, strict=True))
        arrays = [_spans(lengths, fillers, branches), *pack(plan, src, tgt)]
        self._scale.fill_(scale)
        self._weight.fill_(plan.weight)
        kind = branches, len(arrays[-1][0]), plan.divergence, self._rates
        return self._launch(partial(self._run, plan), arrays, kind, branches * sum(rows))

    def _run(self, plan: Plan, spans: Sequence[Tensor], *tensors: Sequence[Tensor]) -> Tensor:
        model, (count, src, tgt) = self._model, spans
        forward = _CompiledForward(model, self._dtype, *map(_FusibleDropout, self._rates))
        loss = FusedLoss(
            forward.projection(model.generator),
            plan.divergence,
            self._weight,
            self._smoothing,
            self._scale,
            chunk=max(_LOGITS // model.generator.out_features, 256),
            block=0,
        )
        attentions = Attentions(
            FusedAttention(count, src, src, model.heads),
            FusedAttention(count, tgt, tgt, model.heads, causal=True),
            FusedAttention(count, tgt, src, model.heads),
        )
        return differentiate(forward, loss, attentions, len(plan.branches), *tensors)


def _static(tokens: int) -> int:
    """The next of eight row counts per doubling."""
    return round_up(tokens, max(64, 2 ** tokens.bit_length() // 16))


def _spans(lengths: Sequence[np.ndarray], fillers: list[int], branches: int) -> list[np.ndarray]:
    """The number of sentences, and each side's first rows. Filler rows form sentences too."""
    cuts = np.arange(0, max(fillers) + _FILLER_SENTENCE, _FILLER_SENTENCE)
    sides = [
        np.tile(np.concatenate([side, np.diff(cuts.clip(max=filler))]), branches)
        for side, filler in zip(lengths, fillers, strict=True)
    ]
    # No sentence is empty on both sides, so there are no more of them than rows.
    starts = np.zeros((2, 1 + sum(int(side.sum()) for side in sides)), np.int32)
    starts[:, 1 : 1 + len(sides[0])] = np.cumsum(sides, axis=1)
    return [np.array([len(sides[0])], np.int32), *starts]
