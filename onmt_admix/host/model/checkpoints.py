"""Checkpoint files, for every config: loaded safely, written whole, never over another run's."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from filelock import FileLock
from onmt.models import model_saver

from onmt_admix.host.model.portability import allow_checkpoint_types
from onmt_admix.util.checkpoint_names import path_for, saved_steps
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import replacing
from onmt_admix.util.lines import StrPath

Checkpoint = dict[str, Any]

# The one key that the plugin adds to the host's checkpoint.
STATE_KEY = "onmt_admix"


def load(path: StrPath, map_location: Any = "cpu") -> Checkpoint:
    try:
        checkpoint = torch.load(path, map_location=map_location)
    except FileNotFoundError:
        raise
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise UserError(
            f"{path} is not a whole checkpoint of plain values and tensors "
            f"({type(error).__name__})."
        ) from None
    if not isinstance(checkpoint, dict) or "opt" not in checkpoint:
        raise UserError(f"{path} is not an OpenNMT-py checkpoint.")
    return checkpoint


def save(checkpoint: Checkpoint, path: StrPath) -> None:
    for part in ("model", "generator"):
        for name, weights in (checkpoint.get(part) or {}).items():
            if not weights.isfinite().all():
                raise UserError(
                    f"{path} was not saved: {name} is not finite. "
                    "Lower learning_rate, or raise warmup_steps."
                )
    with replacing(path) as scratch, open(scratch, "wb") as file:
        torch.save(checkpoint, file)


def torch_with(**replaced: Any) -> SimpleNamespace:
    """`torch` as a host module should see it, since they call `torch.save` in mid-function."""
    return SimpleNamespace(**{**vars(torch), "load": load, "save": save, **replaced})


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
    path = Path(f"{save_model}.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}"))
    try:
        with suppress(NotImplementedError):  # on a file system without locks
            lock.acquire(timeout=0)
    except TimeoutError:
        raise UserError(f"save_model: another run is writing {save_model}_step_*.pt.") from None
    try:
        yield
    finally:
        lock.release()


def install() -> None:
    allow_checkpoint_types()
    model_saver.torch = torch_with()
