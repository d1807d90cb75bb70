"""The ways to translate each span of some sentences, as the arrays that the search reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onmt_admix.core.arrays import ranges
from onmt_admix.data.subwords import JOINER
from onmt_admix.smt.features import MODELS, column
from onmt_admix.smt.language_model import score_alone
from onmt_admix.smt.model import Tables
from onmt_admix.smt.options import Options, from_table
from onmt_admix.smt.spare_options import SpareOptions

# Of a source phrase's translations, so many are ranked with the language models, and so many kept.
_READ, _KEPT = 100, 20


class Chart(NamedTuple):
    """Options are ordered by their span's start, its size, and falling estimate."""

    bounds: np.ndarray  # the span of n words from p has the options bounds[p, n - 1]:bounds[p, n]
    features: np.ndarray  # [options, features]: each reordering column has its log-probability
    scores: np.ndarray  # [options]: the weighted features that do not depend on the context
    estimates: np.ndarray  # `scores`, and the language models' for the words on their own
    word_bounds: np.ndarray  # [options + 1], into the next two
    words: np.ndarray
    model_words: np.ndarray  # [3, words]: as each language model numbers them
    models: tuple[np.ndarray, np.ndarray, np.ndarray]
    first_states: tuple[int, int, int]
    last_words: tuple[int, int, int]


class Charts:
    def __init__(self, tables: Tables):
        self._tables, self._spare = tables, SpareOptions(tables)
        self._model_ids = tables.model_ids(tables.phrases.target_vocabulary)
        self._forms = _forms(tables.phrases.target_vocabulary)

    def __call__(
        self, sentences: Sequence[Sequence[str]], weights: np.ndarray
    ) -> tuple[Chart, list[slice], list[str]]:
        """The chart, each sentence's rows of its `bounds`, and the words that its ids stand for."""
        tables, table = self._tables, self._tables.phrases
        ids, capitals, rows = list[int](), list[int](), []
        for sentence in sentences:
            rows.append(slice(len(ids), len(ids) + len(sentence)))
            ids += [table.index.get(tables.words.plain(word), -1) for word in sentence] + [-1]
            capitals += [0, *map(_capitals, sentence[1:]), 0]
        spare, new_words = self._spare(sentences)
        parts = [spare]
        for size, (starts, nodes) in enumerate(table.find(np.array(ids)), 1):
            counts = np.minimum(table.bounds[nodes + 1] - table.bounds[nodes], _READ)
            entries = table.entries[ranges(table.bounds[nodes], counts)]
            parts.append(from_table(table, entries, starts.repeat(counts), size))
        options = Options(*map(np.concatenate, zip(*parts, strict=True)))

        word_bounds = _bounds(options.lengths)
        features = options.features
        forms = np.hstack([self._forms, _forms(new_words)])[:, options.words]
        characters, upper = (np.diff(_bounds(counts)[word_bounds]) for counts in forms)
        before = _bounds(np.array(capitals))
        added = upper - (before[options.starts + options.sizes] - before[options.starts])
        features[:, column("characters")] = characters
        features[:, column("lost_capitals")] = (-added).clip(0, 2)
        features[:, column("added_capitals")] = added.clip(0, 2)
        scores = features[:, :MODELS] @ weights[:MODELS]
        model_ids = np.hstack([self._model_ids, tables.model_ids(new_words)])
        estimates = scores.copy()
        for model, numbers, weight in zip(tables.models, model_ids, weights[MODELS:], strict=False):
            estimates += weight * score_alone(model.nodes, numbers[options.words], word_bounds)

        width = options.sizes.max() + 1
        spans = options.starts * width + options.sizes
        order = np.lexsort((estimates, -spans))[::-1]
        ranks = np.arange(len(order)) - np.searchsorted(spans[order], spans[order])
        kept = order[ranks < _KEPT]
        words = options.words[ranges(word_bounds[kept], options.lengths[kept])]
        first_states, last_words = zip(*(model.ends for model in tables.models), strict=True)
        chart = Chart(
            np.bincount(spans[kept], minlength=len(ids) * width).cumsum().reshape(-1, width),
            features[kept],
            scores[kept],
            estimates[kept],
            _bounds(options.lengths[kept]),
            words,
            np.ascontiguousarray(model_ids[:, words]),
            tuple(model.nodes for model in tables.models),  # type: ignore[arg-type]
            first_states,
            last_words,
        )
        return chart, rows, [*table.target_vocabulary, *new_words]


def _bounds(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)])


def _forms(words: Sequence[str]) -> np.ndarray:
    """[2, words]: their characters, and their capitals."""
    return np.array([[len(word.strip(JOINER)) for word in words], list(map(_capitals, words))], int)


def _capitals(word: str) -> int:
    """None, one, or two for more."""
    return 0 if word.islower() else min(2, sum(map(str.isupper, word)))
