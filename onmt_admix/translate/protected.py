"""Finding the parts of a text that must arrive unchanged, and that a model must not see."""

import unicodedata
from collections.abc import Set
from dataclasses import dataclass
from functools import cache

import regex

_PATTERNS = {
    "tag": r"</?[A-Za-z0-9][\w:.-]{0,40}(?:\s[^<>]{0,500})?/?>|<!--.{0,500}?-->|&#?\w{2,10};",
    "emoji": r"(?=\p{Extended_Pictographic}|\p{Regional_Indicator}|[#*0-9]\ufe0f?\u20e3)\X",
    "name": "|".join(
        [
            r"(?:\b[a-zA-Z]{2,10}://|\b(?:www\.|mailto:))(?:[^\s<>\"()]|\([^\s<>\"()]*\))+(?<![.,;:!?'’”»\]。])",
            r"(?<![\w.+-])[\w.+-]{0,64}@[\w-]+(?:\.[\w-]+)*",
            r"(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,6}/[^\s<>\"]*(?<![.,;:!?)])|(?:com|org|net|edu|gov|io|info)\b(?:\.[a-z]{2}\b)?)",
            r"\{\{[^{}]{0,200}\}\}|\{%[^{}]{0,200}%\}|[$%]?\{[^{}\s]{0,200}\}|\$[A-Za-z_]\w*|｟[^｟｠]*｠|`[^`]{1,200}`",
            r"%(?:\(\w+\)|\d+\$)?[-#0+]*\d*(?:\.\d+)?(?:ll?|[zh])?[sdifuxXeEgGcpr@](?![a-z])|%\d+|%%|％[0-9A-F]{4}",
        ]
    ),
    "number": r"[0-9]+(?:[.,:/-][0-9]+)*",
}
_ITEM = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_WORD = regex.compile(r"\p{Han}|(?:[^\P{L}\p{Han}]|[\p{M}\p{Nd}\u200c\u200d])+|\X")
# A line without any of these has no item, which saves the long search.
_SIGNS = frozenset("<&@{$%％`｟/0123456789")
_PLAIN = dict(zip("‘’‚‹›“”„«»–—−‐‑", "'''''\"\"\"\"\"-----", strict=True))


@dataclass(frozen=True)
class Item:
    text: str
    start: int  # in the text that is left
    end: int
    kind: str  # "number" stays in that text, "name" is a short word there, and "mark" is gone


class Protector:
    def __init__(self, alphabet: Set[str]):
        self._alphabet = {*alphabet, " "}
        self._safe = {c for c in self._alphabet - _SIGNS if not _ITEM.match(c)}
        self._known = cache(self._spell)

    def __call__(self, text: str) -> tuple[str, list[Item]]:
        """The text in the model's characters, and what was taken out of it."""
        if self._safe.issuperset(text) and "." not in text[:-1]:
            return text, []
        left, items, place = "", list[Item](), 0
        for kind, part in self._parts(text):
            shown = {"name": "Xy", "mark": ""}.get(kind, part)
            if kind:
                items.append(Item(part, place, place + len(shown), kind))
            left, place = left + shown, place + len(shown)
        return left, items

    def _parts(self, text: str) -> list[tuple[str, str]]:
        parts, done = [], 0
        for match in _ITEM.finditer(text):
            kind = match.lastgroup or ""
            parts += self._unknown(text[done : match.start()])
            parts.append(("mark" if kind in ("tag", "emoji") else kind, match[0]))
            done = match.end()
        return parts + self._unknown(text[done:])

    def _unknown(self, text: str) -> list[tuple[str, str]]:
        if self._alphabet.issuperset(text):
            return [("", text)]
        parts: list[tuple[str, str]] = []
        for word in _WORD.findall(text):
            spelt = list(map(self._known, word))
            if None not in spelt:
                parts.append(("", "".join(filter(None, spelt))))
            elif not word[0].isalnum():
                parts.append(("mark", word))
            else:
                # Foreign words in a row are one name.
                gap = 2 if parts[-1:] == [("", " ")] else 1
                if len(parts) >= gap and parts[-gap][0] == "name":
                    word = "".join(part for _, part in parts[-gap:]) + word
                    del parts[-gap:]
                parts.append(("name", word))
        return parts

    def _spell(self, character: str) -> str | None:
        """A character as the model knows it, if it does in some case."""
        if character.isspace():
            return " "
        if character.lower() in self._alphabet:
            return character
        others = _PLAIN.get(character), unicodedata.normalize("NFD", character)
        ways = character, *others, "..." if character == "…" else None
        return next((way for way in ways if way and self._alphabet.issuperset(way)), None)
