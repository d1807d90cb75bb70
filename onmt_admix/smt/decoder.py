"""Translating with a model, in this process or on several cores."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import lru_cache, partial
from itertools import chain

import kenlm

from onmt_admix.smt.features import Features
from onmt_admix.smt.model import LANGUAGE_MODEL, TABLE, Model
from onmt_admix.smt.options import Options
from onmt_admix.smt.paths import Words, best_translations
from onmt_admix.smt.phrase_table import PhraseTable
from onmt_admix.smt.search import Search
from onmt_admix.smt.words import join, split_source
from onmt_admix.util.files import once_per_version
from onmt_admix.util.workers import chunked, map_ahead

# Future costs take time in the square of the length, so a longer line is translated in pieces.
PIECE_WORDS = 200
LINES_PER_TASK = 20


class Decoder:
    def __init__(self, model: Model):
        self._settings, self._weights = model.settings, model.weights
        self._lm = _language_model(model.folder / LANGUAGE_MODEL)
        table = PhraseTable(model.folder / TABLE)
        self._options = Options(table, self._lm, model.weights, model.settings.phrase_length)

    def best(self, sentence: Sequence[str], wanted: int) -> dict[Words, Features]:
        if not sentence:
            return {(): Features()}
        chart, settings = self._options.chart(sentence), self._settings
        search = Search(chart, self._lm, self._weights, settings.beam, settings.distortion)
        return best_translations(search.run(), wanted)

    def translate(self, line: str) -> str:
        pieces = chunked(split_source(line, self._settings.raw), PIECE_WORDS)
        words = [word for piece in pieces for best in self.best(piece, 1) for word in best]
        return join(words, self._settings.raw)


@lru_cache(1)
def decoder_for(model: Model) -> Decoder:
    """Workers that are forked after the first call share its language model."""
    return Decoder(model)


def translate(model: Model, lines: Iterable[str], pool: Executor) -> Iterator[str]:
    decoder_for(model)
    tasks = chunked(lines, LINES_PER_TASK)
    return chain.from_iterable(map_ahead(pool, partial(_translate_task, model), tasks))


def _translate_task(model: Model, lines: list[str]) -> list[str]:
    return list(map(decoder_for(model).translate, lines))


@once_per_version
def _language_model(path: str) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(path, config)
