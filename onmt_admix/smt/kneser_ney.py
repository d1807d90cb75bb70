"""An n-gram model with interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

import numpy as np

from onmt_admix.smt.language_model import LanguageModel
from onmt_admix.smt.ngrams import Text

_NEVER = -99.0  # ARPA's log of zero


def estimate(text: Text, order: int) -> LanguageModel:
    levels = list(text.ngrams(order))
    size = levels[-1].nodes.stop
    probability, backoff = np.ones(size), np.ones(size)
    # Below unigrams lies the uniform distribution. In it, an unknown word takes START's place.
    probability[0] = 1 / len(levels[0].keys)
    for n, level in enumerate(levels):
        counts, opens = level.counts, text.is_start[level.first]
        if n + 1 < len(levels):
            # Lower orders count the different words before an n-gram. Nothing precedes START.
            preceded = np.bincount(level.at[levels[n + 1].first + 1], minlength=size)[level.nodes]
            counts = np.where(opens, counts, preceded)
        if not n:
            counts = np.where(opens, 0, counts)
        lower = probability[levels[n - 1].at[level.first + 1] if n else 0]
        context, discount = level.keys >> 32, discounts(counts)[np.minimum(counts, 3)]
        total, spared = (np.bincount(context, x)[context] for x in (counts, discount))
        backoff[context] = spared / total
        probability[level.nodes] = (counts - discount + spared * lower) / total
    probability[0] *= backoff[0]
    logs = np.log10(probability)
    logs[levels[0].at[0]] = _NEVER
    keys = np.concatenate([level.keys for level in levels])
    return LanguageModel.of(text.vocabulary, keys, logs, np.log10(backoff))


def discounts(counts: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    k = np.arange(1, 4)
    times = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]  # n-grams seen 1 to 4 times
    if times.all():
        y = times[0] / (times[0] + 2 * times[1])
        estimates = k - (k + 1) * y * times[1:] / times[:-1]
        if (estimates > 0).all():
            return np.concatenate([[0], estimates])
    # The estimate is undefined or negative for very little text, or very few different words.
    return np.arange(4) / 2
