"""A method describes what to train on. It holds no training loop and never sees the model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from numpy.random import Generator

from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Plan
from onmt_admix.util.options import Options


@dataclass(frozen=True)
class Method(Options, ABC):
    @abstractmethod
    def plan(self, pairs: Pairs, rng: Generator) -> Plan: ...
