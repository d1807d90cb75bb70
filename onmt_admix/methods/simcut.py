"""SimCut (Gao et al. 2022): a cut pair should predict what the clean pair does."""

from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core import noise
from onmt_admix.core.divergences import KL
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import fraction, non_negative, option


@dataclass(frozen=True)
class SimCut(Method):
    prefix = "simcut"
    p: float = option(0.05, fraction, "the probability that a token's embedding is zeroed")
    alpha: float = option(3.0, non_negative, "the weight of KL(clean‖cut)")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        src, tgt = (noise.drop(side, self.p, rng) for side in (pairs.src, pairs.tgt))
        return Plan(pairs, [Branch.clean(pairs), Branch(src, tgt)], KL, self.alpha)
