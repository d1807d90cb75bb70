"""From a line of text to the words of the model's files, and back."""

import re
import unicodedata
from collections.abc import Iterable

import pyonmttok
import regex

from onmt_admix.data.subwords import JOINER, RAW, without_marks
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


def join(words: Iterable[str], raw: bool) -> str:
    text = _ESCAPED.sub(lambda match: _CHARACTERS[match[0]], " ".join(words))
    return _BETWEEN_HAN.sub("", clean(_TOKENIZER.detokenize(text.split()))) if raw else text


def _tokenize(line: str) -> str:
    return " ".join(_TOKENIZER(without_marks(line)))


def _escape(text: str) -> list[str]:
    return _TO_ESCAPE.sub(lambda match: _ENTITIES[match[0]], text).split()
