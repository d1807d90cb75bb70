"""Finding where the two sides of a corpus have slipped against each other.

A sentence and its translation are alike in length. Where lengths agree with those a few lines on,
and not with the line's own, the lines do not belong together.
"""

import numpy as np

from onmt_admix.util.errors import UserError

_FARTHEST = 30  # lines
_LEAST_LINES, _LEAST_SHARE = 30, 0.04  # a shorter stretch is noise that a model gets over
_LEAST_AGREEMENT, _MOST_OWN, _LEAST_SIGMAS = 0.45, 0.25, 6
_MOST_BLOCKS = 2000


def refuse_slip(sources: np.ndarray, targets: np.ndarray, lines: np.ndarray, where: str) -> None:
    """From the pairs' lengths, and the line of each."""
    if slip := find_slip(sources, targets):
        start, offset = slip
        raise UserError(
            f"{where}: near line {lines[start]} the two sides slip against each other. From "
            f"there, a source's translation stands {abs(offset)} line(s) "
            f"{'later' if offset > 0 else 'earlier'}. Find the missing or extra line, and mend it."
        )


def find_slip(sources: np.ndarray, targets: np.ndarray) -> tuple[int, int] | None:
    """The index at which the first long slip starts, and how far the target is ahead there."""
    least = max(_LEAST_LINES, _LEAST_SHARE * len(sources))
    if len(sources) <= least:
        return None
    x, y = _changes(sources), _changes(targets)
    size = -(-len(x) // _MOST_BLOCKS)
    starts = np.arange(0, len(x), size)
    own, found = np.add.reduceat(x * y, starts), []
    for offset in (
        *range(-min(_FARTHEST, len(x) // 4), 0),
        *range(1, min(_FARTHEST, len(x) // 4) + 1),
    ):
        shifted = np.roll(y, -offset)
        # The stretch in which this offset gains most, less a toll that chance does not pay.
        gains = np.cumsum([0, *(np.add.reduceat(x * shifted, starts) - own - 0.3 * size)])
        last = int((gains - np.minimum.accumulate(gains)).argmax())
        part = slice(int(gains[: last + 1].argmin()) * size, last * size)
        if (count := len(x[part])) >= least:
            near, same = (_correlation(x[part], other[part]) for other in (shifted, y))
            sure = np.arctanh(min(near, 0.999)) * (count / 1.5) ** 0.5 > _LEAST_SIGMAS
            if sure and near > _LEAST_AGREEMENT and same < _MOST_OWN:
                found.append((count, part.start, offset))
    longest = max(found, default=(0,))[0]
    return min(((start, offset) for n, start, offset in found if n > longest / 3), default=None)


def _changes(lengths: np.ndarray) -> np.ndarray:
    """Each length against its neighbours', so that a text sorted by length shows nothing."""
    logs = np.log(lengths.astype(np.float32) + 10)
    changes = logs - np.convolve(np.pad(logs, 5, "reflect"), np.ones(11, np.float32) / 11, "valid")
    return (changes / (changes.std() + 1e-3)).clip(-3, 3)


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y) + 1e-3))
