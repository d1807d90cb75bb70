"""Reading a prepared folder: its configs wherever it now lies, and its sets."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from onmt_admix.data.prepared.manifest import Manifest, Split
from onmt_admix.util.lines import StrPath, read_lines, tidy
from onmt_admix.util.yaml_files import read_mapping

Config = dict[str, Any]

STEP_OPTIONS = ("warmup_steps", "valid_steps", "save_checkpoint_steps", "admix_bidirectional_steps")


def read_config(path: StrPath) -> Config:
    """Any config. One in a prepared folder that was moved or copied names that folder's files."""
    config, folder = read_mapping(path), Path(path).resolve().parent
    if not (manifest := Manifest.beside(folder / "config")):
        return config
    origin = manifest.folder or _from_format_1(config, folder)

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(moved, value))
        if origin and isinstance(value, str) and value.startswith(f"{origin}/"):
            return folder.as_posix() + value.removeprefix(origin)
        return value

    return moved(config)


def _from_format_1(config: Config, folder: Path) -> str:
    """Its place shows in `train.yaml`, and its `translate.yaml` named the planned last step."""
    training = read_mapping(folder / "train.yaml") if (folder / "train.yaml").exists() else {}
    model = training.get("save_model")
    if config.get("model") == f"{model}_step_{training.get('train_steps')}.pt":
        config["model"] = f"{model}_best.pt"
    origin, found, _ = str(training.get("save_data")).rpartition("/run/samples")
    return origin if found and os.path.isabs(origin) else ""


def steps_in_proportion(config: Mapping[str, Any], steps: int, fixed: Collection[str]) -> Config:
    """For a run of another length than `prepare` planned: its other step counts, scaled alike.

    Those in `fixed`, and those that the config has changed, are the user's own.
    """
    manifest = Manifest.beside(str(config.get("src_vocab")))
    if not manifest or config.get("decay_method") != "linear":
        return {}
    planned = manifest.steps or config
    if not isinstance(before := planned.get("train_steps"), int) or before in (0, steps):
        return {}
    return {
        key: max(1, round(planned[key] * steps / before))
        for key in STEP_OPTIONS
        if key not in fixed
        and isinstance(planned.get(key), int)
        and config.get(key) == planned[key] > 0
    }


def read_split(folder: Path, split: Split) -> list[tuple[str, str]]:
    """Each source with its first reference."""
    sides = (map(tidy, read_lines(folder / name)) for name in (split.source, split.references[0]))
    return list(zip(*sides, strict=True))
