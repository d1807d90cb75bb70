"""Writing the host's checkpoint with the plugin's state, and keeping the newest and the best."""

import copy
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from onmt.inputters.inputter import vocabs_to_dict
from onmt.utils.logging import logger
from torch import Tensor

from onmt_admix.host.model import checkpoints
from onmt_admix.host.portability import Checkpoint, portable_attention
from onmt_admix.host.training.optimiser import portable_state
from onmt_admix.util.checkpoint_names import best_path, path_for, saved_steps


def snapshot(
    opt: Namespace,
    model: Any,
    vocabs: dict[str, Any],
    optimiser: Any,
    average: Sequence[Tensor] | None,
    state: dict[str, Any],
) -> Checkpoint:
    weights = model.state_dict(keep_vars=True)
    if average:
        # As on the host, the file's model is the moving average. Training goes on from the rest.
        state["weights"] = [parameter.detach() for parameter in model.parameters()]
        averaged = dict(zip(model.parameters(), average, strict=True))
        weights = {name: averaged.get(tensor, tensor) for name, tensor in weights.items()}
    weights = {name: tensor.detach() for name, tensor in weights.items()}
    stored = copy.copy(opt)
    portable_attention(stored)
    return {
        "generator": {k: weights.pop(f"generator.{k}") for k in model.generator.state_dict()},
        "model": weights,
        "vocab": vocabs_to_dict(vocabs),
        "opt": stored,
        "optim": portable_state(optimiser),
        checkpoints.STATE_KEY: state,
    }


def save_step(checkpoint: Checkpoint, step: int, spared: int | None) -> None:
    """The step `spared` is kept beside the newest `keep_checkpoint`."""
    opt = checkpoint["opt"]
    logger.info(f"Saving checkpoint {path_for(opt.save_model, step)}")
    checkpoints.save(checkpoint, path_for(opt.save_model, step))
    if opt.keep_checkpoint > 0:
        for old in set(saved_steps(opt.save_model)[: -opt.keep_checkpoint]) - {spared}:
            path_for(opt.save_model, old).unlink()


def save_best(checkpoint: Checkpoint) -> None:
    logger.info(f"Saving checkpoint {best_path(checkpoint['opt'].save_model)}")
    checkpoints.save(checkpoints.released(checkpoint), best_path(checkpoint["opt"].save_model))
