"""The host's optimiser, fused where torch can, and always set up from the current options."""

from argparse import Namespace
from typing import Any

import torch
from onmt.utils.optimizers import Optimizer

from onmt_admix.host.config.resuming import continues
from onmt_admix.host.model.checkpoints import Checkpoint


def build_optimiser(model: Any, opt: Namespace, checkpoint: Checkpoint | None) -> Optimizer:
    # Clipping and loss scaling are done on the flat gradients, before the optimiser's turn.
    plain = Namespace(**{**vars(opt), "model_dtype": "fp32", "max_grad_norm": 0})
    optimiser = Optimizer.from_opt(model, plain)
    if opt.optim == "adam":
        device = next(model.parameters()).device
        # torch has a fused CPU kernel since 2.4.
        if device.type == "cuda" or torch.__version__ >= "2.4":
            optimiser._optimizer.param_groups[0]["fused"] = True
    if checkpoint and continues(opt, checkpoint):
        state = dict(checkpoint["optim"])
        moments = state.pop("optimizer")
        if opt.reset_optim != "states":
            groups = optimiser._optimizer.state_dict()["param_groups"]
            state["optimizer"] = {"state": moments["state"], "param_groups": groups}
        optimiser.load_state_dict(state)
    return optimiser


def portable_state(optimiser: Optimizer) -> dict[str, Any]:
    """Without the choice of kernel, which an older torch or another device may not have."""
    state = optimiser.state_dict()
    for group in state["optimizer"]["param_groups"]:
        if "fused" in group:
            group["fused"] = None
    return state
