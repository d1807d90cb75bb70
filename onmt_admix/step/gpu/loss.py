"""The element-wise part of the chunked loss as one kernel, with one program per token."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from onmt_admix.core.divergences import JS, KL, SYMMETRIC_KL, Divergence
from onmt_admix.step.chunked_loss import ChunkedLoss

BLOCK, WARPS = 2048, 8


class FusedLoss(ChunkedLoss):
    """For one branch, or two with a divergence. `scale` and `weight` are tensors, for a graph."""

    def _differentiate(self, logits: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
        _, tokens, vocabulary = logits.shape
        sums = logits.new_empty(3, tokens, dtype=torch.float32)
        _kernel[(tokens,)](
            logits,
            ids.contiguous(),
            weights.contiguous(),
            self.scale,
            sums,
            tokens,
            float(self.smoothing),
            self.weight,
            V=vocabulary,
            BOTH_LABELLED=len(ids) == 2,
            VIEWS=ids.size(2),
            SLOPE=_SLOPES[self.divergence],
            BLOCK=BLOCK,
            num_warps=WARPS,
        )
        return sums.sum(1)


# As `Divergence.slope`, per word: the slope for each branch, and the value.
@triton.jit
def _kl(log_p, log_q):
    p = tl.exp(log_p)
    return p * (log_p - log_q), -p, p * (log_p - log_q)


@triton.jit
def _symmetric_kl(log_p, log_q):
    p, q, half = tl.exp(log_p), tl.exp(log_q), (log_p - log_q) * 0.5
    return p * half - q * 0.5, -q * half - p * 0.5, (p - q) * half


@triton.jit
def _js(log_p, log_q):
    p, q = tl.exp(log_p) * 0.5, tl.exp(log_q) * 0.5
    log_m = tl.log(tl.maximum(p + q, 1e-30))
    return p * (log_p - log_m), q * (log_q - log_m), p * (log_p - log_m) + q * (log_q - log_m)


_SLOPES: dict[Divergence | None, object] = {
    None: None,
    KL: _kl,
    SYMMETRIC_KL: _symmetric_kl,
    JS: _js,
}


@triton.jit
def _logits(row, words, V: tl.constexpr):
    return tl.where(words < V, tl.load(row + words, words < V).to(tl.float32), -1e30)


@triton.jit
def _normaliser(row, V: tl.constexpr, BLOCK: tl.constexpr):
    """The largest logit, and the log of the sum of exponentials."""
    top, total = tl.full([], -1e30, tl.float32), tl.zeros([BLOCK], tl.float32)
    for start in range(0, V, BLOCK):
        z = _logits(row, start + tl.arange(0, BLOCK), V)
        new_top = tl.maximum(top, tl.max(z))
        total = total * tl.exp(top - new_top) + tl.exp(z - new_top)
        top = new_top
    return top, top + tl.log(tl.sum(total))


@triton.jit
def _wanted(ids, weights, words, epsilon, V: tl.constexpr, VIEWS: tl.constexpr):
    """The smoothed labels over `words`, and their total weight."""
    wanted, total = tl.zeros(words.shape, tl.float32), 0.0
    for view in tl.static_range(VIEWS):
        weight, label = tl.load(weights + view), tl.load(ids + view).to(tl.int32)
        wanted += tl.where(words == label, weight * (1 - epsilon), 0.0)
        total += weight
    return tl.where(words < V, wanted + total * epsilon / V, 0.0), total


# fmt: off
@triton.jit(do_not_specialize=["tokens"])
def _kernel(
    logits, ids, weights, scale, sums, tokens, epsilon, weight,
    V: tl.constexpr, BOTH_LABELLED: tl.constexpr, VIEWS: tl.constexpr, SLOPE: tl.constexpr,
    BLOCK: tl.constexpr,
):
    # fmt: on
    token, factor, strength = tl.program_id(0), tl.load(scale), tl.load(weight)
    first, second = logits + token * V, logits + (tokens + token) * V
    ids, weights = ids + token * VIEWS, weights + token * VIEWS
    real = tl.where(tl.load(weights) > 0, 1.0, 0.0)
    at_label = tl.load(first + tl.load(ids)).to(tl.float32)
    top, norm_p = _normaliser(first, V, BLOCK)
    tl.store(sums + 2 * tokens + token, tl.where(at_label == top, real, 0.0))

    divergence = tl.zeros([BLOCK], tl.float32)
    if SLOPE is not None:
        norm_q = _normaliser(second, V, BLOCK)[1]
        slopes_p, slopes_q = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
        for start in range(0, V, BLOCK):
            words = start + tl.arange(0, BLOCK)
            log_p, log_q = _logits(first, words, V) - norm_p, _logits(second, words, V) - norm_q
            slope_p, slope_q, value = SLOPE(log_p, log_q)
            slopes_p += slope_p
            slopes_q += slope_q
            divergence += value
        sum_p, sum_q = tl.sum(slopes_p), tl.sum(slopes_q)
    tl.store(sums + tokens + token, real * tl.sum(divergence))

    ce = tl.zeros([BLOCK], tl.float32)
    for start in range(0, V, BLOCK):
        words = start + tl.arange(0, BLOCK)
        log_p = _logits(first, words, V) - norm_p
        wanted, total = _wanted(ids, weights, words, epsilon, V, VIEWS)
        ce -= wanted * log_p
        grad_p = tl.exp(log_p) * total - wanted
        if SLOPE is not None:
            log_q = _logits(second, words, V) - norm_q
            slope_p, slope_q, value = SLOPE(log_p, log_q)
            grad_p += real * strength * (slope_p - tl.exp(log_p) * sum_p)
            grad_q = real * strength * (slope_q - tl.exp(log_q) * sum_q)
            if BOTH_LABELLED:
                other = tokens * VIEWS
                wanted, total = _wanted(ids + other, weights + other, words, epsilon, V, VIEWS)
                grad_q += tl.exp(log_q) * total - wanted
            tl.store(second + words, (grad_q * factor).to(logits.dtype.element_ty), words < V)
        tl.store(first + words, (grad_p * factor).to(logits.dtype.element_ty), words < V)
    tl.store(sums + token, tl.sum(ce))
