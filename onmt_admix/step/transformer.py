"""A pre-norm Transformer's forward pass over rows without padding.

The parameters are the host's own, sorted into the dataclasses below. The residual stream, layer
norms and softmax stay in fp32, and matrix products run in the compute type.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from onmt_admix.step.ops import Casts, Dropout, Projection
from onmt_admix.step.rows import embed

# From the rows of [query, key and value together] or [query, key and value], the table of relative
# positions and a dropout, to the rows of context. The dropout's scale is left to the caller.
Attend = Callable[[Sequence[Tensor], nn.Embedding | None, Dropout], Tensor]


class Attentions(NamedTuple):
    source: Attend
    target: Attend
    across: Attend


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

    def products(self) -> Iterator[tuple[nn.Linear, ...]]:
        """The layers of each matrix product."""
        for layer in (*self.encoder.layers, *self.decoder.layers):
            own, last = layer.attention, layer.feed_forward
            yield from (
                (own.query, own.key, own.value),
                (own.output,),
                (last.inner,),
                (last.output,),
            )
            if cross := layer.cross_attention:
                yield from ((cross.query,), (cross.key, cross.value), (cross.output,))
        yield (self.generator,)


class Forward:
    """One batch's pass. Each matrix is cast once, however many slices the batch is cut into."""

    def __init__(
        self,
        model: Transformer,
        dtype: torch.dtype,
        outer: Dropout,
        attention: Dropout,
        inner: Dropout,
    ):
        self.model, self.dtype = model, dtype
        self.dropout, self.attention_dropout, self.inner_dropout = outer, attention, inner
        casts = Casts(dtype)
        self._projections = {layers: Projection(layers, casts) for layers in model.products()}
        casts.fill()

    def projection(self, *layers: nn.Linear) -> Projection:
        return self._projections[layers]

    def __call__(self, src: Sequence[Tensor], tgt: Sequence[Tensor], attend: Attentions) -> Tensor:
        """From each side's inputs to the decoder's final states."""
        memory = self._run(self.model.encoder, src, attend.source)
        return self._run(self.model.decoder, tgt, attend.target, (memory, attend.across))

    def _run(
        self,
        stack: Stack,
        inputs: Sequence[Tensor],
        attend: Attend,
        source: tuple[Tensor, Attend] | None = None,
    ) -> Tensor:
        x = embed(stack.table, stack.positions, inputs)
        # The projections learn in the backward pass, which must run under frozen embeddings too.
        x = (self.dropout.zero(x) * self.dropout.scale).requires_grad_()
        norms = [*(layer.attention.norm for layer in stack.layers), stack.norm]
        h = norms[0](x).to(self.dtype)
        for layer, next_norm in zip(stack.layers, norms[1:], strict=True):
            block, cross, last = layer.attention, layer.cross_attention, layer.feed_forward
            qkv = self.projection(block.query, block.key, block.value)(h)
            y = attend([qkv], block.relative, self.attention_dropout)
            x, h = self._add(x, block.output, y, self.attention_dropout, (cross or last).norm)
            if cross and source:
                memory, across = source
                q = self.projection(cross.query)(h)
                kv = self.projection(cross.key, cross.value)(memory)
                y = across([q, kv], cross.relative, self.attention_dropout)
                x, h = self._add(x, cross.output, y, self.attention_dropout, last.norm)
            y = self.activate(self.projection(last.inner)(h), last.activation, self.inner_dropout)
            x, h = self._add(x, last.output, y, self.inner_dropout, next_norm)
        return h

    def _add(
        self, x: Tensor, output: nn.Linear, y: Tensor, owed: Dropout, norm: nn.Module
    ) -> tuple[Tensor, Tensor]:
        """x + dropout(output(y)), and its norm. y still lacks the scale of the dropout `owed`."""
        y = self.projection(output)(y, bias_scale=1 / owed.scale)
        return self.join(x, y, self.dropout, owed.scale * self.dropout.scale, norm)

    # The element-wise work between the products, which a GPU compiles.

    @staticmethod
    def join(
        x: Tensor, y: Tensor, dropout: Dropout, scale: float, norm: nn.Module
    ) -> tuple[Tensor, Tensor]:
        x = x.add(dropout.zero(y), alpha=scale)
        return x, norm(x).to(y.dtype)

    @staticmethod
    def activate(x: Tensor, activation: Callable[[Tensor], Tensor], dropout: Dropout) -> Tensor:
        return dropout.zero(activation(x))
