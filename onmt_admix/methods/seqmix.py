"""SeqMix (Guo et al. 2020): train on a soft mix of two pairs, labels included."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from onmt_admix.core.pairs import Pairs, Side
from onmt_admix.core.plan import Branch, Mix, Plan
from onmt_admix.methods.base import Method
from onmt_admix.util.options import option, positive


@dataclass(frozen=True)
class SeqMix(Method):
    prefix = "seqmix"
    beta: float = option(1.0, positive, "β of the Beta weight between the two pairs")

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        partner = rng.permutation(len(pairs))
        share = rng.beta(self.beta, self.beta, (len(pairs), 1))
        # The first pair lends its lengths and masks, so it gets the larger share.
        share = np.maximum(share, 1 - share)

        def mix(side: Side) -> Mix:
            other = Mix.of(side.ids[partner], side.real[partner] & side.real)
            return Mix.blend([Mix.clean(side), other], np.hstack([share, 1 - share]))

        tgt = mix(pairs.tgt)
        return Plan(pairs, [Branch(mix(pairs.src), tgt, labels=tgt)])
