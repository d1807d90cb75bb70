"""Mends to the host's seeding, attention, schedule and saver, which both trainers use."""

import random
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

Original = Callable[..., Any]


def seed_zero_is_a_seed(original: Original, seed: int, is_cuda: bool) -> None:
    original(seed, is_cuda)
    if seed == 0:
        torch.manual_seed(0)
        random.seed(0)
        np.random.seed(0)


def save_text_model(original: Original, model_opt: Namespace, opt: Namespace, *others: Any) -> Any:
    """With `train_from`, the options that are saved are the old checkpoint's."""
    if hasattr(opt, "_text"):
        model_opt._text = opt._text
    return original(model_opt, opt, *others)


def attention_dropout_follows_mode(original: Original, self: Any, mode: bool = True) -> Any:
    """The fused GPU kernel is given `dropout_p` in validation too."""
    self.dropout_p = self.dropout.p if mode else 0.0
    return original(self, mode)


def linear_decay(original: Original, opt: Namespace) -> Callable[[int], float] | None:
    """`decay_method: linear`: up to `learning_rate`, then down to zero after the last step."""
    if opt.decay_method != "linear":
        return original(opt)
    warmup, end = max(opt.warmup_steps, 1), opt.train_steps + 1
    return lambda step: max(0.0, min(step / warmup, (end - step) / max(end - warmup, 1)))
