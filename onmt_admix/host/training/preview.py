"""A few pairs of each training corpus, taken through the same transforms and method as in a run."""

from collections.abc import Iterator

import numpy as np

from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Plan
from onmt_admix.host.config.earlier_model import vocabularies
from onmt_admix.host.config.parsing import parse_training
from onmt_admix.host.config.run_setup import check_run
from onmt_admix.host.text.encoding import Encoder, describe_vocabulary
from onmt_admix.host.text.reading import nothing_left
from onmt_admix.methods.base import Method
from onmt_admix.util.errors import UserError


def sample_plans(
    config: str, count: int, seed: int
) -> Iterator[tuple[str, Method, Plan, dict[str, list[str]]]]:
    """Each corpus's name, method and plan, and each side's tokens."""
    opt = parse_training(["-config", config])
    opt.gpu_ranks, opt.world_size = [], 1  # looking needs no GPU
    setup = check_run(opt, writing=False)
    if not setup:
        raise UserError(f"{config}: no transform selects a method, so there is no noise to show.")
    vocabs = vocabularies(setup.opt, setup.checkpoint)
    src, tgt = (describe_vocabulary(side, setup.opt, vocabs) for side in ("src", "tgt"))
    tokens = {side: vocabs[side].ids_to_tokens for side in ("src", "tgt")}
    rng = np.random.default_rng(seed)
    for name, method in setup.methods.items():
        encoder = Encoder(name, setup.opt, vocabs)
        # More lines than are shown, as some may be filtered out.
        encoded = encoder(rng.choice(encoder.size, min(encoder.size, count + 200), False), seed + 1)
        rows = np.arange(min(count, len(encoded.src.lengths)))
        if not len(rows):
            raise nothing_left(name)
        pairs = Pairs(encoded.src.padded(rows, src), encoded.tgt.padded(rows, tgt))
        yield name, method, method.plan(pairs, rng), tokens
