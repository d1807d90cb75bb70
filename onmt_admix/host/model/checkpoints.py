"""Checkpoint files, for every config: loaded safely, written whole, never over another run's."""

import copy
import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from onmt_admix.host.portability import Checkpoint, load
from onmt_admix.util.checkpoint_names import path_for, saved_steps
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import locked, replacing
from onmt_admix.util.lines import StrPath

# The one key that the plugin adds to the host's checkpoint.
STATE_KEY, STATE_VERSION = "onmt_admix", 2
SHORTLIST = "shortlist"
# Its entries that describe the model, and not the state of its training.
_LASTING = ("text", "facts", SHORTLIST)


def state_of(checkpoint: Checkpoint, path: StrPath) -> dict[str, Any]:
    state = checkpoint.get(STATE_KEY, {})
    if state.get("version", 1) > STATE_VERSION:
        raise UserError(f"{path} comes from a newer onmt-admix. Upgrade to use it.")
    return state


def shortlist_of(checkpoint: Checkpoint, path: StrPath) -> list[str] | None:
    return state_of(checkpoint, path).get(SHORTLIST)


def save(checkpoint: Checkpoint, path: StrPath) -> None:
    """A run's options hold its text model as `_text`, which goes under our key."""
    for part in ("model", "generator"):
        for name, weights in (checkpoint.get(part) or {}).items():
            if not weights.isfinite().all():
                raise UserError(
                    f"{path} was not saved: {name} is not finite. "
                    "Lower learning_rate, or raise warmup_steps."
                )
    if hasattr(checkpoint["opt"], "_text"):
        opt = copy.copy(checkpoint["opt"])
        ours = {"version": STATE_VERSION, "text": asdict(vars(opt).pop("_text"))}
        checkpoint = {
            **checkpoint,
            "opt": opt,
            STATE_KEY: {**checkpoint.get(STATE_KEY, {}), **ours},
        }
    with replacing(path) as scratch, open(scratch, "wb") as file:
        try:
            torch.save(checkpoint, file)
        except RuntimeError as error:  # torch's own report of a write that failed
            raise error.__context__ or error from None


def released(checkpoint: Checkpoint) -> Checkpoint:
    """Without what only training needs."""
    state = {key: v for key, v in checkpoint.get(STATE_KEY, {}).items() if key in _LASTING}
    return {**checkpoint, "optim": None, STATE_KEY: {"version": STATE_VERSION, **state}}


def safe_torch(original: ModuleType) -> SimpleNamespace:
    """`torch` as a host module should see it, since they call `torch.save` in mid-function."""
    return SimpleNamespace(**{**vars(original), "load": load, "save": save})


def releasing_torch(original: ModuleType) -> SimpleNamespace:
    ours = safe_torch(original)
    ours.save = lambda checkpoint, path: save(released(checkpoint), path)
    return ours


def refuse_overwriting(save_model: str, train_from: str, first_step: int) -> None:
    """Only the run that wrote the files under `save_model` may add to them, from the last one."""
    steps = saved_steps(save_model)
    if not steps:
        return
    last = path_for(save_model, steps[-1])
    if not (train_from and last.samefile(train_from) and first_step > steps[-1]):
        raise UserError(
            f"{last} exists, and this run would overwrite or mix with it. To go on with that "
            f"run, use -train_from {last} without reset_optim; else choose another save_model."
        )


@contextmanager
def claimed(save_model: str) -> Iterator[None]:
    """Two runs that start together would both find no checkpoint, and overwrite each other's."""
    lock = Path(f"{save_model}.lock")
    refusal = f"save_model: another run is writing {save_model}_step_*.pt."
    with locked(lock.with_name(f".{lock.name}"), refusal):
        for torn in lock.parent.glob(f".{glob.escape(lock.stem)}_step_*.partial"):  # from a kill
            torn.unlink()
        yield
