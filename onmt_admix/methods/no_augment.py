"""The baseline: plain training on the plugin's trainer."""

from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Plan
from onmt_admix.methods.base import Method


@dataclass(frozen=True)
class NoAugment(Method):
    prefix = "no_augment"

    def plan(self, pairs: Pairs, rng: Generator) -> Plan:
        return Plan(pairs, [Branch.clean(pairs)])
