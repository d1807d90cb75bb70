"""A build's neural models: the one that is wanted, its rival, and the one that translates back."""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onmt_admix.data.prepared.manifest import MONOLINGUAL
from onmt_admix.methods.new_pairs import MOST_ALIGNED_PAIRS, Splice, Teach
from onmt_admix.methods.presets import with_method, without
from onmt_admix.pipeline import sizing
from onmt_admix.pipeline.backtranslation import Backtranslation
from onmt_admix.pipeline.build import timing
from onmt_admix.pipeline.build.site import Site
from onmt_admix.pipeline.experiment.grid import reversed_direction
from onmt_admix.pipeline.identity import Config
from onmt_admix.pipeline.machine import Slot
from onmt_admix.pipeline.neural_run import Run
from onmt_admix.pipeline.phrase_run import phrase_config
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.yaml_files import read_mapping, write_mapping

_REVERSE_STEPS = 0.6  # as a share of the wanted model's
_ALIGNING = 0.25  # the most of a run's time that it may take
_SYNTHETIC_PER_REAL = 4
_FIRST_RUNS = 0.55  # their share of the time, where back-translation follows


class NeuralModels:
    def __init__(self, site: Site, config: Config):
        self._site, self._config = site, config
        self._text = site.files(MONOLINGUAL)
        self._parent = "admix_parent" in config
        self._reverses = not self._parent and (site.timing.suits_phrases or bool(self._text))
        self._runs = 1 + (self._parent or self._reverses)
        self.forward: Run | None = None
        self.reverse: Path | None = None

    def seconds(self) -> float:
        """An estimate, without a budget."""
        times, config = self._site.timing, self._config
        config = self._from_scratch(config) if self._parent else config
        cores, turns = max(1, times.cores // self._runs), 1 if times.cores > 1 else self._runs
        seconds = turns * (times.around_steps(config) + times.steps(config, cores))
        if self._text:
            seconds += 2 * times.phrases + times.steps(self._grown(config), times.cores)
        return seconds

    def train(
        self, teacher: Path | None, meanwhile: Sequence[Callable[[Slot], object]]
    ) -> Path | None:
        """The best checkpoint, or None if time is too short. `meanwhile` uses idle cores."""
        site = self._site
        turns = 1 if site.machine.size > 1 else self._runs
        share = (_FIRST_RUNS if self._text else 1) / turns
        config = site.record.once("neural run", lambda: self._timing_options(self._config, share))
        if config is None:
            site.note("The neural system was left out: --minutes left too little time for it.")
            return None
        config = {**self._config, **config}
        config.pop("admix_teach_monolingual", None)

        def taught(config: Config) -> Config:
            wanted = teacher and "admix_teach_share" in config
            return {**config, "admix_teach_model": str(teacher)} if wanted else config

        configs = [taught(config)]
        if self._parent:
            configs.append(taught(self._from_scratch(config)))
        elif self._reverses:
            configs.append(_reverse(config))
        if site.timing.aligning > _ALIGNING * 60 * config.get("admix_minutes", float("inf")):
            site.note("Splicing was left out: --minutes left too little time to align the words.")
            configs = [without(Splice.prefix, config) for config in configs]
        runs = list(map(site.run, configs))
        models = self._side_by_side(runs, meanwhile)
        self.forward, best = runs[0], models[0]
        if self._parent and site.gain(best, models[1]) <= 0:
            site.note("The parent was left out: the model did better on validation without it.")
            self.forward, best = runs[1], models[1]
        self.reverse = models[1] if self._reverses else None
        return self._with_synthetic(self.forward, best) if self._text else best

    def _from_scratch(self, config: Config) -> Config:
        """The parent's shape, with the method and the schedule of a model that has no parent."""
        times = self._site.timing
        method = sizing.choose_method(
            times.pairs, round(sizing.PIECES_PER_WORD * times.words), False
        )
        config = {**with_method(config, method.pop("transforms")), **method}
        del config["admix_parent"]
        if not (times.minutes or self._site.corpus.steps):
            config["train_steps"] = round(config["train_steps"] / sizing.WITH_PARENT)
        return {**config, "learning_rate": config["learning_rate"] / sizing.WITH_PARENT}

    def _timing_options(self, config: Config, share: float) -> Config | None:
        """What makes a run take this share of the time that is left. None if that is too little."""
        times = self._site.timing
        if not times.minutes:
            return {}
        seconds = share * (self._site.record.seconds_left - times.finishing) - times.around_steps(
            {}
        )
        if seconds < timing.LEAST_NEURAL_SECONDS:
            return None
        usual = config["train_steps"]
        expected = int(usual * seconds / times.steps(config, max(1, times.cores // self._runs)))
        most = usual if self._site.corpus.steps else timing.STRETCH * usual
        interval = max(1, min(expected, most) // 5)
        return {
            "admix_minutes": round(seconds / 60, 2),
            "admix_teach_pairs": max(1, min(Teach.pairs, 10 * expected)),
            "warmup_steps": max(1, min(config["warmup_steps"], expected // 5)),
            "train_steps": most,
            # One more than the corpus's own, which would be scaled with train_steps.
            **dict.fromkeys(("valid_steps", "save_checkpoint_steps"), interval + 1),
        }

    def _with_synthetic(self, run: Run, model: Path) -> Path:
        """Train again, with back-translated text too. Returns the better of that and `model`."""
        site, late = self._site, "Back-translation was left out: --minutes left too little time."
        if site.record.once("too late", lambda: self._timing_options(self._config, 0.5) is None):
            site.note(late)
            return model
        site.say("Translating the monolingual text back")
        config = self._grown({**run.config, "data": self._backtranslated(run)})
        if (
            limits := site.record.once("last run", lambda: self._timing_options(self._config, 1))
        ) is None:
            site.note(late)
            return model
        # A budget leaves too few steps to start anew.
        again = site.run({**config, **limits, "admix_parent": str(model)} if limits else config)
        [second] = self._side_by_side([again], ())
        if site.gain(second, model) <= 0:
            site.note("Back-translation was left out: validation showed no gain from it.")
            return model
        self.forward = again
        return second

    def _synthetic_lines(self) -> range:
        """Evenly spaced ones of the monolingual text."""
        pairs, lines = self._site.manifest.pairs, self._site.manifest.extras[MONOLINGUAL].pairs
        most = _SYNTHETIC_PER_REAL * pairs
        most = min(most, MOST_ALIGNED_PAIRS - pairs) if pairs < MOST_ALIGNED_PAIRS else most
        return range(0, lines, max(1, -(-lines // most)))

    def _grown(self, config: Config) -> Config:
        real, words = self._site.timing.pairs, self._site.timing.words
        pairs = real + len(self._synthetic_lines())
        return sizing.for_more_pairs(config, real, pairs, words * pairs // real)

    def _backtranslated(self, run: Run) -> Config:
        """The run's corpora, and the synthetic one."""
        site = self._site
        systems = [self.reverse] if self.reverse else []
        if site.timing.suits_phrases or not systems:
            config = phrase_config(
                reversed_direction(run.config), site.files("valid")[::-1], site.raw, 1
            )
            systems.append(site.phrase_run({**config, "langs": site.langs[::-1]}).train(site.whole))
        backward = max(systems, key=lambda system: site.quality(system, reverse=True))
        text, config_path = run.folder / MONOLINGUAL, run.folder / "forward.yaml"
        write_lines(text, islice(read_lines(self._text[0]), 0, None, self._synthetic_lines().step))
        write_mapping(config_path, run.config)
        job = Backtranslation(backward, text, config_path, run.folder / "synthetic", beam=5)
        site.make(job.out / "train.yaml", Backtranslation.run, job)
        data = read_mapping(job.out / "train.yaml")["data"]
        files = {f"path_{side}": str(job.out / f"synthetic.{side}") for side in ("src", "tgt")}
        paths = {**run.config["data"], "synthetic": files}  # the folder may have moved
        return {
            name: {**corpus, **paths[name], "weight": corpus.get("weight", 1)}
            for name, corpus in data.items()
        }

    def _side_by_side(
        self, runs: Sequence[Run], meanwhile: Sequence[Callable[[Slot], object]]
    ) -> list[Path]:
        site = self._site
        site.say(f"Training {'a neural model' if len(runs) == 1 else 'two neural models'}")

        def in_slot(task: Callable[[Slot], Any]) -> Any:
            with site.machine.slot() as slot:
                return task(slot if len(runs) > 1 else site.whole)

        with ThreadPoolExecutor(min(len(runs), site.machine.size)) as pool:
            tasks: list[Any] = [*(partial(run.train, average=1) for run in runs), *meanwhile]
            futures = [pool.submit(in_slot, task) for task in tasks]
            # Side by side, the longer run stands for both. On one core they take turns.
            second_first = self._parent and site.machine.size > 1
            for i in sorted(range(len(runs)), reverse=second_first):
                _show_progress(runs[i], futures[i], site)
            return [future.result() for future in futures][: len(runs)]


def _reverse(config: Config) -> Config:
    """Without a teacher, it tells the combination what the phrase-based system does not know."""
    shorter = {"train_steps": max(2, round(_REVERSE_STEPS * config["train_steps"]))}
    if "admix_minutes" in config:
        shorter["admix_minutes"] = round(0.8 * config["admix_minutes"], 2)
    return reversed_direction({**without(Teach.prefix, config), **shorter})


def _show_progress(run: Run, training: Future[Any], site: Site) -> None:
    """By the clock until the first steps are reported, since the teacher comes before them."""
    began, config = time.monotonic() - run.seconds(), run.config
    budget, before = 60 * config.get("admix_minutes", 0), site.timing.around_steps(config)
    first = before / (before + (budget or site.timing.steps(config, 1)))
    shape = "  {percentage:3.0f}%|{bar:30}| {elapsed}, about {remaining} to go"
    interval = 5 if sys.stderr.isatty() else 60
    with tqdm(total=1, bar_format=shape, delay=5, mininterval=interval, smoothing=0) as bar:
        while not wait([training], timeout=5).done:
            steps = max((record["step"] for record in run.metrics()), default=0)
            spent = time.monotonic() - began
            done = first * (1 if steps else min(1, spent / before))
            done += (1 - first) * steps / config["train_steps"]
            bar.update(min(1, max(done, spent / budget if budget else 0)) - bar.n)
            site.record.save()
