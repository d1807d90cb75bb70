"""Translating with a model, on several cores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, chain, pairwise
from typing import NamedTuple

import numpy as np

from onmt_admix.smt.chart import Charts
from onmt_admix.smt.language_model import score_alone
from onmt_admix.smt.model import Model
from onmt_admix.smt.ngrams import END, START
from onmt_admix.smt.paths import best_translations
from onmt_admix.smt.search import LONGEST_JUMP
from onmt_admix.smt.words import split_source, split_target

# Future costs take time in the square of the length, so a longer line is translated in pieces.
PIECE_WORDS = 200
_PIECES_PER_TASK = 32


class Candidates(NamedTuple):
    """A line's different translations, the best first."""

    texts: list[str]
    features: np.ndarray  # [texts, features]


class Decoder:
    def __init__(self, model: Model, cores: int):
        self._tables, self._charts, self._cores = model.tables, Charts(model.tables), cores
        self.settings, self.weights = model.settings, np.array(model.weights, float)

    def candidates(self, lines: Sequence[str], wanted: int) -> list[Candidates]:
        words = self._tables.words
        pieces = [list(batched(split_source(line, words.raw), PIECE_WORDS)) for line in lines]
        with ThreadPoolExecutor(self._cores) as pool:
            tasks = batched(chain.from_iterable(pieces), _PIECES_PER_TASK)
            found = chain.from_iterable(pool.map(partial(self._search, wanted), tasks))
            results = []
            for line, parts in zip(lines, pieces, strict=True):
                phrases, features = [list[str]()], np.zeros((1, len(self.weights)))
                for _ in parts:  # only the last piece varies
                    ends, values = next(found)
                    phrases, features = [phrases[0] + end for end in ends], features[0] + values
                results.append(Candidates([words.write(p, line) for p in phrases], features))
        return results

    def fluency(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, language models]: their log-probabilities, whoever made the texts."""
        tables, index = self._tables, self._tables.models[0].index
        sentences = [split_target(text, tables.words.raw) for text in texts]
        for words in filter(None, sentences):
            words[0] = words[0].lower() if words[0].lower() in index else words[0]
        numbers = dict[str, int]()
        ids = [
            numbers.setdefault(w, len(numbers)) for words in sentences for w in (START, *words, END)
        ]
        bounds = np.cumsum([0, *(len(words) + 2 for words in sentences)])
        rows = zip(tables.models, tables.model_ids(numbers)[:, ids], strict=True)
        return np.stack([score_alone(model.nodes, np.array(row), bounds) for model, row in rows], 1)

    def _search(
        self, wanted: int, sentences: list[list[str]]
    ) -> list[tuple[list[list[str]], np.ndarray]]:
        chart, places, vocabulary = self._charts(sentences, self.weights)
        limits = self.settings.beam, min(self.settings.distortion, LONGEST_JUMP), wanted
        found = []
        for rows in places:
            ids, features = best_translations(chart, chart.bounds[rows], self.weights, *limits)
            words = [vocabulary[n] for n in ids.tolist()]
            ends = pairwise([-1, *np.flatnonzero(ids < 0).tolist()])
            found.append(([words[a + 1 : b] for a, b in ends], features))
        return found
