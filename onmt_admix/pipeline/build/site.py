"""What the parts of a build share: its folder, its corpus, the machine and the clock."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from onmt_admix.data.prepared.manifest import Manifest
from onmt_admix.data.prepared.reading import read_split
from onmt_admix.data.readers.aligned import read_text
from onmt_admix.data.scoring import Scoring, bleu_metric
from onmt_admix.pipeline import stages
from onmt_admix.pipeline.build.record import Record
from onmt_admix.pipeline.build.timing import Timing
from onmt_admix.pipeline.identity import Config, fingerprint
from onmt_admix.pipeline.machine import Machine, Slot, visible_gpus
from onmt_admix.pipeline.neural_run import Run
from onmt_admix.pipeline.phrase_run import PhraseRun
from onmt_admix.pipeline.prepare import OwnCorpus
from onmt_admix.smt.quality import Tally, quality
from onmt_admix.smt.training import tuning_sample
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.processes import cores

CORPUS, WORK = "corpus", "work"


class Site:
    def __init__(self, out: Path, corpus: OwnCorpus, record: Record):
        self.out, self.corpus, self.record = out, corpus, record
        self.data, self.work = out.resolve() / CORPUS, out.resolve() / WORK
        manifest = self.manifest = Manifest.read(self.data)
        self.langs, self.raw = [manifest.src_lang, manifest.tgt_lang], not manifest.tokenized
        self.scoring = Scoring(manifest.tokenized)
        gpus = (visible_gpus() * 2)[:2]
        self.machine, self.whole = Machine(cores(), gpus, 2), Slot(cores(), next(iter(gpus), None))
        self.notes: list[str] = []

        valid = read_split(self.data, manifest.splits["valid"])
        words = (
            _words(line)
            for name in manifest.collections
            for line in read_lines(self.files(name)[1])
        )
        test = manifest.splits["test"].pairs if "test" in manifest.splits else 0
        length = sum(_words(target) for _, target in valid) / len(valid)
        self.timing = Timing(
            manifest.pairs,
            sum(words),
            len(valid),
            test,
            length,
            cores(),
            bool(gpus),
            record.minutes,
        )

    def files(self, name: str) -> list[Path]:
        """A set's source, if it has one, and its target. None for a set that is not there."""
        split = {**self.manifest.splits, **self.manifest.extras}.get(name)
        return [self.data / x for x in (split.source, split.references[0]) if x] if split else []

    def sample(self, name: str) -> list[tuple[str, str]]:
        most = self.record.once("scored pairs", lambda: self.timing.scored)
        return tuning_sample(read_split(self.data, self.manifest.splits[name]), most)

    def run(self, config: Config) -> Run:
        return Run(config, self.work, self.machine)

    def phrase_run(self, config: Config) -> PhraseRun:
        """With a budget, it is tuned on fewer pairs, and for no longer than a share of the time."""
        if minutes := self.record.minutes:
            config = {**config, "tuning_pairs": len(self.sample("valid")), "seconds": 20 * minutes}
        return PhraseRun(config, self.work, self.machine)

    def make(
        self,
        result: Path,
        stage: Callable[..., object],
        *arguments: object,
        slot: Slot | None = None,
    ) -> Path:
        """Run a stage, unless the file that it writes last is there."""
        if not result.exists():
            self.work.mkdir(exist_ok=True)
            self.machine.call(slot or self.whole, self.work / "log", stage, *arguments)
            self.record.save()
        return result

    def quality(self, model: Path, reverse: bool = False) -> float:
        """BLEU plus chrF on validation pairs, as tuning counts them."""
        return float(quality(self._counts(model, reverse).sum(0)))

    def _counts(self, model: Path, reverse: bool = False) -> np.ndarray:
        sides = list(zip(*self.sample("valid"), strict=True))
        sources, references = sides[::-1] if reverse else sides
        name = fingerprint({"tested_model": str(model), "sentences": list(sources)}, {})
        source, output = (self.work / "compared" / f"{name}.{x}" for x in ("src", "hyp"))
        write_lines(source, sources)
        texts = list(read_text(self.make(output, stages.translate, model, source, output)))
        return Tally(bleu_metric(references, self.scoring)).by_line(texts, references)

    def gain(self, model: Path, over: Path) -> float:
        return self.quality(model) - self.quality(over)

    def chance(self, model: Path, over: Path) -> float:
        """How far other validation pairs could move that gain: three bootstrap deviations."""
        ours, theirs, rng = self._counts(model), self._counts(over), np.random.default_rng(1)
        draws = rng.integers(len(ours), size=(200, len(ours)))
        return 3 * float(
            np.std([quality(ours[x].sum(0)) - quality(theirs[x].sum(0)) for x in draws])
        )

    def say(self, line: str) -> None:
        minutes, seconds = divmod(round(self.record.seconds), 60)
        print(f"[{minutes}:{seconds:02}] {line}", flush=True)

    def note(self, line: str) -> None:
        """For the report too."""
        self.say(line)
        self.notes.append(line)


def _words(line: str) -> int:
    """What a line costs. A script without spaces has a word in every two or three characters."""
    return max(line.count(" ") + 1, len(line.encode()) // 7)
