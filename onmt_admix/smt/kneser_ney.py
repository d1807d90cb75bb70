"""An n-gram model with interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

from collections.abc import Iterator

import numpy as np

from onmt_admix.smt.ngrams import START, Text, rows

_NEVER = -99.0  # ARPA's log of zero


def arpa_lines(text: Text, order: int) -> Iterator[str]:
    levels = list(text.ngrams(order))
    # Below unigrams lies the uniform distribution. In it, <unk> takes the place of START.
    uniform = 1 / len(text.vocabulary)
    probabilities: list[np.ndarray] = []
    backoffs: list[np.ndarray] = []  # by context, from the empty one up
    for n, level in enumerate(levels):
        counts = level.counts
        if n + 1 < len(levels):
            # Lower orders count the different words before an n-gram. Nothing precedes START.
            preceded = np.bincount(level.at[levels[n + 1].first + 1], minlength=len(counts))
            counts = np.where(text.is_start[level.first], counts, preceded)
        if n:
            shorter = levels[n - 1]
            context, contexts = shorter.at[level.first], len(shorter.first)
            lower = probabilities[-1][shorter.at[level.first + 1]]
        else:
            counts = np.where(text.is_start[level.first], 0, counts)
            context, contexts, lower = np.zeros_like(counts), 1, np.full(len(counts), uniform)
        discount = discounts(counts)[np.minimum(counts, 3)]
        total, spared = (np.bincount(context, x, contexts) for x in (counts, discount))
        backoffs.append(np.divide(spared, total, out=np.ones(contexts), where=total > 0))
        probabilities.append((counts - discount) / total[context] + backoffs[-1][context] * lower)

    yield "\\data\\"
    for n, level in enumerate(levels, 1):
        yield f"ngram {n}={len(level.first) + (n == 1)}"
    for n, level in enumerate(levels, 1):
        yield f"\n\\{n}-grams:"
        columns = [np.log10(x) for x in (probabilities[n - 1], *backoffs[n : n + 1])]
        if n == 1:
            columns[0][text.vocabulary[START]] = _NEVER
            yield f"{np.log10(backoffs[0][0] * uniform):.7f}\t<unk>\t0"
        line = "%.7f\t%s" + "\t%.7f" * (len(columns) - 1)
        for words, row in zip(text.spell(level.first, n), rows(*columns), strict=True):
            yield line % (row[0], words, *row[1:])
    yield "\n\\end\\"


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
