"""The host's optimiser, fused where torch can, and always set up from the current options."""

from argparse import Namespace
from typing import Any

import torch
from onmt.utils.optimizers import MultipleOptimizer, Optimizer

from onmt_admix.host.config.resuming import resumes
from onmt_admix.host.portability import Checkpoint
from onmt_admix.step.muon import Muon


def build_optimiser(
    model: Any, opt: Namespace, checkpoint: Checkpoint | None, dtype: torch.dtype
) -> Optimizer:
    # Clipping and loss scaling are done on the flat gradients, before the optimiser's turn.
    plain = Namespace(**{**vars(opt), "model_dtype": "fp32", "max_grad_norm": 0})
    plain.optim = "adam" if opt.optim == "muon" else opt.optim
    optimiser = Optimizer.from_opt(model, plain)
    group = optimiser._optimizer.param_groups[0]
    # torch has a fused CPU kernel since 2.4.
    if plain.optim == "adam" and (model.generator.weight.is_cuda or torch.__version__ >= "2.4"):
        group["fused"] = True
    if opt.optim == "muon":
        layers = (m for m in model.modules() if isinstance(m, torch.nn.Linear))
        matrices = dict.fromkeys(
            m.weight for m in layers if m is not model.generator and m.weight.requires_grad
        )
        group["params"] = [parameter for parameter in group["params"] if parameter not in matrices]
        muon = Muon(list(matrices), dtype if dtype == torch.bfloat16 else torch.float32)
        optimiser._optimizer = MultipleOptimizer([optimiser._optimizer, muon])
    if checkpoint and resumes(opt, checkpoint):
        state = dict(checkpoint["optim"])
        saved = state.pop("optimizer")
        if opt.reset_optim != "states":
            state["optimizer"] = optimiser._optimizer.state_dict()
            for new, old in zip(_parts(state["optimizer"]), _parts(saved), strict=True):
                new["state"] = old["state"]
        optimiser.load_state_dict(state)
    return optimiser


def portable_state(optimiser: Optimizer) -> dict[str, Any]:
    """Without the choice of kernel, which an older torch or another device may not have."""
    state = optimiser.state_dict()
    for part in _parts(state["optimizer"]):
        for group in part["param_groups"]:
            if "fused" in group:
                group["fused"] = None
    return state


def _parts(state: Any) -> list[dict[str, Any]]:
    return state if isinstance(state, list) else [state]
