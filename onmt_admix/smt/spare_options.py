"""What can become of a word besides the phrase table's entries: a copy, or a guess."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Indel

from onmt_admix.smt.features import AFTER, Features, column
from onmt_admix.smt.model import Tables
from onmt_admix.smt.options import Options, from_table
from onmt_admix.smt.words import bare

_NEIGHBOURS, _TRANSLATIONS, _FARTHEST = 4, 3, 0.4
_SHORTEST_PART, _SHORTEST_GUESSED, _LONGEST_GUESSED = 4, 3, 40
_USUAL_ORIENTATIONS = np.log([0.7, 0.1, 0.2] * 2)
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")

Spare = tuple[np.ndarray, list[str]]  # features and target words


class SpareOptions:
    def __init__(self, tables: Tables):
        self._words, table = tables.words, tables.phrases
        self._table, self._target_index = (
            table,
            {w: n for n, w in enumerate(table.target_vocabulary)},
        )
        ids, nodes = next(table.find(np.array([*table.index.values(), -1])))
        translated = table.bounds[nodes + 1] > table.bounds[nodes]
        words = [table.source_vocabulary[n] for n in ids[translated].tolist()]
        # The words that have a translation of their own.
        self._nodes = dict(zip(words, nodes[translated].tolist(), strict=True))
        self._spellings = [word for word in words if _guessable(word)]
        self._of_word = lru_cache(20_000)(self._look_up)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> tuple[Options, list[str]]:
        """A position is left out after each sentence. Also returns the target words that the
        table lacks, which are numbered after its own."""
        starts, features, phrases, place = [], [], [], 0
        for sentence in sentences:
            for n, word in enumerate(sentence):
                for values, phrase in self._of_word(word, n == 0):
                    starts.append(place + n)
                    features.append(values)
                    phrases.append(phrase)
            place += len(sentence) + 1
        known, new = self._target_index, dict[str, int]()
        words = [
            known[word] if word in known else new.setdefault(word, len(known) + len(new))
            for phrase in phrases
            for word in phrase
        ]
        columns = starts, [1] * len(starts), features, list(map(len, phrases)), words
        return Options(*map(np.array, columns)), list(new)

    def _look_up(self, word: str, first: bool) -> list[Spare]:
        plain = self._words.plain(word)
        if first and plain in self._target_index:
            word = plain
        copy = Features(
            phrases=1,
            words=1,
            copied=1,
            copied_known=plain in self._nodes,
            copied_names=word != word.lower() or any(map(str.isdigit, bare(word))),
            copied_characters=len(bare(word)),
        )
        spares = [(np.array([*copy[:AFTER], *_USUAL_ORIENTATIONS], np.float32), [word])]
        if plain in self._nodes or not _guessable(plain) or len(plain) < _SHORTEST_GUESSED:
            return spares
        for parts, distance in self._like(plain):
            for choice in product(*map(self._translations, parts)):
                features = np.sum([features for features, _ in choice], axis=0)
                features[AFTER:] /= len(choice)
                features[[column("guessed"), column("guessed_distance")]] = 1, distance
                spares.append((features, [word for _, words in choice for word in words]))
        return spares

    def _like(self, word: str) -> Iterator[tuple[Sequence[str], float]]:
        """Known words that are spelt alike, and those that it may be a compound of."""
        scorer = Indel.normalized_distance
        for other, distance, _ in process.extract(
            word, self._spellings, scorer=scorer, limit=_NEIGHBOURS, score_cutoff=_FARTHEST
        ):
            yield [other], distance
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            if word[cut:] in self._nodes:
                heads = [word[:end] for end in range(cut, max(cut - 3, 2), -1)]
                head = next((head for head in heads if head in self._nodes), "")
                parts = [head, word[cut:]] if head else [word[cut:]]
                yield parts, (cut - len(head)) / (2 * len(word) - cut + len(head))

    def _translations(self, word: str) -> list[Spare]:
        table, node = self._table, self._nodes[word]
        entries = table.entries[table.bounds[node] : table.bounds[node + 1]][:_TRANSLATIONS]
        features = from_table(table, entries, np.zeros(len(entries)), 1).features
        return list(zip(features, table.targets(entries), strict=True))


def _guessable(word: str) -> bool:
    """A number is not like its neighbours. Many scripts write vowels as marks."""
    return len(word) <= _LONGEST_GUESSED and bool(_LETTERS.fullmatch(word))
