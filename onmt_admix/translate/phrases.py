"""A phrase-based model as a translator."""

from collections.abc import Sequence

from onmt_admix.smt.decoder import Decoder
from onmt_admix.smt.model import Model


class PhraseTranslator:
    def __init__(self, model: Model, cores: int):
        self.decoder, self.langs = Decoder(model, cores), model.facts.get("langs", [])
        words = model.tables.words
        self.alphabet = set(words.alphabet or "".join(model.tables.phrases.source_vocabulary))

    def split(self, word: str) -> list[str]:
        return [word]

    def translate(self, sentences: Sequence[str], n_best: int = 1) -> list[list[str]]:
        return [found.texts for found in self.decoder.candidates(sentences, n_best)]
