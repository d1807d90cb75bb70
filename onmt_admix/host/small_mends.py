"""Mends of a few lines each, for every config."""

import random
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from onmt.modules import MultiHeadedAttention
from onmt.transforms.misc import FilterTooLongTransform, PrefixTransform, SuffixTransform
from onmt.utils import misc, optimizers

from onmt_admix.host.patching import wrap

Original = Callable[..., Any]


def _seed_zero_is_a_seed(original: Original, seed: int, is_cuda: bool) -> None:
    original(seed, is_cuda)
    if seed == 0:
        torch.manual_seed(0)
        random.seed(0)
        np.random.seed(0)


def _filter_pairs_only(original: Original, self: Any, example: Any, *args: Any, **kw: Any) -> Any:
    """`filtertoolong` crashes on a sentence that is to be translated."""
    translating = example["tgt"] is None or kw.get("corpus_name") == "infer"
    return example if translating else original(self, example, *args, **kw)


def _tags_in_order(original: Original, opt: Namespace) -> list[list[str]]:
    """They come as sets, so each process, and each rank, would give them other ids."""
    return [sorted(tags) for tags in original(opt)]


def _attention_dropout_follows_mode(original: Original, self: Any, mode: bool = True) -> Any:
    """The fused GPU kernel is given `dropout_p` in validation too."""
    self.dropout_p = self.dropout.p if mode else 0.0
    return original(self, mode)


def _linear_decay(original: Original, opt: Namespace) -> Callable[[int], float] | None:
    """`decay_method: linear`: up to `learning_rate`, then down to zero after the last step."""
    if opt.decay_method != "linear":
        return original(opt)
    warmup, end = max(opt.warmup_steps, 1), opt.train_steps + 1
    return lambda step: max(0.0, min(step / warmup, (end - step) / max(end - warmup, 1)))


def install() -> None:
    wrap(misc, "set_random_seed", _seed_zero_is_a_seed)
    wrap(FilterTooLongTransform, "apply", _filter_pairs_only)
    for transform in (PrefixTransform, SuffixTransform):
        wrap(transform, "get_specials", _tags_in_order)
    wrap(MultiHeadedAttention, "train", _attention_dropout_follows_mode)
    wrap(optimizers, "make_learning_rate_decay_fn", _linear_decay)
