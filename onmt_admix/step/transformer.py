"""A pre-norm Transformer's forward pass over rows without padding.

The parameters are the host's own, sorted into the dataclasses below. The residual stream, layer
norms and softmax stay in fp32, and matrix products run in the compute type.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from onmt_admix.step.layout import Layout, Route
from onmt_admix.step.ops import Dropout, Projection


@dataclass
class Attention:
    norm: nn.Module
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    output: nn.Linear
    relative: nn.Embedding | None  # Shaw et al. 2018, one table for keys and values


@dataclass
class FeedForward:
    norm: nn.Module
    inner: nn.Linear
    activation: Callable[[Tensor], Tensor]
    output: nn.Linear


@dataclass
class Layer:
    attention: Attention
    cross_attention: Attention | None
    feed_forward: FeedForward


@dataclass
class Stack:
    """An encoder or a decoder."""

    table: nn.Embedding
    positions: Tensor | None  # [time, size], sinusoidal
    layers: Sequence[Layer]
    norm: nn.Module


@dataclass
class Transformer:
    encoder: Stack
    decoder: Stack
    generator: nn.Linear
    heads: int


class Forward:
    """One batch's pass. Each matrix is cast once, however many slices the batch is cut into."""

    def __init__(self, dtype: torch.dtype, outer: Dropout, attention: Dropout, inner: Dropout):
        self.dtype = dtype
        self.dropout, self.attention_dropout, self.inner_dropout = outer, attention, inner
        self._projections: dict[tuple[nn.Linear, ...], Projection] = {}

    def projection(self, *layers: nn.Linear) -> Projection:
        if layers not in self._projections:
            self._projections[layers] = Projection(layers, self.dtype)
        return self._projections[layers]

    def run(
        self, stack: Stack, x: Tensor, layout: Layout, source: tuple[Tensor, Layout] | None = None
    ) -> Tensor:
        """Embeddings [rows, size] to final states. A decoder gets the encoder's as `source`."""
        if stack.positions is not None:
            positions = stack.positions[torch.as_tensor(layout.position, device=x.device)]
            x = positions.add(x, alpha=x.size(1) ** 0.5)
        # The projections learn in the backward pass, which must run under frozen embeddings too.
        x = (self.dropout.zero(x) * self.dropout.scale).requires_grad_()

        queries = layout.route([layout.query_width])
        own = layout.route([layout.query_width, layout.key_width, layout.key_width])
        mask = layout.causal_mask() if source else layout.padding_mask()
        if source:
            memory, across = source[0], source[1].route([source[1].key_width] * 2)
            source_mask = source[1].padding_mask()

        for layer in stack.layers:
            block = layer.attention
            qkv = self.projection(block.query, block.key, block.value)(self._norm(block.norm, x))
            x = self._attend(x, block, own.to_heads(qkv), mask, queries)
            if cross := layer.cross_attention:
                q = queries.to_heads(self.projection(cross.query)(self._norm(cross.norm, x)))
                kv = across.to_heads(self.projection(cross.key, cross.value)(memory))
                x = self._attend(x, cross, q + kv, source_mask, queries)
            x = self._feed_forward(x, layer.feed_forward)
        return self._norm(stack.norm, x)

    def _norm(self, norm: nn.Module, x: Tensor) -> Tensor:
        return norm(x).to(self.dtype)

    def _attend(
        self, x: Tensor, block: Attention, heads: list[Tensor], mask: Tensor, queries: Route
    ) -> Tensor:
        q, k, v = heads  # [sentences · heads, time, head size]
        scores = torch.bmm(q, k.mT)
        if block.relative:
            reach = block.relative.num_embeddings // 2
            time = torch.arange(k.size(1), device=x.device)
            distance = (time - time[: q.size(1), None]).clamp(-reach, reach)
            relations = block.relative(distance + reach).to(self.dtype)
            scores = scores + torch.einsum("bqd,qkd->bqk", q, relations)
        weights = mask.add(scores, alpha=q.size(2) ** -0.5).softmax(-1).to(self.dtype)
        weights = self.attention_dropout.zero(weights)
        context = torch.bmm(weights, v)
        if block.relative:
            context = context + torch.einsum("bqk,qkd->bqd", weights, relations)
        return self._add(x, block.output, queries.from_heads(context), self.attention_dropout.scale)

    def _feed_forward(self, x: Tensor, block: FeedForward) -> Tensor:
        inner = block.activation(self.projection(block.inner)(self._norm(block.norm, x)))
        return self._add(x, block.output, self.inner_dropout.zero(inner), self.inner_dropout.scale)

    def _add(self, x: Tensor, output: nn.Linear, y: Tensor, owed: float) -> Tensor:
        """x + dropout(output(owed · y)), where `owed` is the scale of the dropout on y."""
        y = self.projection(output)(y, bias_scale=1 / owed)
        return x.add(self.dropout.zero(y), alpha=owed * self.dropout.scale)
