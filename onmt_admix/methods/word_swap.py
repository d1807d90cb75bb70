"""Swap (Artetxe et al. 2017): train on the pair with some words exchanged."""

from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core import noise
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import fraction, option


@dataclass(frozen=True)
class WordSwap(Method):
    prefix = "word_swap"
    gamma: float = option(0.15, fraction, "the share of words that move")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        src, tgt = (noise.swap(side, self.gamma, rng) for side in (pairs.src, pairs.tgt))
        # With the clean labels, the decoder would be shown some of its answers.
        return Plan(pairs, [Branch(src, tgt, labels=tgt)])
