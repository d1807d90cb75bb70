"""Requiring files, writing them so that a kill leaves one whole, and reading them only once."""

import functools
import gzip
import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import StrPath, is_gzip


def require_file(path: Any, option: str, advice: str = "") -> None:
    if not path:
        raise UserError(f"{option} is not set.")
    if not os.path.isfile(str(path)):
        raise UserError(f"{option}: there is no file {path}.{advice}")


def refuse_as_output(output: StrPath, inputs: Iterable[StrPath]) -> None:
    if os.path.isdir(output):
        raise UserError(f"--output {output} is a folder. Name a file.")
    for path in inputs if os.path.isfile(output) else ():
        if os.path.isdir(path) and Path(path).resolve() in Path(output).resolve().parents:
            raise UserError(f"--output would overwrite a file of {path}. Choose another file.")
        if os.path.isfile(path) and os.path.samefile(path, output):
            raise UserError(f"--output would overwrite {path}. Choose another file.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device has nothing to lose
        yield Path(path)
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        scratch.touch(target.stat().st_mode if target.exists() else 0o666)
        yield scratch
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)):  # a full disk names no file
            error.filename = os.fspath(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: StrPath) -> Iterator[TextIO]:
    """A text file that appears whole or not at all. A name that ends in `.gz` is gzipped."""
    with replacing(path) as scratch, open(scratch, "wb") as file:
        packed = gzip.GzipFile("", "wb", fileobj=file, mtime=0) if is_gzip(path) else file
        with io.TextIOWrapper(packed, encoding="utf-8", newline="\n") as text:
            yield text


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with writing(path) as file:
        file.writelines(line + "\n" for line in lines)


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file `path`, or refuse at once. A lock ends with its process."""
    from filelock import FileLock  # slow to import, and translating needs none

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        with suppress(NotImplementedError):  # on a file system without locks
            lock.acquire(timeout=0)
    except TimeoutError:
        raise UserError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def once_per_version[T](read: Callable[[str], T]) -> Callable[[StrPath], T]:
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
