"""R-Drop (Liang et al. 2021): two passes that differ in dropout alone should agree."""

from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core.divergences import SYMMETRIC_KL
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import non_negative, option


@dataclass(frozen=True)
class RDrop(Method):
    prefix = "rdrop"
    alpha: float = option(5.0, non_negative, "the weight of the symmetric KL divergence")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        return Plan(pairs, [Branch.clean(pairs)] * 2, SYMMETRIC_KL, self.alpha)
