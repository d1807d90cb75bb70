"""The two transforms that make new pairs. Either combines with any method."""

from dataclasses import dataclass

from onmt_admix.util.options import Options, fraction, option, positive_count, share

MOST_ALIGNED_PAIRS = 300_000


@dataclass(frozen=True)
class Splice(Options):
    prefix = "admix_splice"
    rate: float = option(0.75, fraction, "the share of pairs in which phrases are exchanged")
    until: float = option(0.8, fraction, "the share of train_steps after which none are")


@dataclass(frozen=True)
class Teach(Options):
    prefix = "admix_teach"
    share: float = option(0.5, share, "the share of all training pairs that are the teacher's")
    pairs: int = option(60_000, positive_count, "how many sentences the teacher translates")
    monolingual: str = option("", str, "target-language text for the teacher's language model")
    model: str = option("", str, "a phrase-based model's folder, in place of training one")
