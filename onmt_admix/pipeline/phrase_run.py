"""A run of the phrase-based system, through the `smt` command."""

import shutil
from pathlib import Path

from onmt_admix.host.config.corpus_checks import check_corpora
from onmt_admix.pipeline.experiment.grid import Config, Grid
from onmt_admix.pipeline.machine import Slot
from onmt_admix.pipeline.neural_run import Run
from onmt_admix.util.files import digest


def phrase_config(grid: Grid, config: Config, seed: int) -> Config:
    """The neural systems' training text, and nothing else of their config.

    The aligner takes no seed, so here one only tells repeats apart.
    """
    check_corpora(config["data"])
    corpora = [c for name, c in config["data"].items() if name != "valid" and c.get("weight") != 0]
    valid = grid.manifest.splits["valid"]
    return {
        "train": [[corpus["path_src"], corpus["path_tgt"]] for corpus in corpora],
        "valid": [str(grid.corpus / name) for name in (valid.source, valid.references[0])],
        "raw": not grid.scoring.tokenized,
        "seed": seed,
    }


class PhraseRun(Run):
    def train(self, slot: Slot, average: int) -> Path:
        model, done = self.folder / "model", self.folder / "trained"
        arguments = [word for pair in self.config["train"] for word in ("--train", *pair)]
        arguments += ["--valid", *self.config["valid"], "--out", model, "--cores", slot.threads]
        arguments += ["--raw"] if self.config["raw"] else []
        with self.machine.holding(self.folder):
            if not done.exists():
                if model.exists():  # what a kill left
                    shutil.rmtree(model)
                self._call_timed(slot, "onmt_admix", "smt", "train", *arguments)
                done.touch()
        return model

    def translate(self, slot: Slot, model: Path, options: Config, source: Path) -> Path:
        output = self.folder / f"{source.name}.{digest(source)[:12]}.hyp"
        arguments = [model, "--src", source, "--output", output, "--cores", slot.threads]
        with self.machine.holding(self.folder):
            if not output.exists():
                self.machine.call(slot, self._log, "onmt_admix", "smt", "translate", *arguments)
        return output

    def curve(self) -> list[tuple[int, float]]:
        return []
