"""Discrete word noise, drawn for a whole batch at once. Only `noisable` positions change."""

import numpy as np
from numpy.random import Generator

from onmt_admix.core.pairs import Side
from onmt_admix.core.plan import Mix


def replace(side: Side, gamma: float, rng: Generator) -> Mix:
    """Replace n = γ·l words by words drawn uniformly from the vocabulary."""
    n = _round_at_random(gamma * side.noisable.sum(1), rng)
    rows, ranks = np.nonzero(np.arange(side.noisable.shape[1]) < n[:, None])
    chosen = np.zeros_like(side.noisable)
    chosen[rows, _shuffled_positions(side, rng)[rows, ranks]] = True
    return replace_at(side, chosen, rng)


def replace_at(side: Side, chosen: np.ndarray, rng: Generator) -> Mix:
    """Replace the words where `chosen` [batch, time] is true. They keep their features."""
    ids = side.ids.copy()
    ids[chosen, 0] = rng.choice(side.words, chosen.sum())
    return Mix.of(ids, side.real)


def swap(side: Side, gamma: float, rng: Generator) -> Mix:
    """Move n = γ·l words, by n/2 exchanges between any two positions."""
    length = side.noisable.sum(1)
    exchanges = np.minimum(_round_at_random(gamma * length / 2, rng), length // 2)
    rows, k = np.nonzero(np.arange(side.noisable.shape[1]) < exchanges[:, None])
    positions = _shuffled_positions(side, rng)
    i, j = positions[rows, 2 * k], positions[rows, 2 * k + 1]
    ids = side.ids.copy()
    ids[rows, i], ids[rows, j] = side.ids[rows, j], side.ids[rows, i]
    return Mix.of(ids, side.real)


def drop(side: Side, gamma: float, rng: Generator) -> Mix:
    """Zero each word's embedding with probability γ. It stays in place, so views stay aligned."""
    dropped = side.noisable & (rng.random(side.noisable.shape) < gamma)
    return Mix.of(side.ids, side.real & ~dropped)


def _round_at_random(x: np.ndarray, rng: Generator) -> np.ndarray:
    """Integers whose mean is x, so that short sentences get noise too."""
    return np.floor(x + rng.random(x.shape)).astype(np.int64)


def _shuffled_positions(side: Side, rng: Generator) -> np.ndarray:
    """[batch, time]: each sentence's noisable positions in random order, then the others."""
    return np.argsort(rng.random(side.noisable.shape) - side.noisable, axis=1)
