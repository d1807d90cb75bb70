"""Counting the n-grams that candidates share with references, as BLEU and chrF do."""

from collections.abc import Sequence

import numpy as np
from numba import njit


def overlap(
    candidates: Sequence[np.ndarray],
    references: Sequence[np.ndarray],
    shares: np.ndarray,
    order: int,
) -> np.ndarray:
    """[candidates, 3, order]: the n-grams that match, a candidate's in all, and the references'.

    The sequences hold integers. An n-gram's count in the references is the mean by `shares`.
    """
    lengths = np.array([len(sequence) for sequence in (*references, *candidates)])
    items = np.concatenate([*references, *candidates]).astype(np.uint64)
    totals = (lengths[:, None] - np.arange(order)).clip(0)
    counts = np.empty((len(candidates), 3, order))
    counts[:, 0] = _matches(items, np.cumsum([0, *lengths]), shares, order)
    counts[:, 1], counts[:, 2] = totals[len(shares) :], shares @ totals[: len(shares)]
    return counts


@njit(cache=True, nogil=True)
def _matches(items: np.ndarray, bounds: np.ndarray, shares: np.ndarray, order: int) -> np.ndarray:
    """An n-gram is known by its 64-bit hash, whose high bits are its place in an open table."""
    bits = int(np.log2(bounds[len(shares)] * order + 1)) + 2
    hashes, wanted = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits)
    used, user = np.zeros(1 << bits), np.zeros(1 << bits, np.int32)
    matched = np.zeros((len(bounds) - 1, order))
    for sequence in range(len(bounds) - 1):
        for start in range(bounds[sequence], bounds[sequence + 1]):
            code = np.uint64(1)
            for n in range(min(order, bounds[sequence + 1] - start)):
                code = (code ^ code >> np.uint64(29)) + items[start + n] + np.uint64(1)
                code *= np.uint64(0x9E3779B97F4A7C15)
                slot = np.int64(code >> np.uint64(64 - bits))
                while hashes[slot] and hashes[slot] != code:
                    slot = (slot + 1) % len(hashes)
                if sequence < len(shares):
                    hashes[slot] = code
                    wanted[slot] += shares[sequence]
                elif not hashes[slot]:
                    break
                else:
                    if user[slot] != sequence:
                        user[slot], used[slot] = sequence, 0
                    matched[sequence, n] += min(1.0, max(0.0, wanted[slot] - used[slot]))
                    used[slot] += 1
    return matched[len(shares) :]
