"""Telling how a text is written: its script, and what parts its words."""

from collections.abc import Iterable, Sequence

import regex

HAN = regex.compile(r"\p{Han}")
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# The first class is Thai, Lao, Khmer, Burmese and the Tai scripts.
UNSPACED = regex.compile(r"[\p{Line_Break=SA}\p{Tibetan}\p{Javanese}\p{Balinese}\p{Yi}]")
LETTER = regex.compile(r"\p{L}")
# Punctuation between two letters, such as the Ethiopic ፡, but not a hyphen or an apostrophe.
SEPARATOR = regex.compile(r"(?<=[\p{L}\p{M}])[^\P{Po}\x00-\xff](?=\p{L})")
_MAIN_SCRIPT = {"Hans": "Han", "Hant": "Han", "Jpan": "Hiragana", "Kore": "Hangul"}
# In segmented text, in characters.
_LONGEST_MEAN_WORD = {"chinese": 3, "japanese": 4, "marked": 9, "other": 9}


def unspaced_script(lines: Iterable[str]) -> str | None:
    """One of "chinese", "japanese", "marked" if a sign parts the words, and "other", or None."""
    text = " ".join(lines)
    han, kana, other, letters, signs = (
        len(pattern.findall(text)) for pattern in (HAN, KANA, UNSPACED, LETTER, SEPARATOR)
    )
    # Well under a half, as one Latin name in a Chinese sentence has many letters.
    if han + kana > 0.2 * letters:
        return "japanese" if kana > 0.1 * han else "chinese"
    if other > 0.2 * letters:
        return "other"
    if signs > 0.03 * letters:
        return "marked"
    return "other" if letters > 25 * (text.count(" ") + 1) else None


def is_written_in(text: str, script: str | None) -> bool:
    """Whether a good part of the letters are of this ISO 15924 script."""
    script = _MAIN_SCRIPT.get(script or "", script)
    try:
        return len(regex.findall(rf"\p{{sc={script}}}", text)) > 0.4 * len(LETTER.findall(text))
    except regex.error:  # a script that Unicode lacks
        return False


def looks_tokenized(lines: Sequence[str]) -> bool:
    """Whether punctuation is set off from the words, as far as there is any."""
    text = " ".join(lines[:5000]) + " "
    attached, apart = (len(regex.findall(rf"{x}[.,;:?!] ", text)) for x in (r"\S", " "))
    return 3 * attached <= apart and not is_unsegmented(lines)


def is_unsegmented(lines: Sequence[str]) -> bool:
    script, words = unspaced_script(lines[:2000]), " ".join(lines[:2000]).split()
    return bool(script and sum(map(len, words)) > _LONGEST_MEAN_WORD[script] * len(words))
