"""A batch of clean sentence pairs, as token ids."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Side:
    """One language of a batch. A target holds its start and end tokens."""

    ids: np.ndarray  # [batch, time, fields]: the word, then its features; padded
    length: np.ndarray  # [batch]
    noisable: np.ndarray  # [batch, time]: false for control tokens, tags and padding
    words: np.ndarray  # the ids that noise may put in

    @property
    def real(self) -> np.ndarray:
        """[batch, time]: false for padding."""
        return np.arange(self.ids.shape[1]) < self.length[:, None]


@dataclass(frozen=True)
class Pairs:
    src: Side
    tgt: Side

    def __len__(self) -> int:
        return len(self.src.length)
