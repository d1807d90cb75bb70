"""A plan's tokens as flat arrays: one row per token and branch, and filler rows of no weight."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from onmt_admix.core.plan import Mix


class Tokens:
    """Where the tokens of some sentences lie in a batch. Each branch ends in `filler` rows."""

    def __init__(self, sentences: np.ndarray, lengths: np.ndarray, filler: int = 0):
        row, position = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
        self._real = len(row)
        self._sentence = _padded(sentences[row], filler)
        self._position = _padded(position, filler)

    def inputs(self, mixes: Sequence[Mix], filler: int = 0) -> list[np.ndarray]:
        """The arguments of `embed`, for one mix per branch and `filler` more rows after them."""
        tokens = len(self._position)
        ids, weights = zip(*(self._read(mix, 0) for mix in mixes), strict=True)
        views = _padded(np.repeat([mix.weights.shape[2] for mix in mixes], tokens), filler)
        sigmas = np.array([mix.sigma for mix in mixes], np.float32)
        return [
            np.concatenate(ids, axis=None),
            np.concatenate(weights, axis=None),
            views.cumsum() - views,
            _padded(np.tile(self._position, len(mixes)), filler),
            _padded(np.repeat(sigmas, tokens), filler) if sigmas.any() else sigmas[:0],
        ]

    def labels(self, mixes: Sequence[Mix]) -> list[np.ndarray]:
        """Ids and weights [mixes, tokens, views] of what follows each token."""
        return [np.stack(part) for part in zip(*(self._read(m, 1) for m in mixes), strict=True)]

    def _read(self, mix: Mix, ahead: int) -> tuple[np.ndarray, np.ndarray]:
        _, time, views = mix.weights.shape
        at = self._sentence * time + self._position + ahead
        weights = mix.weights.reshape(-1, views).take(at, axis=0)
        weights[self._real :] = 0
        return mix.ids[..., 0].reshape(-1, views).take(at, axis=0), weights


def _padded(array: np.ndarray, zeros: int) -> np.ndarray:
    return np.concatenate([array, np.zeros(zeros, array.dtype)])


def embed(table: nn.Embedding, sinusoids: Tensor | None, inputs: Sequence[Tensor]) -> Tensor:
    """[rows, size]: each row's weighted sum of embeddings, with its noise and its position."""
    ids, weights, offsets, positions, sigmas = inputs
    x = nn.functional.embedding_bag(
        ids, table.weight, offsets, mode="sum", per_sample_weights=weights
    )
    if len(sigmas):
        x = x.addcmul(torch.randn_like(x), sigmas[:, None])
    return x if sinusoids is None else sinusoids[positions].add(x, alpha=x.size(1) ** 0.5)
