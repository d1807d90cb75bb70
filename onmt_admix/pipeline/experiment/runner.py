"""Carrying out a grid: every system and seed is trained, translated and scored."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from onmt_admix.data.readers.aligned import read_text
from onmt_admix.evaluate import robustness
from onmt_admix.evaluate.scores import Lines, Scores, score
from onmt_admix.host.config.corpus_checks import check_corpora
from onmt_admix.host.config.parsing import parse_training, parse_translation
from onmt_admix.pipeline.backtranslation import Backtranslation
from onmt_admix.pipeline.combined_run import CombinedRun
from onmt_admix.pipeline.experiment.grid import Config, Grid, System, reversed_direction
from onmt_admix.pipeline.identity import SAME_STEPS, fingerprint, folder_defaults
from onmt_admix.pipeline.machine import Machine, Slot, Stopped
from onmt_admix.pipeline.neural_run import Run
from onmt_admix.pipeline.phrase_run import PhraseRun, phrase_config
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest
from onmt_admix.util.yaml_files import read_mapping, write_mapping


@dataclass
class Outcome:
    system: System
    seed: int
    error: str | None = None
    run: Run | None = None
    translations: dict[str, Lines] = field(default_factory=dict)  # by split
    scores: dict[str, Scores] = field(default_factory=dict)
    noisy_bleu: list[float] = field(default_factory=list)


class Runner:
    def __init__(self, grid: Grid, out: Path, machine: Machine, log: Callable[[str], None]):
        self._grid, self._out, self._machine, self._log = grid, out, machine, log

    def run(self) -> list[Outcome]:
        """Every system's first seed comes before any second one."""
        self.check_options()
        self._defaults = folder_defaults(self._out)
        jobs = [Outcome(system, seed) for system in self._grid.systems for seed in system.seeds]
        with ThreadPoolExecutor(self._machine.size) as pool:
            list(pool.map(self._attempt, sorted(jobs, key=lambda j: j.system.seeds.index(j.seed))))
        return jobs

    def references(self, split: str) -> list[Lines]:
        names = self._grid.manifest.splits[split].references
        return [list(read_text(self._grid.corpus / name)) for name in names]

    def check_options(self) -> None:
        """A misspelt key in the last system should not show hours from now."""
        neural = [system for system in self._grid.systems if not system.phrase_based]
        checks = [(f"system {s.name}", parse_training, s.config) for s in neural]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "config")
            for where, parse, config in [
                *checks,
                ("translate", parse_translation, self._grid.translate),
            ]:
                write_mapping(path, config)
                try:
                    parse(["-config", str(path)])
                except UserError as error:
                    raise UserError(f"{where}: {str(error).removeprefix(f'{path}: ')}") from None

    def _attempt(self, job: Outcome) -> None:
        name = f"{job.system.name}, seed {job.seed}"
        try:
            with self._machine.slot() as slot:
                if self._machine.stopped_by:
                    raise Stopped
                self._carry_out(job, slot, name)
        except Stopped:
            job.error = "stopped"
        except (UserError, OSError) as error:
            job.error = str(error)
            self._log(f"{name} failed: {error}")
        else:
            scores = ", ".join(
                f"{split} BLEU {s.bleu.value:.2f}" for split, s in job.scores.items()
            )
            self._log(f"{name}: {scores}")

    def _carry_out(self, job: Outcome, slot: Slot, name: str) -> None:
        grid = self._grid
        config = (
            self._with_synthetic(job.system, slot)
            if job.system.backtranslate
            else job.system.config
        )
        kind: Callable[[Config, int], Run] = (
            self._phrase_run if job.system.phrase_based else self._run
        )
        run = job.run = kind(config, job.seed)
        self._log(f"{name}: in {run.folder}")
        model = run.train(slot, grid.average)
        if job.system.combined:
            run = CombinedRun.of(self._phrase_run(config, job.seed), slot, model)
            model = run.train(slot, grid.average)
        for split in grid.splits:
            source = grid.corpus / grid.manifest.splits[split].source
            lines = list(read_text(run.translate(slot, model, grid.translate, source)))
            job.translations[split] = lines
            job.scores[split] = score(lines, self.references(split), grid.scoring)
        if grid.robustness:
            output = run.translate(slot, model, grid.translate, self._noisy_source(slot))
            levels = robustness.split_levels(list(read_text(output)))
            job.noisy_bleu = [
                score(x, self.references("valid"), grid.scoring).bleu.value for x in levels
            ]

    def _run(self, config: Config, seed: int) -> Run:
        return Run({**config, "seed": seed}, self._out, self._machine, self._defaults)

    def _phrase_run(self, config: Config, seed: int) -> PhraseRun:
        grid, valid = self._grid, self._grid.manifest.splits["valid"]
        check_corpora(config.get("data"))
        files = [grid.corpus / name for name in (valid.source, valid.references[0])]
        return PhraseRun(
            phrase_config(config, files, not grid.scoring.tokenized, seed), self._out, self._machine
        )

    def _noisy_source(self, slot: Slot) -> Path:
        """The validation source at each level of noise, from the baseline's embeddings."""
        grid, baseline = self._grid, self._grid.systems[0]
        run = self._run(baseline.config, baseline.seeds[0])
        model = run.train(slot, grid.average)
        source = grid.corpus / grid.manifest.splits["valid"].source
        path = run.folder / f"noisy.{model.stem}.{digest(source)[:12]}"
        with self._machine.holding(run.folder):
            if not path.exists():
                robustness.write_noisy(model, source, path, seed=1)
        return path

    def _with_synthetic(self, system: System, slot: Slot) -> Config:
        """All systems share one reverse model: the baseline's config, the other way round."""
        grid, baseline = self._grid, self._grid.systems[0]
        reverse = self._run(reversed_direction(baseline.config), baseline.seeds[0])
        model = reverse.train(slot, grid.average)
        inputs = {
            "text": str(grid.monolingual),
            "data": system.config["data"],
            "mean": grid.average,
        }
        folder, config = (
            reverse.folder / f"synthetic.{fingerprint(inputs, {})}",
            reverse.folder / "forward.yaml",
        )
        with self._machine.holding(reverse.folder):
            write_mapping(config, system.config)
            assert grid.monolingual
            job = Backtranslation(model, grid.monolingual, config, folder, beam=5)
            self._machine.call(slot, reverse.folder / "log", Backtranslation.run, job)
            grown = read_mapping(folder / "train.yaml")
        if self._defaults.get(SAME_STEPS):
            return {**system.config, "data": grown["data"]}
        del grown["save_model"]  # a run sets its own
        return grown
