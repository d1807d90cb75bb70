"""What a method asks of a training step: branches, their labels, and a divergence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onmt_admix.core.divergences import Divergence
from onmt_admix.core.pairs import Pairs, Side


@dataclass(frozen=True)
class Mix:
    """A weighted sum of tokens at each position, as a model's input or as its labels."""

    ids: np.ndarray  # [batch, time, views, fields]
    weights: np.ndarray  # [batch, time, views]; zero on padding
    sigma: float = 0.0  # of Gaussian noise on the embeddings

    @classmethod
    def of(cls, ids: np.ndarray, present: np.ndarray) -> "Mix":
        """One view, from ids [batch, time, fields] and a mask [batch, time]."""
        return cls(ids[:, :, None], present[:, :, None].astype(np.float32))

    @classmethod
    def clean(cls, side: Side) -> "Mix":
        return cls.of(side.ids, side.real)

    @classmethod
    def blend(cls, mixes: Sequence["Mix"], shares: np.ndarray) -> "Mix":
        """The sum of `mixes`, weighted per sentence by shares [batch, len(mixes)]."""
        weights = [mix.weights * shares[:, i, None, None] for i, mix in enumerate(mixes)]
        ids = np.concatenate([mix.ids for mix in mixes], axis=2)
        return cls(ids, np.concatenate(weights, axis=2, dtype=np.float32))


@dataclass(frozen=True)
class Branch:
    """One pass through the model. The decoder reads `tgt[:-1]` and is scored on `labels[1:]`."""

    src: Mix
    tgt: Mix
    labels: Mix | None = None

    @classmethod
    def clean(cls, pairs: Pairs) -> "Branch":
        tgt = Mix.clean(pairs.tgt)
        return cls(Mix.clean(pairs.src), tgt, labels=tgt)


@dataclass(frozen=True)
class Plan:
    """loss = Σ cross-entropy(labelled branches) + weight · divergence(first, second).

    Every branch has the lengths and masks of `pairs`. The first is labelled, and it is the one
    whose cross-entropy and accuracy are reported.
    """

    pairs: Pairs
    branches: Sequence[Branch]
    divergence: Divergence | None = None
    weight: float = 0.0
