"""Word tokenisation as the published recipes do it: Moses, and jieba for Chinese."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import rjieba
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from onmt_admix.data.languages import Langs
from onmt_admix.data.readers.aligned import Row
from onmt_admix.util.lines import clean

FINAL_PERIOD = re.compile(r"(?<=\S)\.$")


class Moses4(MosesTokenizer):
    """sacremoses follows Moses 3. Since then a line's last period is split off even in "U.S."."""

    def handles_nonbreaking_prefixes(self, text: str) -> str:
        return FINAL_PERIOD.sub(" .", super().handles_nonbreaking_prefixes(text))


@cache
def _tokenizer(lang: str, moses4: bool) -> MosesTokenizer:
    return (Moses4 if moses4 else MosesTokenizer)(lang)


@cache
def _normalizer(lang: str) -> MosesPunctNormalizer:
    return MosesPunctNormalizer(lang, perl_parity=True)


@dataclass(frozen=True)
class Words:
    """One recipe's way from a raw line to words with spaces between them."""

    lowercase: bool = False
    # Multi30k's authors lower-cased first, normalised punctuation, and ran Moses 3.
    multi30k: bool = False

    def split(self, line: str, lang: str) -> str:
        if lang == "zh":
            line = clean(" ".join(rjieba.cut(line)))
        else:
            if self.multi30k:
                # One of the Perl script's rules needs a character after a closing quote.
                line = _normalizer(lang).normalize(line.lower() + "\n")
            line = _tokenizer(lang, not self.multi30k).tokenize(line, return_str=True)
        return line.lower() if self.lowercase else line

    def split_rows(self, langs: Langs, rows: Sequence[Row]) -> list[Row]:
        return [
            tuple(self.split(line, langs[min(column, 1)]) for column, line in enumerate(row))
            for row in rows
        ]
