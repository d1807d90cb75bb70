"""Lexicalised reordering: where in the source a phrase's neighbours in the target come from."""

import numpy as np

from onmt_admix.smt.extraction import Spans
from onmt_admix.smt.features import APART, MONOTONE, SWAPPED
from onmt_admix.smt.ngrams import Text

_PRIOR = 0.5  # occurrences that behave like the average phrase


def orientations(source: Text, target: Text, links: np.ndarray, s: Spans, t: Spans) -> np.ndarray:
    """[occurrences, 2]: towards the linked target word before the phrase, and the one after it."""
    ends = np.stack([np.flatnonzero(~text.is_word) for text in (source, target)], axis=1)
    links = np.concatenate([links, ends])
    # Words without a link do not count, so positions become ranks among the linked ones.
    s_rank, t_rank = (
        np.concatenate([[0], np.cumsum(np.bincount(links[:, side], minlength=len(text.ids)) > 0)])
        for side, text in enumerate((source, target))
    )
    linked = np.unique(t_rank[links[:, 1]] << 32 | s_rank[links[:, 0]])
    left, right = s_rank[s.start] - 1, s_rank[s.start + s.length]

    def towards(word: np.ndarray, straight: np.ndarray, crossed: np.ndarray) -> np.ndarray:
        cases = [np.isin(word << 32 | place, linked) for place in (straight, crossed)]
        return np.select(cases, [MONOTONE, SWAPPED], APART).astype(np.int8)

    before, after = t_rank[t.start] - 1, t_rank[t.start + t.length]
    return np.stack([towards(before, left, right), towards(after, right, left)], axis=1)


def orientation_scores(seen: np.ndarray, pair: np.ndarray, weight: float) -> np.ndarray:
    """[pairs, 6]: log-probabilities, from each occurrence's orientations and its pair's number."""
    size = 3 * (pair.max() + 1)
    sides = [np.bincount(3 * pair + side, minlength=size).reshape(-1, 3) for side in seen.T]
    counts = np.stack(sides, axis=1) * np.float32(weight)
    usual = counts.sum(0) + 1
    counts += _PRIOR * usual / usual.sum(-1, keepdims=True)
    return np.log(counts / counts.sum(-1, keepdims=True)).reshape(-1, 6)
