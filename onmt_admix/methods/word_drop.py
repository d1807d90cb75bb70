"""WordDrop (Lample et al. 2018): predict the clean target with some input words dropped."""

from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core import noise
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Mix, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import fraction, option


@dataclass(frozen=True)
class WordDrop(Method):
    prefix = "word_drop"
    gamma: float = option(0.15, fraction, "the probability that a word is dropped")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        src, tgt = (noise.drop(side, self.gamma, rng) for side in (pairs.src, pairs.tgt))
        return Plan(pairs, [Branch(src, tgt, labels=Mix.clean(pairs.tgt))])
