"""The host's names for a run's checkpoints."""

import glob
import re
from pathlib import Path


def path_for(save_model: str, step: int) -> Path:
    return Path(f"{save_model}_step_{step}.pt")


def saved_steps(save_model: str) -> list[int]:
    paths = glob.glob(f"{glob.escape(save_model)}_step_*.pt")
    matches = (re.search(r"_step_(\d+)\.pt$", path) for path in paths)
    steps = {int(match[1]) for match in matches if match}
    return sorted(step for step in steps if path_for(save_model, step).exists())


def best_path(save_model: str) -> Path:
    return Path(f"{save_model}_best.pt")


def best_or_last(path: str) -> str:
    """A run that has not validated has no best checkpoint, and its last one stands in."""
    save_model = path.removesuffix("_best.pt")
    if save_model == path or Path(path).exists() or not (steps := saved_steps(save_model)):
        return path
    return str(path_for(save_model, steps[-1]))
