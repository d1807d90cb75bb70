"""AdMix (Jin, Qiu, Xiao and Jia 2022), Algorithm 1."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from onmt_admix.core import noise
from onmt_admix.core.divergences import JS
from onmt_admix.core.pairs import Pairs, Side
from onmt_admix.core.plan import Branch, Mix, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import boolean, fraction, non_negative, one_of, option, positive

OPERATIONS = {"admix_replace": noise.replace, "admix_swap": noise.swap, "admix_drop": noise.drop}


@dataclass(frozen=True)
class AdMix(Method):
    prefix = "admix"
    operations: tuple[str, ...] = tuple(OPERATIONS)
    gamma: float = option(0.1, fraction, "γ: the share of words that each noisy view changes")
    alpha: float = option(1.0, positive, "α of the Dirichlet weights between the noisy views")
    beta: float = option(1.0, positive, "β of the Beta weight between noisy and clean")
    lambda_: float = option(10.0, non_negative, "λ: the weight of the Jensen-Shannon divergence")
    sides: str = option("both", one_of("both", "src", "tgt"), "both, src or tgt: what is mixed")
    residual: bool = option(True, boolean, "mix the clean sentence back in; false sets m = 1")
    mixed_ce: bool = option(False, boolean, "add the mixed branch's cross-entropy to the loss")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        n, k = len(pairs), len(self.operations)
        w = rng.dirichlet([self.alpha] * k, n)
        m = rng.beta(self.beta, self.beta, (n, 1)) if self.residual else np.ones((n, 1))

        def admix(side: Side) -> Mix:
            noisy = [OPERATIONS[name](side, self.gamma, rng) for name in self.operations]
            return Mix.blend([Mix.clean(side), *noisy], np.hstack([1 - m, m * w]))

        clean = Branch.clean(pairs)
        mixed = Branch(
            src=clean.src if self.sides == "tgt" else admix(pairs.src),
            tgt=clean.tgt if self.sides == "src" else admix(pairs.tgt),
            labels=clean.labels if self.mixed_ce else None,
        )
        return Plan(pairs, [clean, mixed], JS, self.lambda_)
