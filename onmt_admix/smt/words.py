"""From a line of text to the words of the model's files, and back."""

import re
from collections.abc import Iterable

import pyonmttok
import regex

from onmt_admix.core.text import clean
from onmt_admix.corpora.subwords import JOINER, RAW, without_marks

# Moses's entities keep |||, <s>, </s> and <unk> from being read as mark-up. An ampersand is
# escaped only where it starts one of them, so that the &apos; of tokenised text stays as it is.
_ENTITIES = {"|": "&#124;", "<": "&lt;", "&": "&amp;"}
_CHARACTERS = {entity: character for character, entity in _ENTITIES.items()}
_ESCAPED = re.compile("|".join(_CHARACTERS))
_TO_ESCAPE = re.compile(rf"[|<]|(?={_ESCAPED.pattern})&")
_JOINER_AT_HAN = regex.compile(rf"{JOINER}(?= ?\p{{Han}})|(?<=\p{{Han}} ?){JOINER}")
# With no subwords to part them, a Han character and a Latin name after it would be one word.
_TOKENIZER = pyonmttok.Tokenizer(**RAW, segment_alphabet_change=True)


def split_target(line: str, raw: bool) -> list[str]:
    """Raw text is split as for the neural models of `prepare own`, but not into subwords."""
    return _escape(_tokenize(line) if raw else line)


def split_source(line: str, raw: bool) -> list[str]:
    """An unknown Han character is copied, and its joiner would glue it to a translated word."""
    return _escape(_JOINER_AT_HAN.sub("", _tokenize(line)) if raw else line)


def join(words: Iterable[str], raw: bool) -> str:
    text = _ESCAPED.sub(lambda match: _CHARACTERS[match[0]], " ".join(words))
    return clean(_TOKENIZER.detokenize(text.split())) if raw else text


def _tokenize(line: str) -> str:
    return " ".join(_TOKENIZER(without_marks(line)))


def _escape(text: str) -> list[str]:
    return _TO_ESCAPE.sub(lambda match: _ENTITIES[match[0]], text).split()
