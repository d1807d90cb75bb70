"""Telling when a model copies its source too much, and which pieces to hold back.

On text unlike its corpus, a model that has learnt to copy names is unsure of every translation
but sure of the copy, so the beam search finds the copy (Ott et al. 2018).
"""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from onmt_admix.host.text.encoding import Encoder

_PAIRS = 20_000  # the most of a corpus that are counted
_STRENGTH = 2
_TOLERATED = 0.15  # as a share of the words, over the references' own


def copies_too_much(
    sources: Sequence[str], texts: Sequence[str], references: Sequence[str]
) -> bool:
    def share(lines: Sequence[str]) -> float:
        known = (set(source.split()) for source in sources)
        copied = [word in x for line, x in zip(lines, known, strict=True) for word in line.split()]
        return sum(copied) / max(1, len(copied))

    return share(texts) > share(references) + _TOLERATED


def bias_against_copying(opt: Namespace, vocabs: dict[str, Any]) -> torch.Tensor:
    """For a shared vocabulary: below zero for pieces that are commoner in the sources."""
    counts = np.ones((2, len(vocabs["tgt"])))
    for name in opt.data.keys() - {"valid"}:
        encoder = Encoder(name, opt, vocabs)
        pairs = encoder(np.arange(0, encoder.size, 1 + encoder.size // _PAIRS), 1)
        for row, side in zip(counts, (pairs.src, pairs.tgt), strict=True):
            row += np.bincount(side.ids[:, 0], minlength=len(row))
    return torch.tensor(_STRENGTH * np.log(counts[1] / counts.mean(0)).clip(max=0)).float()
