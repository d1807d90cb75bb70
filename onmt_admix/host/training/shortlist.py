"""The target language's part of a shared vocabulary. Searching only that part is faster."""

from argparse import Namespace
from typing import Any

from onmt_admix.host.model.checkpoints import shortlist_of
from onmt_admix.host.portability import Checkpoint
from onmt_admix.host.training.loader import Loader

_MOST_PAIRS = 150_000  # more would delay the first step by many seconds


def shortlist(
    opt: Namespace, loader: Loader, vocabs: dict[str, Any], start: Checkpoint | None
) -> list[str] | None:
    """The pieces of all targets that the model is, or was, trained on. None if that is unknown."""
    earlier = shortlist_of(start, opt.train_from or opt.admix_parent) if start else []
    if earlier is None or not opt.share_vocab or opt.admix_bidirectional_steps:
        return None
    if (ids := loader.target_ids(_MOST_PAIRS)) is None:
        return None
    tokens = vocabs["tgt"].ids_to_tokens
    return sorted({*earlier, *(tokens[n] for n in ids)})
