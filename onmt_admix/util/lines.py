"""What a line of text is, for every reader of users' files.

A line feed ends a line, or a carriage return in a file that has no line feed. Every other kind of
white space is a space.
"""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any
from unicodedata import normalize

import webencodings

from onmt_admix.util.errors import UserError

StrPath = str | PathLike[str]

# What the host or its tokeniser would obey, and the look-alike that a model reads in its place.
_STAND_INS = {
    "<s>": "＜s＞",
    "</s>": "＜/s＞",
    "<blank>": "＜blank＞",
    "｟_mask_before_｠": "｟＿mask_before＿｠",
    "￨": "￤",
}
_CHARACTER_CODE, _STOOD_IN_CODE = (re.compile(f"{sign}(?=[0-9A-Fa-f]{{4}})") for sign in "％﹪")
_TELLTALE = re.compile(f"[％{''.join(token[0] for token in _STAND_INS)}]")


def clean(line: str) -> str:
    """Drop byte-order marks, and turn each run of white space into one space."""
    return " ".join(line.replace("\ufeff", "").split())


def tidy(line: str) -> str:
    """`clean`, with composed accents."""
    return normalize("NFC", clean(line))


def escape(text: str) -> str:
    """Spell control tokens in users' text so that they are words like any other."""
    if not _TELLTALE.search(text):
        return text
    for token, stand_in in _STAND_INS.items():
        text = text.replace(token, stand_in)
    return _CHARACTER_CODE.sub("﹪", text)


def unescape(text: str) -> str:
    for token, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, token)
    return _STOOD_IN_CODE.sub("％", text)


def is_gzip(path: StrPath) -> bool:
    return str(path).lower().endswith(".gz")


@contextmanager
def open_bytes(path: StrPath) -> Iterator[Any]:
    """A file, or what a `.gz` holds."""
    with (gzip.open if is_gzip(path) else open)(path, "rb") as file:
        try:
            yield file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UserError(f"{path}: not a whole gzip file ({error}).") from None


def not_text(path: StrPath, line: int) -> UserError:
    return UserError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.")


# No text holds a NUL, so one test finds bad bytes, and UTF-16 without a byte-order mark too.
codecs.register_error("onmt_admix", lambda error: ("\0", error.end))


def stream_lines(file: Any, name: StrPath) -> Iterator[str]:
    """The lines of a binary file, each as soon as it has come, with its white space as it is."""
    blocks, _ = webencodings.iter_decode(
        iter(lambda: file.read1(2**16), b""), "utf-8", "onmt_admix"
    )
    pending, number, end = list[str](), 1, ""
    for block in blocks:
        end = end or ("\r" if "\n" not in block and "\r" in block.rstrip() else "\n")
        *lines, rest = block.split(end)
        if "\0" in block:
            raise not_text(name, number + block.count(end, 0, block.index("\0")))
        if lines:
            lines[0], pending = "".join(pending) + lines[0], []
        pending.append(rest)
        number += len(lines)
        yield from (line + "\n" for line in lines)
    if last := "".join(pending):
        yield last


def read_raw_lines(path: StrPath) -> Iterator[str]:
    with open_bytes(path) as file:
        yield from stream_lines(file, path)


def read_lines(path: StrPath) -> Iterator[str]:
    """Stream the cleaned lines of a file, blank ones included."""
    return map(clean, read_raw_lines(path))
