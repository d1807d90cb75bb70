"""Generator, cross-entropy and divergence with their gradients, a chunk of tokens at a time.

No [tokens, vocabulary] matrix outlives its chunk: the logits are overwritten by their gradient,
which goes straight back through the generator.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from onmt_admix.core.divergences import Divergence
from onmt_admix.step.layout import ROW_MULTIPLE, round_up
from onmt_admix.step.ops import Projection


@dataclass
class ChunkedLoss:
    generator: Projection
    divergence: Divergence | None
    weight: float | Tensor
    smoothing: float
    scale: float | Tensor
    chunk: int  # rows per matrix product
    block: int  # logits per element-wise pass: what the cache holds

    def __call__(self, states: Tensor, ids: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The step's three sums, and the gradient of `states` [branches, tokens, size].

        The labels' `ids` and `weights` are [labelled branches, tokens, views].
        """
        branches, tokens, _ = states.shape
        chunks = math.ceil(branches * tokens / self.chunk)
        sums, grads = states.new_zeros(3, dtype=torch.float32), []
        for x, *labels in zip(*(t.chunk(chunks, 1) for t in (states, ids, weights)), strict=True):
            rows = branches * x.size(1)
            flat = pad(x.flatten(0, 1), (0, 0, 0, round_up(rows, ROW_MULTIPLE) - rows))
            logits = self.generator.forward(flat)
            logits[rows:] = 0
            sums += self._differentiate(logits[:rows].unflatten(0, x.shape[:2]), *labels)
            grads.append(self.generator.backward(flat, logits)[:rows].view(x.shape))
        return sums, torch.cat(grads, 1)

    def _differentiate(self, logits: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
        """Overwrite logits [branches, tokens, vocabulary] with the loss's gradient.

        With p the softmax, W the labels' total weight and g the divergence's slope, that is
        p·(W − λ·Σg) + λ·g − W·ε/V, less (1 − ε) × its weight at each label.
        """
        branches, _, vocabulary = logits.shape
        labelled, epsilon, scale = len(ids), self.smoothing, float(self.scale)
        strength = scale * float(self.weight)
        total = pad(weights.sum(2, keepdim=True), (0, 0, 0, 0, 0, branches - labelled))
        # Whatever is one number per token is computed here, outside the loop.
        size = max(1, self.block // (branches * vocabulary))
        per_token = (
            logits,
            ids,
            weights * (-scale * (1 - epsilon)),
            total * scale,
            total[:labelled] * (scale * epsilon / vocabulary),
        )
        seen = []
        for z, y, at_labels, share, floor in zip(
            *(t.split(size, 1) for t in per_token), strict=True
        ):
            logs = z.float().log_softmax(-1)
            scores = [logs[0].gather(1, y[0]), logs[0].sum(-1), logs[0].amax(-1)]
            # exp2 has a fast kernel on every CPU, where exp has one on Intel's alone.
            grad = logs.mul(math.log2(math.e)).exp2_()
            if self.divergence:
                slope_sums, value = self.divergence.slope(logs, grad)
                grad.mul_(share.sub(slope_sums[..., None], alpha=strength))
                grad.add_(logs, alpha=strength)
                scores.append(value)
            else:
                grad.mul_(share)
            grad[:labelled].sub_(floor).scatter_add_(2, y, at_labels)
            z.copy_(grad)
            seen.append(scores)

        picked, summed, best, *values = (torch.cat(parts) for parts in zip(*seen, strict=True))
        smoothed = (1 - epsilon) * picked + epsilon / vocabulary * summed[:, None]
        ce = -(weights[0] * smoothed).sum()
        divergence = values[0].sum() if values else ce * 0
        return torch.stack([ce, divergence, (picked[:, 0] == best).sum()])
