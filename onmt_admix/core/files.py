"""Files that a kill leaves whole, old or new, and names for their content."""

import functools
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from onmt_admix.core.text import StrPath


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.partial")
    try:
        yield scratch
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with replacing(path) as scratch, open(scratch, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)


def digest(path: StrPath) -> str:
    """A name for the file's content."""
    status = os.stat(path)
    return _digest(os.path.abspath(path), status.st_size, status.st_mtime_ns)


@functools.cache
def _digest(path: str, *version: int) -> str:
    total = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**22):
            total.update(block)
    return total.hexdigest()
