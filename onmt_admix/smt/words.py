"""From a line of text to the words of the model's files, and back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyonmttok
import regex

from onmt_admix.data.subwords import JOINER, RAW, without_marks
from onmt_admix.smt.ngrams import END, START
from onmt_admix.util.lines import clean

# Moses's entities keep |||, <s>, </s> and <unk> from being read as mark-up. An ampersand is
# escaped only where it starts one of them, so that the &apos; of tokenised text stays as it is.
_ENTITIES = {"|": "&#124;", "<": "&lt;", "&": "&amp;"}
_CHARACTERS = {entity: character for character, entity in _ENTITIES.items()}
_ESCAPED = re.compile("|".join(_CHARACTERS))
_TO_ESCAPE = re.compile(rf"[|<]|(?={_ESCAPED.pattern})&")
# A Han character never carries a joiner, so that it is one word wherever it stands.
_JOINT = f"(?:{JOINER} | {JOINER})"
_AFTER_HAN = regex.compile(rf"(?<=\p{{Han}}){_JOINT}")
_BEFORE_HAN = regex.compile(rf"{_JOINT}(?=\p{{Han}})")
_BETWEEN_HAN = regex.compile(rf"(?<=\p{{Han}})(?:{_JOINT}| )(?=\p{{Han}})")
# With no subwords to part them, a Han character and a Latin name after it would be one word.
_TOKENIZER = pyonmttok.Tokenizer(**RAW, segment_alphabet_change=True)
_FIRST_LETTER = regex.compile(r"(?<=^[^\p{L}\p{N}&]*)\p{Ll}")


def split_target(line: str, raw: bool) -> list[str]:
    """Raw text is split as for the neural models of `prepare own`, but not into subwords."""
    if raw:
        line = _BETWEEN_HAN.sub(" ", _tokenize(line))
        line = _AFTER_HAN.sub(f" {JOINER}", _BEFORE_HAN.sub(f"{JOINER} ", line))
    return _escape(line)


def split_source(line: str, raw: bool) -> list[str]:
    """A word is found however its accents are encoded."""
    line = unicodedata.normalize("NFC", line)
    if raw:
        # A name amid Han characters may be copied, and must not stick to the words around it.
        line = _AFTER_HAN.sub(" ", _BEFORE_HAN.sub(" ", _tokenize(line)))
    return _escape(line)


@dataclass(frozen=True)
class Words:
    """What a model has learnt about its text, besides translations."""

    raw: bool  # the text is not tokenised
    folded: bool  # the source is looked up in lower case
    capitals: Sequence[str] = ()  # the kinds of `opening` after which a translation has a capital
    frequent: Sequence[str] = ()  # target words that are a class of their own
    alphabet: str = ""  # of the sources, in their own case
    stretch: float = 1.0  # the targets' characters for each of the sources'

    def plain(self, word: str) -> str:
        """A source word as the phrase table spells it."""
        return word.lower() if self.folded else word

    def word_class(self, word: str) -> str:
        if word in self._frequent:
            return word
        return f"{opening(word)}:{word[-2:] if word.isalpha() else ''}"

    def write(self, words: Iterable[str], source: str) -> str:
        """The text of a translation of `source`."""
        text = join(words, self.raw)
        if opening(source) in self.capitals:
            return _FIRST_LETTER.sub(lambda match: match[0].title(), text, count=1)
        return text

    @cached_property
    def _frequent(self) -> set[str]:
        return {START, END, *self.frequent}


def opening(text: str) -> str:
    """The case of the first letter or digit."""
    first = next(filter(str.isalnum, text), "")
    return "upper" if first.isupper() else "lower" if first.islower() else "none"


def usual_capitals(pairs: Iterable[Sequence[str]]) -> list[str]:
    seen = Counter((opening(source), opening(target)) for source, target in pairs)
    return [k for k in ("upper", "lower", "none") if seen[k, "upper"] > seen[k, "lower"]]


def truecased(sentences: Sequence[list[str]]) -> list[list[str]]:
    """A sentence's first word loses its capital, unless it mostly has one elsewhere too."""
    firsts = [next((n for n, w in enumerate(s) if opening(w) != "none"), 0) for s in sentences]
    inside = Counter(w for s, first in zip(sentences, firsts, strict=True) for w in s[first + 1 :])
    result = []
    for sentence, first in zip(sentences, firsts, strict=True):
        result.append(list(sentence))
        for word in sentence[first : first + 1]:
            if word[1:] == word[1:].lower() and inside[word.lower()] >= inside[word]:
                result[-1][first] = word.lower()
    return result


def join(words: Iterable[str], raw: bool) -> str:
    text = _unescape(" ".join(words))
    return _BETWEEN_HAN.sub("", clean(_TOKENIZER.detokenize(text.split()))) if raw else text


def bare(word: str) -> str:
    """As a reader will see it."""
    return _unescape(word).strip(JOINER)


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: _CHARACTERS[match[0]], text)


def _tokenize(line: str) -> str:
    return " ".join(_TOKENIZER(without_marks(line)))


def _escape(text: str) -> list[str]:
    return _TO_ESCAPE.sub(lambda match: _ENTITIES[match[0]], text).split()
