"""Telling which text is written without spaces between its words."""

from collections.abc import Iterable

import regex

HAN = regex.compile(r"\p{Han}")
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
SOUTHEAST_ASIAN = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
LETTER = regex.compile(r"\p{L}")


def unspaced_script(lines: Iterable[str]) -> str | None:
    """The script, "chinese", "japanese" or "other", or None for one that puts spaces."""
    text = "".join(lines)
    han, kana, other, letters = (
        len(pattern.findall(text)) for pattern in (HAN, KANA, SOUTHEAST_ASIAN, LETTER)
    )
    # Well under a half, as one Latin name in a Chinese sentence has many letters.
    if han + kana > 0.2 * letters:
        return "japanese" if kana > 0.1 * han else "chinese"
    return "other" if other > 0.2 * letters else None
