"""The ways to translate each span of some sentences, as the arrays that the search reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onmt_admix.core.arrays import ranges
from onmt_admix.smt.features import MODELS, column
from onmt_admix.smt.forms import compare, forms_of, source_forms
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
    marks: np.ndarray  # [options, 2]: the sentence's marks before its start, and before its end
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
        self._forms = forms_of(tables.phrases.target_vocabulary)

    def __call__(
        self, sentences: Sequence[Sequence[str]], weights: np.ndarray
    ) -> tuple[Chart, list[slice], list[str]]:
        """The chart, each sentence's rows of its `bounds`, and the words that its ids stand for."""
        tables, table = self._tables, self._tables.phrases
        ids, rows = list[int](), []
        for sentence in sentences:
            rows.append(slice(len(ids), len(ids) + len(sentence)))
            ids += [table.index.get(tables.words.plain(word), -1) for word in sentence] + [-1]
        spare, new_words = self._spare(sentences)
        parts = [spare]
        for size, (starts, nodes) in enumerate(table.find(np.array(ids)), 1):
            counts = np.minimum(table.bounds[nodes + 1] - table.bounds[nodes], _READ)
            entries = table.entries[ranges(table.bounds[nodes], counts)]
            parts.append(from_table(table, entries, starts.repeat(counts), size))
        options = Options(*map(np.concatenate, zip(*parts, strict=True)))

        word_bounds = _bounds(options.lengths)
        features = options.features
        source = source_forms(sentences)
        target = np.concatenate([self._forms, forms_of(new_words)])[options.words]
        for name, values in compare(options, source, target, tables.words.stretch).items():
            features[:, column(name)] = values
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
        starts, marks = options.starts[kept], _bounds(source["mark"])
        earlier = np.concatenate([np.full(r.stop + 1 - r.start, marks[r.start]) for r in rows])
        chart = Chart(
            np.bincount(spans[kept], minlength=len(ids) * width).cumsum().reshape(-1, width),
            features[kept],
            scores[kept],
            estimates[kept],
            marks[np.stack([starts, starts + options.sizes[kept]], 1)] - earlier[starts, None],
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
