"""Random access to the lines of a text file, for four bytes per line (eight past 4 GB)."""

import os

import numpy as np
from numpy.typing import ArrayLike

from onmt_admix.util.errors import UserError
from onmt_admix.util.files import once_per_version
from onmt_admix.util.lines import clean, not_text

_BLOCK = 2**22


class LineIndex:
    """Building it reads the file once, and refuses one that is not UTF-8 text."""

    def __init__(self, path: str):
        self.path = path
        size = os.path.getsize(path)
        dtype = np.uint32 if size < 2**32 else np.int64
        starts, offset, lines = [np.zeros(1, dtype)], 0, 0
        with open(path, "rb") as file:
            while block := file.read(_BLOCK) + file.readline():
                self._check(block, lines)
                ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
                starts.append((ends + offset + 1).astype(dtype))
                offset, lines = offset + len(block), lines + len(ends)
        self._starts = np.concatenate(starts)
        if self._starts[-1] != size:
            self._starts = np.append(self._starts, dtype(size))

    def _check(self, block: bytes, lines_before: int) -> None:
        bad = block.find(b"\0")
        try:
            block[: None if bad < 0 else bad].decode()
        except UnicodeDecodeError as error:
            bad = error.start
        if bad >= 0:
            raise not_text(self.path, lines_before + 1 + block.count(b"\n", 0, bad))
        if not lines_before and b"\n" not in block and b"\r" in block.rstrip():
            raise UserError(
                f"{self.path}: lines end in a lone CR. Save the file with LF or CRLF line ends."
            )

    def sizes(self) -> np.ndarray:
        """Of the lines, in bytes."""
        return np.diff(self._starts)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def read(self, lines: ArrayLike) -> list[str]:
        """The cleaned text of the given lines, counted from 0."""
        texts, rows = [], np.asarray(lines, np.int64)
        starts, ends = self._starts[rows].tolist(), self._starts[rows + 1].tolist()
        with open(self.path, "rb", buffering=0) as file:
            for start, end in zip(starts, ends, strict=True):
                file.seek(start)
                texts.append(clean(file.read(end - start).decode()))
        return texts


# The checks and the loader share one reading of each file.
line_index = once_per_version(LineIndex)


def parallel_length(*files: LineIndex) -> int:
    """The number of lines that the files share. Only blank lines at the end may be extra."""
    shortest = min(files, key=len)
    for file in files:
        if any(file.read([line])[0] for line in range(len(shortest), len(file))):
            raise UserError(
                f"{file.path} has {len(file)} lines, but {shortest.path} has {len(shortest)}. "
                "Parallel files need one line each per pair."
            )
    return len(shortest)
