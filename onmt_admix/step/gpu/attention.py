"""Attention over sentences that lie end to end, in tiles as small as a sentence.

torch's fused kernels give each sentence and head a tile of 64 or 128 tokens a side, most of which
is empty in translation. These use no atomic sums, so a run repeats bit for bit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor, nn

from onmt_admix.step.ops import Dropout

TILE, WARPS = 32, 2
_FAR = 2**30


@dataclass
class FusedAttention:
    """Sentence i has the rows from `starts[i]` to `starts[i + 1]`, and every row has a sentence."""

    count: Tensor
    query_starts: Tensor
    key_starts: Tensor
    heads: int
    causal: bool = False

    def __call__(
        self, parts: Sequence[Tensor], relative: nn.Embedding | None, dropout: Dropout
    ) -> Tensor:
        device = parts[0].device
        seed = torch.randint(2**62, (1,), device=device) if dropout.rate else None
        table = relative.weight.to(parts[0].dtype) if relative else None
        return _Attend.apply(self, dropout.rate, seed, table, *parts)

    def programs(self, q: Tensor) -> tuple[int, int]:
        return triton.cdiv(len(q), 16), self.heads

    def launch(
        self, kernel: Any, rate: float, seed: Tensor | None, table: Tensor | None, *tensors: Any
    ) -> None:
        q, k = tensors[:2]
        size, distances = q.size(1) // self.heads, 1 if table is None else len(table)
        kernel[self.programs(q)](
            *tensors,
            table,
            self.count,
            self.query_starts,
            self.key_starts,
            seed,
            rate,
            q.stride(0),
            k.stride(0),
            0 if self.causal else _FAR,
            HEADS=self.heads,
            SIZE=size,
            WIDTH=max(16, triton.next_power_of_2(size)),
            TILE=TILE,
            REACH=distances // 2,
            BINS=max(16, triton.next_power_of_2(distances)),
            num_warps=WARPS * (2 if size > 64 else 1),
            num_stages=1,
        )


def _split(parts: Sequence[Tensor]) -> Sequence[Tensor]:
    return parts[0].chunk(3, 1) if len(parts) == 1 else (parts[0], *parts[1].chunk(2, 1))


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        attention: FusedAttention,
        rate: float,
        seed: Tensor | None,
        table: Tensor | None,
        *parts: Tensor,
    ) -> Tensor:
        q, k, v = _split(parts)
        out = q.new_empty(q.shape)
        normalisers = q.new_empty(len(q), attention.heads, dtype=torch.float32)
        attention.launch(_forward, rate, seed, table, q, k, v, out, normalisers)
        ctx.save_for_backward(out, normalisers, table, *parts)
        ctx.settings = attention, rate, seed
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (out, normalisers, table, *parts), (attention, rate, seed) = ctx.saved_tensors, ctx.settings
        grads, shares = [torch.empty_like(part) for part in parts], None
        if table is not None:  # each program writes its share of the table's gradient
            shares = normalisers.new_empty(*attention.programs(out), *table.shape)
        tensors = *_split(parts), out, normalisers, grad.contiguous(), *_split(grads), shares
        attention.launch(_backward, rate, seed, table, *tensors)
        return None, None, None, None if shares is None else shares.sum((0, 1)), *grads


@triton.jit
def _addresses(matrix, stride, rows, end, SIZE: tl.constexpr, WIDTH: tl.constexpr):
    columns = tl.arange(0, WIDTH)[None, :]
    at = matrix + rows[:, None] * stride + tl.program_id(1) * SIZE + columns
    return at, (rows[:, None] < end) & (columns < SIZE)


@triton.jit
def _load(matrix, stride, rows, end, SIZE: tl.constexpr, WIDTH: tl.constexpr):
    at, inside = _addresses(matrix, stride, rows, end, SIZE, WIDTH)
    return tl.load(at, inside, 0.0)


@triton.jit
def _store(matrix, stride, rows, end, tile, SIZE: tl.constexpr, WIDTH: tl.constexpr):
    at, inside = _addresses(matrix, stride, rows, end, SIZE, WIDTH)
    tl.store(at, tile.to(matrix.dtype.element_ty), inside)


@triton.jit
def _dot(a, b):
    return tl.dot(a.to(b.dtype), b, input_precision="ieee")


@triton.jit
def _dot_turned(a, b):
    return _dot(tl.trans(a.to(b.dtype)), b)


@triton.jit
def _table(Table, SIZE: tl.constexpr, WIDTH: tl.constexpr, REACH: tl.constexpr, BINS: tl.constexpr):
    """The addresses of the relative positions' embeddings, which all heads share."""
    bins, columns = tl.arange(0, BINS)[:, None], tl.arange(0, WIDTH)[None, :]
    return Table + bins * SIZE + columns, (bins <= 2 * REACH) & (columns < SIZE)


@triton.jit
def _load_table(
    Table, SIZE: tl.constexpr, WIDTH: tl.constexpr, REACH: tl.constexpr, BINS: tl.constexpr
):
    table = 0.0
    if REACH > 0:
        at, inside = _table(Table, SIZE, WIDTH, REACH, BINS)
        table = tl.load(at, inside, 0.0)
    return table


@triton.jit
def _products(x, y, table, rows, keys, REACH: tl.constexpr):
    """[rows, keys]: x · (y + the embedding of their distance)."""
    products = _dot(x, tl.trans(y))
    if REACH > 0:
        bins = tl.minimum(tl.maximum(keys[None, :] - rows[:, None], -REACH), REACH) + REACH
        products += tl.gather(_dot(x, tl.trans(table)), bins, 1)
    return products


@triton.jit
def _binned(p, rows, keys, REACH: tl.constexpr, BINS: tl.constexpr):
    """[rows, bins]: the sums of p [rows, keys] by distance. All far keys share the outer two."""
    distance, wanted = keys[None, :] - rows[:, None], tl.arange(0, BINS)[None, :] - REACH
    column = rows[:, None] + wanted - tl.min(keys)
    inside = (column >= 0) & (column < keys.shape[0]) & (wanted < REACH)
    near = tl.where(inside, tl.gather(p, tl.where(inside, column, 0), 1), 0.0)
    before = tl.sum(tl.where(distance <= -REACH, p, 0.0), 1)[:, None]
    after = tl.sum(tl.where(distance >= REACH, p, 0.0), 1)[:, None]
    return tl.where(wanted == -REACH, before, tl.where(wanted == REACH, after, near))


@triton.jit
def _scores(q, k, table, rows, keys, key_end, ahead, SIZE: tl.constexpr, REACH: tl.constexpr):
    seen = (keys[None, :] < key_end) & (keys[None, :] <= rows[:, None] + ahead)
    return tl.where(seen, _products(q, k, table, rows, keys, REACH) * SIZE**-0.5, -float("inf"))


@triton.jit
def _kept(seed, rate, rows, keys, HEADS: tl.constexpr):
    """The same mask in both passes. A sentence has fewer than 8,192 keys."""
    if seed is None:
        return 1.0
    else:  # noqa: RET505  (Triton compiles what follows a return)
        place = (rows[:, None] * HEADS + tl.program_id(1)) * 8192 + keys[None, :] % 8192
        return tl.where(tl.rand(tl.load(seed), place, n_rounds=7) >= rate, 1.0, 0.0)


# fmt: off
@triton.jit(do_not_specialize=["ahead"])
def _forward(
    Q, K, V, Out, Normalisers,
    Table, count, query_starts, key_starts, seed, rate, q_stride, k_stride, ahead,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr,
    REACH: tl.constexpr, BINS: tl.constexpr,
):
    # fmt: on
    table = _load_table(Table, SIZE, WIDTH, REACH, BINS)
    for sentence in range(tl.program_id(0), tl.load(count), tl.num_programs(0)):
        start, end = tl.load(query_starts + sentence), tl.load(query_starts + sentence + 1)
        key_start, key_end = tl.load(key_starts + sentence), tl.load(key_starts + sentence + 1)
        for i in range(start, end, TILE):
            rows = i + tl.arange(0, TILE)
            q = _load(Q, q_stride, rows, end, SIZE, WIDTH)
            top = tl.full([TILE], -float("inf"), tl.float32)
            total = tl.zeros([TILE], tl.float32)
            out = tl.zeros([TILE, WIDTH], tl.float32)
            for j in range(key_start, tl.minimum(key_end, i + TILE + ahead), TILE):
                keys = j + tl.arange(0, TILE)
                k = _load(K, k_stride, keys, key_end, SIZE, WIDTH)
                v = _load(V, k_stride, keys, key_end, SIZE, WIDTH)
                scores = _scores(q, k, table, rows, keys, key_end, ahead, SIZE, REACH)
                new_top = tl.maximum(top, tl.max(scores, 1))
                p, shrink = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
                total = total * shrink + tl.sum(p, 1)
                p *= _kept(seed, rate, rows, keys, HEADS)
                out = out * shrink[:, None] + _dot(p, v)
                if REACH > 0:
                    out += _dot(_binned(p, rows, keys, REACH, BINS), table)
                top = new_top
            total = tl.maximum(total, 1.0)  # a filler sentence may have no keys
            _store(Out, HEADS * SIZE, rows, end, out / total[:, None], SIZE, WIDTH)
            tl.store(Normalisers + rows * HEADS + tl.program_id(1), top + tl.log(total), rows < end)


# fmt: off
@triton.jit
def _slopes(
    Q, K, V, Out, Normalisers, GradOut, table, seed, rate, q_stride, k_stride, ahead,
    rows, end, keys, key_end, HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr,
    REACH: tl.constexpr, BINS: tl.constexpr,
):
    # fmt: on
    """What one tile of scores adds to the gradients of its queries, keys, values and table."""
    q = _load(Q, q_stride, rows, end, SIZE, WIDTH)
    k = _load(K, k_stride, keys, key_end, SIZE, WIDTH)
    v = _load(V, k_stride, keys, key_end, SIZE, WIDTH)
    out = _load(Out, HEADS * SIZE, rows, end, SIZE, WIDTH)
    grad = _load(GradOut, HEADS * SIZE, rows, end, SIZE, WIDTH)
    normaliser = tl.load(Normalisers + rows * HEADS + tl.program_id(1), rows < end, 0.0)
    p = tl.exp(_scores(q, k, table, rows, keys, key_end, ahead, SIZE, REACH) - normaliser[:, None])
    kept = _kept(seed, rate, rows, keys, HEADS)
    mean = tl.sum(grad.to(tl.float32) * out.to(tl.float32), 1)
    slope = p * (kept * _products(grad, v, table, rows, keys, REACH) - mean[:, None]) * SIZE**-0.5
    p *= kept
    to_q, to_table = _dot(slope, k), 0.0
    if REACH > 0:
        slopes = _binned(slope, rows, keys, REACH, BINS)
        to_q += _dot(slopes, table)
        to_table = _dot_turned(slopes, q) + _dot_turned(_binned(p, rows, keys, REACH, BINS), grad)
    return to_q, _dot_turned(slope, q), _dot_turned(p, grad), to_table


# fmt: off
@triton.jit(do_not_specialize=["ahead"])
def _backward(
    Q, K, V, Out, Normalisers, GradOut, GradQ, GradK, GradV, GradTables,
    Table, count, query_starts, key_starts, seed, rate, q_stride, k_stride, ahead,
    HEADS: tl.constexpr, SIZE: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr,
    REACH: tl.constexpr, BINS: tl.constexpr,
):
    table = _load_table(Table, SIZE, WIDTH, REACH, BINS)
    grad_table = tl.zeros([BINS, WIDTH], tl.float32)
    for sentence in range(tl.program_id(0), tl.load(count), tl.num_programs(0)):
        start, end = tl.load(query_starts + sentence), tl.load(query_starts + sentence + 1)
        key_start, key_end = tl.load(key_starts + sentence), tl.load(key_starts + sentence + 1)
        one_tile = key_end - key_start <= TILE
        for j in range(key_start, key_end, TILE):
            keys = j + tl.arange(0, TILE)
            grad_k = tl.zeros([TILE, WIDTH], tl.float32)
            grad_v = tl.zeros([TILE, WIDTH], tl.float32)
            for i in range(tl.maximum(start, j - ahead), end, TILE):
                rows = i + tl.arange(0, TILE)
                to_q, to_k, to_v, to_table = _slopes(
                    Q, K, V, Out, Normalisers, GradOut, table, seed, rate, q_stride, k_stride,
                    ahead, rows, end, keys, key_end, HEADS, SIZE, WIDTH, REACH, BINS,
                )
                grad_k += to_k
                grad_v += to_v
                grad_table += to_table
                if one_tile:
                    _store(GradQ, q_stride, rows, end, to_q, SIZE, WIDTH)
            _store(GradK, k_stride, keys, key_end, grad_k, SIZE, WIDTH)
            _store(GradV, k_stride, keys, key_end, grad_v, SIZE, WIDTH)
        # Over several tiles of keys, or none, a query's gradient takes a pass of its own.
        if (key_end - key_start > TILE) | (key_end == key_start):
            for i in range(start, end, TILE):
                rows = i + tl.arange(0, TILE)
                grad_q = tl.zeros([TILE, WIDTH], tl.float32)
                for j in range(key_start, tl.minimum(key_end, i + TILE + ahead), TILE):
                    grad_q += _slopes(
                        Q, K, V, Out, Normalisers, GradOut, table, seed, rate, q_stride, k_stride,
                        ahead, rows, end, j + tl.arange(0, TILE), key_end,
                        HEADS, SIZE, WIDTH, REACH, BINS,
                    )[0]
                _store(GradQ, q_stride, rows, end, grad_q, SIZE, WIDTH)
    if REACH > 0:
        share = (tl.program_id(0) * HEADS + tl.program_id(1)) * (2 * REACH + 1) * SIZE
        at, inside = _table(GradTables + share, SIZE, WIDTH, REACH, BINS)
        tl.store(at, grad_table, inside)
# fmt: on
