"""What a line of text is, for every reader of users' files.

Only a line feed ends a line. Every other kind of white space is a space.
"""

import gzip
import zlib
from collections.abc import Iterator
from os import PathLike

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


def clean(line: str) -> str:
    """Drop byte-order marks, and turn each run of white space into one space."""
    return " ".join(line.replace("\ufeff", "").split())


def escape(text: str) -> str:
    """Spell control tokens in users' text so that they are words like any other."""
    for token, stand_in in _STAND_INS.items():
        text = text.replace(token, stand_in)
    return text


def unescape(text: str) -> str:
    for token, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, token)
    return text


def decode(raw: bytes, path: StrPath, number: int) -> str:
    """The text of line `number`, counted from 1."""
    try:
        line = raw.decode("utf-8")
    except UnicodeDecodeError:
        line = None
    # UTF-16 without a byte-order mark is valid UTF-8 that is full of NULs.
    if line is None or "\0" in line:
        raise UserError(f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8.")
    if number == 1 and "\n" not in line and "\r" in line.rstrip():
        raise UserError(f"{path}: lines end in a lone CR. Save the file with LF or CRLF line ends.")
    return line


def read_raw_lines(path: StrPath) -> Iterator[str]:
    """Stream the lines of a text file, or of a `.gz`, with their white space as it is."""
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rb") as file:
        try:
            for number, raw in enumerate(file, 1):
                yield decode(raw, path, number)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UserError(f"{path}: not a whole gzip file ({error}).") from None


def read_lines(path: StrPath) -> Iterator[str]:
    """Stream the cleaned lines of a file, blank ones included."""
    return map(clean, read_raw_lines(path))
