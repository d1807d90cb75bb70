"""SwitchOut (Wang et al. 2018): train on the pair with a few words replaced."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from onmt_admix.core import noise
from onmt_admix.core.pairs import Pairs, Side
from onmt_admix.core.plan import Branch, Mix, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import option, positive


@dataclass(frozen=True)
class SwitchOut(Method):
    prefix = "switch_out"
    tau: float = option(1.0, positive, "τ: n words are replaced with probability ∝ exp(−τn)")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        src, tgt = (self._switch(side, rng) for side in (pairs.src, pairs.tgt))
        return Plan(pairs, [Branch(src, tgt, labels=tgt)])

    def _switch(self, side: Side, rng: Generator) -> Mix:
        length = side.noisable.sum(1, keepdims=True)
        # A geometric draw modulo l + 1 has P(n) ∝ exp(−τn) on 0..l.
        n = (rng.geometric(-np.expm1(-self.tau), length.shape) - 1) % (length + 1)
        chosen = side.noisable & (rng.random(side.noisable.shape) * length < n)
        return noise.replace_at(side, chosen, rng)
