"""The packed step: all branches in one pass, with no work on padding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from onmt_admix.core.plan import Mix, Plan
from onmt_admix.step.base import Rates
from onmt_admix.step.chunked_loss import ChunkedLoss
from onmt_admix.step.layout import Layout
from onmt_admix.step.ops import Dropout
from onmt_admix.step.transformer import Forward, Transformer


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
            return cls(slice=2**20, chunk=4096, block=2**27)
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

    def __call__(self, plan: Plan, scale: float) -> Tensor:
        forward = Forward(self.dtype, *self._dropouts)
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
        """Forward and backward for the sentences in `part`."""
        model, branches = self.model, plan.branches
        src_lengths, tgt_lengths = plan.pairs.src.length[part], plan.pairs.tgt.length[part] - 1
        src_at, tgt_at = _tokens(part, src_lengths), _tokens(part, tgt_lengths)
        src = Layout(np.tile(src_lengths, len(branches)), model.heads, self.device)
        tgt = Layout(np.tile(tgt_lengths, len(branches)), model.heads, self.device)

        x = self._embed(model.encoder.table, [branch.src for branch in branches], src_at, src)
        memory = forward.run(model.encoder, x, src)
        y = self._embed(model.decoder.table, [branch.tgt for branch in branches], tgt_at, tgt)
        states = forward.run(model.decoder, y, tgt, (memory, src))
        states = states[: tgt.tokens].unflatten(0, (len(branches), -1))

        labels = [branch.labels for branch in branches if branch.labels]
        next_token = (tgt_at[0], tgt_at[1] + 1)
        ids = self._tensor(np.stack([mix.ids[next_token][..., 0] for mix in labels]))
        weights = self._tensor(np.stack([mix.weights[next_token] for mix in labels]))
        sums, grad = loss(states.detach(), ids, weights)
        states.backward(grad)
        return sums

    def _embed(
        self, table: nn.Embedding, mixes: Sequence[Mix], at: tuple[np.ndarray, ...], layout: Layout
    ) -> Tensor:
        """[rows, size]: each branch's weighted sums, then empty bags for the filler rows."""
        tokens = len(at[0])
        ids = np.concatenate([mix.ids[at][..., 0] for mix in mixes], axis=None)
        weights = np.concatenate([mix.weights[at] for mix in mixes], axis=None)
        views = np.repeat([mix.weights.shape[2] for mix in mixes], tokens)
        offsets = np.pad(views.cumsum(), (1, layout.rows - layout.tokens - 1), mode="edge")
        offsets[0] = 0
        x = nn.functional.embedding_bag(
            self._tensor(ids),
            table.weight,
            self._tensor(offsets),
            mode="sum",
            per_sample_weights=self._tensor(weights),
        )
        for branch, mix in enumerate(mixes):
            if mix.sigma:
                rows = x[branch * tokens : (branch + 1) * tokens]
                rows.add_(torch.randn_like(rows), alpha=mix.sigma)
        return x

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


def _tokens(sentences: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sentence and the position of each real token."""
    row, position = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    return sentences[row], position
