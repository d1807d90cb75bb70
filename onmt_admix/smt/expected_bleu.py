"""The weights that choose well among known translations: minimum risk (Smith and Eisner 2006).

A softmax over each sentence's candidates makes BLEU smooth. As the weights grow it sharpens, and
the expected BLEU nears that of the best-scored candidates.
"""

from collections.abc import Sequence

import numpy as np

_STEPS, _RATE, _MOMENTUM = 200, 0.05, 0.9
_FIRST_LENGTH = 2.0  # of the weights, in units of each feature's spread


def best_weights(lists: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """A list is one sentence's [candidates, features + 10]. The last ten are BLEU's counts."""
    sizes = np.array([len(rows) for rows in lists])
    starts = np.cumsum(sizes) - sizes
    features = np.concatenate([(x := rows[:, :-10]) - x.mean(0) for rows in lists])
    statistics = np.concatenate([rows[:, -10:] for rows in lists])
    # A feature that never varies keeps its share of the weight.
    spread = np.where((deviation := features.std(0)) > 1e-6, deviation, 1)
    features /= spread
    point = weights * spread * _FIRST_LENGTH / np.linalg.norm(weights * spread)
    velocity = np.zeros_like(point)
    for _ in range(_STEPS):
        scores = features @ point
        chance = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        chance /= np.add.reduceat(chance, starts).repeat(sizes)
        gain = statistics @ log_bleu_gradient(chance @ statistics)
        gain -= np.add.reduceat(chance * gain, starts).repeat(sizes)
        gradient = (chance * gain) @ features
        # Only its direction counts, since it fades as the softmax sharpens.
        velocity = _MOMENTUM * velocity + gradient / (np.linalg.norm(gradient) + 1e-12)
        point += _RATE * velocity
    found = point / spread
    return found * np.abs(weights).sum() / np.abs(found).sum()


def log_bleu_gradient(totals: np.ndarray) -> np.ndarray:
    """By the output's length, the reference's, the matched 1- to 4-grams, and all 1- to 4-grams."""
    length, wanted, matched, produced = np.split(totals + 0.1, [1, 2, 6])  # none may be zero
    short = length < wanted
    return np.concatenate(
        [short * wanted / length**2, short / -length, 0.25 / matched, -0.25 / produced]
    )
