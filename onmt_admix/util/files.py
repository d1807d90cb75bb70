"""Requiring files, writing them so that a kill leaves one whole, and reading them only once."""

import functools
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import StrPath

T = TypeVar("T")


def require_file(path: Any, option: str, advice: str = "") -> None:
    if not path:
        raise UserError(f"{option} is not set.")
    if not os.path.isfile(str(path)):
        raise UserError(f"{option}: there is no file {path}.{advice}")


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


def once_per_version(read: Callable[[str], T]) -> Callable[[StrPath], T]:
    """Remember what `read` makes of a file, until the file changes."""
    cached = functools.cache(lambda path, *version: read(path))

    def lookup(path: StrPath) -> T:
        status = os.stat(path)
        return cached(os.fspath(path), status.st_ino, status.st_size, status.st_mtime_ns)

    return lookup


@once_per_version
def digest(path: str) -> str:
    """A name for the file's content."""
    total = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**22):
            total.update(block)
    return total.hexdigest()
