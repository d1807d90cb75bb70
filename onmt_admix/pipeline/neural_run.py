"""One config and seed, in a folder named after all that decides its result.

Each stage leaves a file when it is done and is skipped from then on. That is all of resuming,
of rerunning only what changed, and of sharing runs between grids.
"""

import hashlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onmt_admix.host.text.transforms import OPTION_GROUPS
from onmt_admix.pipeline.experiment.grid import Config
from onmt_admix.pipeline.machine import Machine, Slot
from onmt_admix.util.checkpoint_names import path_for, saved_steps
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, replacing, write_lines
from onmt_admix.util.yaml_files import write_mapping

_NO_EFFECT = ("save_data", "num_workers", "model", "output", "gpu")
_DEFAULTS = [(name, s["default"]) for group in OPTION_GROUPS for _, name, s in group.declared()]


def fingerprint(config: Config) -> str:
    """A file counts by its content, 10 equals 10.0, and a plugin option's default equals none."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, str) and os.path.isfile(value):
            return digest(value)
        return float(value) if isinstance(value, int) else value

    kept = {k: v for k, v in config.items() if k not in _NO_EFFECT and (k, v) not in _DEFAULTS}
    text = json.dumps(plain(kept), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass
class Run:
    config: Config
    out: Path
    machine: Machine

    def __post_init__(self) -> None:
        self.folder = self.out / "runs" / fingerprint(self.config)
        self._save_model = str(self.folder / "model")
        self._interval = self.config.get("save_checkpoint_steps", 5000)
        self._log, self._seconds = self.folder / "log", self.folder / "seconds"

    def train(self, slot: Slot, average: int) -> Path:
        """The mean of the last `average` checkpoints."""
        model, done = self.folder / f"average_{average}.pt", self.folder / "trained"
        with self.machine.holding(self.folder):
            if not done.exists():
                self._train(slot, average)
                done.touch()
            if not model.exists():
                paths = self._last_checkpoints(average)
                arguments = ["-models", *paths, "-output", model]
                self.machine.call(slot, self._log, "onmt.bin.average_models", *arguments)
        return model

    def _last_checkpoints(self, count: int) -> list[Path]:
        """A stop leaves a checkpoint between the regular ones, which must not count."""
        saved = saved_steps(self._save_model)
        regular = range(self._interval, saved[-1], self._interval) if self._interval else ()
        wanted = [*regular, saved[-1]][-count:]
        # A run that went on from another's checkpoint has none before its own first.
        if wanted[0] < saved[0] and "train_from" not in self.config:
            raise UserError(f"average: {count} needs more checkpoints. Raise keep_checkpoint.")
        return [path_for(self._save_model, step) for step in wanted if step in saved]

    def _train(self, slot: Slot, average: int) -> None:
        config = {**self.config, "save_model": self._save_model}
        if (limit := config.get("keep_checkpoint", -1)) >= 0:
            # Those that stops add, this start's included, must not push out regular ones.
            stops = [s for s in saved_steps(self._save_model) if s % (self._interval or 1)]
            config["keep_checkpoint"] = max(limit, average) + len(stops) + 1
        if slot.gpu:
            config["gpu_ranks"] = [0]
        if steps := saved_steps(self._save_model):
            config["train_from"] = str(path_for(self._save_model, steps[-1]))
            config.update(reset_optim="none", update_vocab=False)
        write_mapping(self.folder / "train.yaml", config)
        self._call_timed(slot, "onmt.bin.train", "-config", self.folder / "train.yaml")

    def _call_timed(self, slot: Slot, module: str, *arguments: object) -> None:
        before, start = self.seconds(), time.monotonic()
        try:
            self.machine.call(slot, self._log, module, *arguments)
        finally:
            write_lines(self._seconds, [f"{before + time.monotonic() - start:.1f}"])

    def translate(self, slot: Slot, model: Path, options: Config, source: Path) -> Path:
        config = {**options, "src": str(source), "gpu": 0 if slot.gpu else -1}
        output = self.folder / f"{source.name}.{model.stem}.{fingerprint(config)}.hyp"
        with self.machine.holding(self.folder):
            if not output.exists():
                with replacing(output) as scratch:
                    path = self.folder / "translate.yaml"
                    write_mapping(path, {**config, "model": str(model), "output": str(scratch)})
                    self.machine.call(slot, self._log, "onmt.bin.translate", "-config", path)
        return output

    def seconds(self) -> float:
        return float(self._seconds.read_text()) if self._seconds.exists() else 0.0

    def curve(self) -> list[tuple[int, float]]:
        """Validation cross-entropy by step."""
        lines = Path(f"{self._save_model}.metrics.jsonl").read_text().splitlines()
        return [
            (r["step"], round(r["valid_ce"], 4)) for r in map(json.loads, lines) if "valid_ce" in r
        ]
