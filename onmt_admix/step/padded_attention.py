"""Attention as batched products over padded heads. It runs on any device."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from onmt_admix.step.layout import Layout
from onmt_admix.step.ops import Dropout


class PaddedAttention:
    def __init__(self, layout: Layout, source: Layout | None = None, causal: bool = False):
        self._queries = layout.queries
        if source:
            self._routes = [self._queries, source.route([source.key_width] * 2)]
        else:
            self._routes = [layout.route([layout.query_width, layout.key_width, layout.key_width])]
        self._mask = layout.causal_mask() if causal else (source or layout).padding_mask()

    def __call__(
        self, parts: Sequence[Tensor], relative: nn.Embedding | None, dropout: Dropout
    ) -> Tensor:
        moves = zip(self._routes, parts, strict=True)
        # [sentences · heads, time, head size]
        q, k, v = (heads for route, rows in moves for heads in route.to_heads(rows))
        scores = torch.bmm(q, k.mT)
        if relative:
            reach = relative.num_embeddings // 2
            time = torch.arange(k.size(1), device=q.device)
            distance = (time - time[: q.size(1), None]).clamp(-reach, reach)
            relations = relative(distance + reach).to(q.dtype)
            scores = scores + torch.einsum("bqd,qkd->bqk", q, relations)
        weights = self._mask.add(scores, alpha=q.size(2) ** -0.5).softmax(-1).to(q.dtype)
        weights = dropout.zero(weights)
        context = torch.bmm(weights, v)
        if relative:
            context = context + torch.einsum("bqk,qkd->bqd", weights, relations)
        return self._queries.from_heads(context)
