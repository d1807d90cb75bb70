"""Gaussian noise on every embedding (Cheng et al. 2018; the AdMix paper's equation 1)."""

from dataclasses import dataclass, replace

from numpy.random import Generator

from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import non_negative, option


@dataclass(frozen=True)
class GaussianNoise(Method):
    prefix = "gaussian_noise"
    sigma: float = option(0.01, non_negative, "σ of the noise, before embeddings are scaled")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        clean = Branch.clean(pairs)
        src, tgt = (replace(mix, sigma=self.sigma) for mix in (clean.src, clean.tgt))
        return Plan(pairs, [Branch(src, tgt, clean.labels)])
