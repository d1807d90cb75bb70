"""The weights that choose well among known translations: minimum risk (Smith and Eisner 2006).

A softmax over each sentence's candidates makes the quality smooth in the weights.
"""

from collections.abc import Sequence

import numpy as np

from onmt_admix.smt.quality import quality

_LEAST_SPREAD = 0.3  # so that a feature that hardly varies does not get a huge weight
_STEPS, _MOMENTUM = 60, 0.7


def best_weights(
    features: Sequence[np.ndarray],
    counts: Sequence[np.ndarray],
    weights: np.ndarray,
    reach: float,
    sharpness: float,
) -> np.ndarray:
    """From each sentence's candidates: features [n, features], and counts as `quality` takes them.

    Known translations say little about weights far from those that found them. So the weights,
    in units of each feature's spread, move by at most `reach` times their length. `sharpness`
    is the spread of a sentence's scores at the start.
    """
    sizes = np.array([len(rows) for rows in features])
    starts = np.cumsum(sizes) - sizes
    x = np.concatenate([rows - rows.mean(0) for rows in features], dtype=np.float32)
    y = np.concatenate(counts, dtype=np.float32).reshape(len(x), -1)
    if not (unit := (x @ weights).std() / sharpness):
        return weights
    spread = np.hypot(x.std(0), _LEAST_SPREAD)
    x /= spread
    origin = weights * spread / unit
    radius = reach * np.linalg.norm(origin)
    move, velocity = np.zeros((2, len(weights)))
    for step in range(_STEPS):
        scores = x @ (origin + move).astype(np.float32)
        chance = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        chance /= np.add.reduceat(chance, starts).repeat(sizes)
        gain = y @ _gradient(chance @ y).astype(np.float32)
        gain -= np.add.reduceat(chance * gain, starts).repeat(sizes)
        gradient = (chance * gain) @ x
        # Only its direction counts, since it fades as the softmax sharpens.
        velocity = _MOMENTUM * velocity + gradient / (np.linalg.norm(gradient) + 1e-12)
        move += velocity * radius * 0.05 * (1 - step / _STEPS)
        move *= min(1, radius / (np.linalg.norm(move) + 1e-12))
    found = weights + move * unit / spread
    return found * np.abs(weights).sum() / np.abs(found).sum()


def _gradient(totals: np.ndarray) -> np.ndarray:
    """Up to a factor: the change in quality when each count rises a little."""
    points = totals + 1e-3 * np.eye(len(totals) + 1, len(totals))
    values = quality(points.reshape(len(points), 3, -1))
    return 1e6 * (values[:-1] - values[-1])
