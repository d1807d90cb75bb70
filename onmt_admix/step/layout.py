"""Tokens as rows without padding, and the way between those rows and attention's padded heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

# Few distinct row counts keep the matrix library's kernel cache small.
ROW_MULTIPLE = 64
# A CPU softmax is up to ten times slower on rows that are no whole number of vectors.
KEY_MULTIPLE = 16


def round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


class Layout:
    """The real tokens of some sentences, one row each, and then at least one filler row.

    Filler rows hold finite values and zero gradients. Padded slots read the first of them.
    """

    def __init__(self, lengths: np.ndarray, heads: int, device: torch.device):
        self.lengths, self.heads, self.device = lengths, heads, device
        self.tokens = int(lengths.sum())
        self.rows = round_up(self.tokens + 1, ROW_MULTIPLE)
        self.query_width = int(lengths.max())
        self.key_width = round_up(self.query_width, KEY_MULTIPLE)
        self._starts = np.cumsum(lengths) - lengths
        self.filler = self.rows - self.tokens
        self._sentence = np.pad(np.repeat(np.arange(len(lengths)), lengths), (0, self.filler))
        self._position = np.arange(self.rows) - self._starts[self._sentence]
        self._position[self.tokens :] = 0

    @cached_property
    def queries(self) -> "Route":
        return self.route([self.query_width])

    def padding_mask(self) -> Tensor:
        """[sentences · heads, 1, keys], to be added to attention scores."""
        padded = np.arange(self.key_width) >= np.repeat(self.lengths, self.heads)[:, None, None]
        return torch.as_tensor(np.where(padded, -np.inf, 0).astype(np.float32), device=self.device)

    def causal_mask(self) -> Tensor:
        """[queries, keys]. It hides the padding too, which comes after every real query."""
        size = (self.query_width, self.key_width)
        return torch.full(size, -torch.inf, device=self.device).triu_(1)

    def route(self, widths: Sequence[int]) -> "Route":
        """For rows that hold one projection per width, such as query, key and value."""
        head, sentences = np.arange(self.heads), len(self.lengths)
        sizes = [sentences * self.heads * width for width in widths]
        slots, rows = [], []
        for part, width in enumerate(widths):
            time = np.arange(width)
            row = np.where(time < self.lengths[:, None], self._starts[:, None] + time, self.tokens)
            slots.append(((row * len(widths) + part) * self.heads)[:, None] + head[:, None])
            slot = (self._sentence[:, None] * self.heads + head) * width + self._position[:, None]
            rows.append(sum(sizes[:part]) + slot)
        return Route(
            self.rows,
            self.tokens,
            widths,
            sizes,
            torch.as_tensor(np.concatenate(slots, axis=None), device=self.device),
            torch.as_tensor(np.stack(rows, axis=1).ravel(), device=self.device),
        )


@dataclass
class Route:
    """Each direction is one gather, and is the other one's backward pass."""

    rows: int
    tokens: int
    widths: Sequence[int]
    sizes: list[int]
    slot_sources: Tensor
    row_sources: Tensor

    def to_heads(self, rows: Tensor) -> list[Tensor]:
        """[rows, parts · size] to one [sentences · heads, width, head size] per part."""
        parts = _Move.apply(rows, self._to_slots, self._to_rows).split(self.sizes)
        return [part.unflatten(0, (-1, w)) for part, w in zip(parts, self.widths, strict=True)]

    def from_heads(self, heads: Tensor) -> Tensor:
        return _Move.apply(heads.flatten(0, 1), self._to_rows, self._to_slots)

    def _to_slots(self, rows: Tensor) -> Tensor:
        return rows.reshape(len(self.row_sources), -1).index_select(0, self.slot_sources)

    def _to_rows(self, slots: Tensor) -> Tensor:
        rows = slots.new_empty(self.rows, len(self.row_sources) // self.rows * slots.size(1))
        torch.index_select(slots, 0, self.row_sources, out=rows.view(-1, slots.size(1)))
        rows[self.tokens :] = 0
        return rows


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, there: Any, back: Any) -> Tensor:
        ctx.back = back
        return there(x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return ctx.back(grad), None, None
