"""The target language's part of a shared vocabulary. Searching only that part is faster."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import numpy as np

from onmt_admix.host.model.checkpoints import SHORTLIST, STATE_KEY
from onmt_admix.host.portability import Checkpoint
from onmt_admix.host.text.encoding import Encoder

_MOST_PAIRS = 150_000  # more would delay the first step by many seconds


def shortlist(
    opt: Namespace, corpora: Iterable[str], vocabs: dict[str, Any], start: Checkpoint | None
) -> list[str] | None:
    """The pieces of all targets that the model is, or was, trained on. None if that is unknown."""
    earlier = start.get(STATE_KEY, {}).get(SHORTLIST) if start else []
    if earlier is None or not opt.share_vocab or opt.admix_bidirectional_steps:
        return None
    encoders = [Encoder(name, opt, vocabs) for name in corpora]
    if sum(e.size for e in encoders) > _MOST_PAIRS or not all(e.repeats for e in encoders):
        return None
    ids = np.concatenate([e(np.arange(e.size), 1).tgt.ids for e in encoders])
    tokens = vocabs["tgt"].ids_to_tokens
    return sorted({*earlier, *(tokens[n] for n in np.unique(ids))})
