"""Writing the host's checkpoint with the plugin's state, and keeping the newest few."""

import copy
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from onmt.inputters.inputter import vocabs_to_dict
from onmt.utils.logging import logger
from torch import Tensor

from onmt_admix.host.config.resuming import STATE_VERSION
from onmt_admix.host.model import checkpoints
from onmt_admix.host.model.portability import portable_attention
from onmt_admix.host.training.optimiser import portable_state
from onmt_admix.util.checkpoint_names import path_for, saved_steps


def save_checkpoint(
    opt: Namespace,
    model: Any,
    vocabs: dict[str, Any],
    optimiser: Any,
    average: Sequence[Tensor] | None,
    state: dict[str, Any],
) -> None:
    if opt.keep_checkpoint == 0:
        return
    weights = model.state_dict(keep_vars=True)
    if average:
        # As on the host, the file's model is the moving average. Training goes on from the rest.
        state["weights"] = [parameter.detach() for parameter in model.parameters()]
        averaged = dict(zip(model.parameters(), average, strict=True))
        weights = {name: averaged.get(tensor, tensor) for name, tensor in weights.items()}
    weights = {name: tensor.detach() for name, tensor in weights.items()}
    stored = copy.copy(opt)
    portable_attention(stored)
    checkpoint = {
        "generator": {k: weights.pop(f"generator.{k}") for k in model.generator.state_dict()},
        "model": weights,
        "vocab": vocabs_to_dict(vocabs),
        "opt": stored,
        "optim": portable_state(optimiser),
        checkpoints.STATE_KEY: {"version": STATE_VERSION, **state},
    }
    path = path_for(opt.save_model, optimiser.training_step - 1)
    logger.info(f"Saving checkpoint {path}")
    checkpoints.save(checkpoint, path)
    if opt.keep_checkpoint > 0:
        for step in saved_steps(opt.save_model)[: -opt.keep_checkpoint]:
            path_for(opt.save_model, step).unlink()
