"""Token Cutoff (Shen et al. 2020): train on a clean and a cut pair, tied by JS."""

from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core import noise
from onmt_admix.core.divergences import JS
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import fraction, non_negative, option


@dataclass(frozen=True)
class Cutoff(Method):
    prefix = "cutoff"
    p: float = option(0.05, fraction, "the probability that a token's embedding is zeroed")
    alpha: float = option(5.0, non_negative, "the weight of the Jensen-Shannon divergence")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        clean = Branch.clean(pairs)
        src, tgt = (noise.drop(side, self.p, rng) for side in (pairs.src, pairs.tgt))
        return Plan(pairs, [clean, Branch(src, tgt, clean.labels)], JS, self.alpha)
