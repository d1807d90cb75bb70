"""One config and seed, in a folder named after all that decides its result.

Each stage leaves a file when it is done and is skipped from then on. That is all of resuming,
of rerunning only what changed, and of sharing runs between grids.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from onmt_admix.data.prepared.reading import steps_in_proportion
from onmt_admix.methods.settings import TrainerOptions, TranslationOptions
from onmt_admix.pipeline import stages
from onmt_admix.pipeline.identity import Config, fingerprint
from onmt_admix.pipeline.machine import Machine, Slot
from onmt_admix.util.checkpoint_names import best_path, path_for, saved_steps
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.options import Options
from onmt_admix.util.yaml_files import write_mapping


@dataclass
class Run:
    config: Config
    out: Path
    machine: Machine
    defaults: Config = field(default_factory=dict)  # of the folder `out`

    def __post_init__(self) -> None:
        self.folder = self.out / "runs" / fingerprint(self.config, self.defaults)
        self._save_model = str(self.folder / "model")
        self._log, self._seconds = self.folder / "log", self.folder / "seconds"

    def train(self, slot: Slot, average: int) -> Path:
        """The mean of the last `average` checkpoints, or the one whose length was fitted."""
        model, done = self.folder / f"average_{average}.pt", self.folder / "trained"
        with self.machine.holding(self.folder):
            if not done.exists():
                self._train(slot, average)
                done.touch()
            if average == 1 and self.config.get("admix_fit_length"):
                return best_path(self._save_model)
            if not model.exists():
                stages.average(self._last_checkpoints(average), model)
        return model

    @property
    def _interval(self) -> int:
        scaled = steps_in_proportion(self.config, self.config.get("train_steps", 0), ())
        return {**self.config, **scaled}.get("save_checkpoint_steps", 5000)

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
        config = {
            **self._defaults_of(TrainerOptions),
            **self.config,
            "save_model": self._save_model,
        }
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
        self._call_timed(slot, stages.train, self.folder / "train.yaml")

    def _call_timed(self, slot: Slot, stage: Callable[..., None], *arguments: object) -> None:
        before, start = self.seconds(), time.monotonic()
        try:
            self.machine.call(slot, self._log, stage, *arguments)
        finally:
            write_lines(self._seconds, [f"{before + time.monotonic() - start:.1f}"])

    def translate(self, slot: Slot, model: Path, options: Config, source: Path) -> Path:
        config = {**self._defaults_of(TranslationOptions), **options, "src": str(source)}
        config["gpu"] = 0 if slot.gpu else -1
        output = (
            self.folder / f"{source.name}.{model.stem}.{fingerprint(config, self.defaults)}.hyp"
        )
        with self.machine.holding(self.folder):
            if not output.exists():
                write_mapping(
                    path := self.folder / "translate.yaml", {**config, "model": str(model)}
                )
                arguments = model, source, output, ["-config", str(path)]
                self.machine.call(slot, self._log, stages.translate, *arguments)
        return output

    def _defaults_of(self, group: type[Options]) -> Config:
        return {
            name: self.defaults[name] for _, name, _ in group.declared() if name in self.defaults
        }

    def seconds(self) -> float:
        return float(self._seconds.read_text()) if self._seconds.exists() else 0.0

    def metrics(self) -> list[dict[str, Any]]:
        """So far. A line that is being written is left out."""
        path = Path(f"{self._save_model}.metrics.jsonl")
        return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []

    def curve(self) -> list[tuple[int, float]]:
        """Validation cross-entropy by step."""
        return [(r["step"], round(r["valid_ce"], 4)) for r in self.metrics() if "valid_ce" in r]
