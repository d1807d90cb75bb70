"""Documents, through any translator: lines are cut into sentences, and joined again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from unicodedata import normalize

import regex
from sentencex import get_sentence_boundaries

from onmt_admix.translate.protected import Item, Protector
from onmt_admix.translate.sentences import Sentence
from onmt_admix.translate.translator import Translator, best

# A line's layout: its ends, tabs and line breaks with the space around them, and a list's bullet.
_LAYOUT = regex.compile(
    r"((?:^|[\t\n\r\v\f\x85\u2028\u2029])[\s\ufeff]*(?:(?:[-*+•>]|#+|\d{1,3}[.)](?= \P{Ll})) +)?)"
)
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}.")
_CLAUSE_END = regex.compile(r"(?r)[,;:，、；] ?")
_UNSPACED_END = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。！？]$")
_LONGEST = 600  # characters. A model has seen no longer sentence, and would cut it short
_BLOCK = 4000  # lines

Part = str | Sentence


class Documents:
    def __init__(self, translator: Translator):
        self._translator, self._protect = translator, Protector(translator.alphabet)
        self.langs = translator.langs
        self._language = self.langs[0].replace("_", "-").split("-")[0] if self.langs else "en"

    def translate(self, texts: Iterable[str]) -> list[str]:
        """One translation for each text, with its lines and their indentation."""
        if isinstance(texts, str):
            raise TypeError("translate takes a list of strings. For one text, give [text].")
        return [text for block in batched(texts, _BLOCK) for text in self._translate(block)]

    def _translate(self, texts: Sequence[str]) -> list[str]:
        documents = [list(self._cut(normalize("NFC", text))) for text in texts]
        waiting = [part for parts in documents for part in parts if isinstance(part, Sentence)]
        while waiting:
            sources = [sentence.sources() for sentence in waiting]
            distinct = list(dict.fromkeys(source for group in sources for source in group))
            outputs = dict(zip(distinct, best(self._translator, distinct), strict=True))
            done = (
                s.accept(*map(outputs.__getitem__, x))
                for s, x in zip(waiting, sources, strict=True)
            )
            waiting = [s for s, accepted in zip(waiting, done, strict=True) if not accepted]
        return list(map(_join, documents))

    def _cut(self, text: str) -> Iterator[Part]:
        """Sentences, and between them what stays as it is."""
        for number, cell in enumerate(_LAYOUT.split(text)):
            if number % 2 or not cell:
                yield cell
                continue
            left, items = self._protect(cell)
            done = first = 0
            for start, end in self._sentences(left):
                last = first
                while last < len(items) and items[last].start < end:
                    last += 1
                inner = [item for item in items[first:last] if item.end > start]
                moved = [replace(i, start=i.start - start, end=i.end - start) for i in inner]
                sentence = left[start:end]
                if sum(map(str.isalpha, sentence)) > 2 * sum(i.kind == "name" for i in inner):
                    yield _restored(left, items[first : last - len(inner)], done, start)
                    yield Sentence(sentence, moved, self._translator)
                    done, first = end, last
            yield _restored(left, items[first:], done, len(left))

    def _sentences(self, text: str) -> Iterator[tuple[int, int]]:
        """Their spans, without the space around them."""
        ends = [len(text)]
        if _SENTENCE_END.search(text):
            ends[:0] = [x["end_index"] for x in get_sentence_boundaries(self._language, text)]
        start = 0
        for end in ends:
            while start < end:
                cut = end if end - start <= _LONGEST else _pause(text, start)
                if stripped := text[start:cut].strip():
                    first = text.index(stripped[0], start)
                    yield first, first + len(stripped)
                start = cut


def _pause(text: str, start: int) -> int:
    """Where to cut a sentence that is too long: after a clause, or else a word."""
    low, high = start + _LONGEST // 4, start + _LONGEST // 2
    clause = _CLAUSE_END.search(text, low, high)
    return clause.end() if clause and " " in clause[0] else text.rfind(" ", low, high) + 1 or high


def _restored(left: str, items: Sequence[Item], start: int, end: int) -> str:
    parts = []
    for item in items:
        parts += [left[start : item.start], item.text]
        start = item.end
    return "".join([*parts, left[start:end]])


def _join(parts: Sequence[Part]) -> str:
    """Sentences are parted as the target language does it."""
    texts = [
        normalize("NFC", part.result) if isinstance(part, Sentence) else part for part in parts
    ]
    for n in range(2, len(parts)):
        both = isinstance(parts[n], Sentence) and isinstance(parts[n - 2], Sentence)
        if both and texts[n - 1] in ("", " "):
            texts[n - 1] = "" if _UNSPACED_END.search(texts[n - 2]) else " "
    return "".join(texts)
