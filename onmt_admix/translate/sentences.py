"""One sentence's way through a model that may lose, repeat or garble what it should copy.

An item goes in as itself if it is a number, and else as a number that stands in for it. One that
does not come out is tried as a stand-in, and at last left out and put back by its position.
"""

from collections.abc import Iterator, Sequence
from itertools import count

import regex
from rapidfuzz.fuzz import ratio

from onmt_admix.translate.protected import Item
from onmt_admix.translate.translator import Translator

_WORD = regex.compile(r"\p{Han}|[\w\0]+(?:['’-]\w+)*")
_NUMBER = regex.compile(r"[0-9]+(?:[.,:/-][0-9]+)*")
_DIGITS = frozenset("0123456789")
_SLOT = "\0"  # where an item has been found


class Sentence:
    def __init__(self, text: str, items: Sequence[Item], translator: Translator):
        self._text, self._items, self._translator = text, items, translator
        self._shown: dict[Item, str] = {}  # the items that the model is given, and as what
        for item in items:
            if item.kind == "number" and translator.alphabet >= set(item.text):
                self._shown[item] = item.text
            elif item.kind != "mark":
                self._stand_in(item)
        letters = self._between(0, len(text), {})
        self._shouted = letters.isupper() and _is_shouted(letters, translator)
        marks = [item for item in items if item.kind == "mark"]
        self._enclosing = marks if [m.text[:2] == "</" for m in marks] == [False, True] else []
        self.result = ""

    def sources(self) -> list[str]:
        """What to translate next: the sentence, and any part that a pair of tags encloses."""
        spans = [
            (0, len(self._text)),
            *[(m.start, self._enclosing[1].start) for m in self._enclosing[:1]],
        ]
        texts = [" ".join(self._between(*span, self._shown).split()) for span in spans]
        texts = [_quieter(text, self._translator) if self._shouted else text for text in texts]
        unseen = {ord(c): c.lower() for c in set(texts[0]) - self._translator.alphabet}
        return [text.translate(unseen) for text in texts]

    def accept(self, output: str, enclosed: str = "") -> bool:
        """Sets `result`, or returns False to be translated again."""
        output = output.upper() if self._shouted else output
        if not self._items:
            self.result = output
            return True
        spans: dict[Item, tuple[int, int]] = {}
        for item, shown in sorted(self._shown.items(), key=lambda pair: -len(pair[1])):
            if match := regex.search(rf"(?<![0-9]){regex.escape(shown)}(?![0-9])", output):
                spans[item] = match.span()
                output = output[: match.start()] + _SLOT * len(shown) + output[match.end() :]
        strays = list(_NUMBER.finditer(output))
        missing = [item for item in self._shown if item not in spans]
        # A number that the source lacks is what became of one that it has.
        spans.update(zip(missing, (stray.span() for stray in strays), strict=False))
        if lost := missing[len(strays) :]:
            for item in lost:
                if self._shown.pop(item) == item.text:
                    self._stand_in(item)
            return False
        edits = [(*span, item.text) for item, span in spans.items()]
        if self._shown:
            edits += [(stray.start(), stray.end(), "") for stray in strays[len(missing) :]]
        edits += self._placed([i for i in self._items if i not in spans], output, enclosed)
        parts, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            before = output[done:start]
            parts += [before if text else before.rstrip(), text]
            done = max(done, end)
        self.result = "".join([*parts, output[done:]]).strip()
        return True

    def _stand_in(self, item: Item) -> None:
        if self._translator.alphabet >= _DIGITS and len(self._shown) < 50:
            taken = self._text + " ".join(self._shown.values())
            numbers = (str(13 + 7 * n) for n in count(2))
            self._shown[item] = next(number for number in numbers if number not in taken)

    def _between(self, start: int, end: int, shown: dict[Item, str]) -> str:
        parts = []
        for item in self._items:
            if start <= item.start and item.end <= end and item.kind != "mark":
                parts += [self._text[start : item.start], shown.get(item, "")]
                start = item.end
        return "".join([*parts, self._text[start:end]])

    def _placed(
        self, items: Sequence[Item], output: str, enclosed: str
    ) -> Iterator[tuple[int, int, str]]:
        """Each goes as far into the translation's words as it stood in the source's."""
        words = [match.span() for match in _WORD.finditer(output)] or [(0, len(output))]
        anchors = dict(zip(self._enclosing, _locate(enclosed, output, words), strict=False))
        source, least = [match.end() for match in _WORD.finditer(self._text)], 0
        for item in items:
            before, after = self._text[item.start - 1 : item.start], self._text[item.end :][:1]
            share = sum(end <= item.start for end in source) / max(
                1, len(source) - (item.kind != "mark")
            )
            passed = anchors.get(item, min(round(share * len(words)), len(words)))
            leads = not before.strip() and after.isalnum()  # as an opening tag does
            if passed < len(words) and (leads or not passed):
                place, text = words[passed][0], item.text + " " * (item.kind != "mark" or not leads)
            elif leads and item.kind == "mark":
                place, text = words[-1][0], item.text
            else:
                place, text = (
                    words[passed - 1][1],
                    " " * (item.kind != "mark" or before == " ") + item.text,
                )
            least = max(least, place)
            yield least, least, text


def _locate(part: str, text: str, words: Sequence[tuple[int, int]]) -> Sequence[int]:
    """How many words come before the stretch that is most like `part`, and before its end."""
    size = len(_WORD.findall(part))
    stretches = [
        (a, b) for a in range(len(words)) for b in range(a + 1, min(a + size, len(words)) + 1)
    ]
    fits = [ratio(part.lower(), text[words[a][0] : words[b - 1][1]].lower()) for a, b in stretches]
    return stretches[fits.index(max(fits))] if fits and max(fits) > 50 else ()


def _is_shouted(text: str, translator: Translator) -> bool:
    """Some scripts, such as Cherokee, are written in what Unicode calls capitals."""
    capitals = [character for character in text if character.isupper()]
    quiet = sum(character.lower() in translator.alphabet for character in capitals)
    return quiet > max(1, sum(map(str.isalpha, text)) / 2)


def _quieter(text: str, translator: Translator) -> str:
    """Each word in the case in which the model knows it best."""

    def respell(match: regex.Match[str]) -> str:
        ways = [match[0].lower(), match[0].capitalize()][:: 1 if match.start() else -1]
        known = [way for way in ways if translator.alphabet >= set(way)] or ways
        return min(known, key=lambda way: len(translator.split(way)))

    return regex.sub(r"[\p{L}\p{M}]+", respell, text)
