"""A run of the phrase-based system."""

from pathlib import Path

from onmt_admix.data.own import Inputs
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL
from onmt_admix.data.readers.pairs import Layout
from onmt_admix.pipeline import stages
from onmt_admix.pipeline.identity import Config
from onmt_admix.pipeline.machine import Slot
from onmt_admix.pipeline.neural_run import Run
from onmt_admix.pipeline.phrase_training import PhraseJob, train_phrases
from onmt_admix.smt.settings import NAME
from onmt_admix.util.files import digest


class PhraseRun(Run):
    """Its config has `train`, `valid`, `raw` and `seed`, and may have the other inputs."""

    def job(self) -> PhraseJob:
        config = self.config
        train, dictionary = (
            [list(map(Path, x)) for x in config.get(k, [])] for k in ("train", "dictionary")
        )
        valid, monolingual = (list(map(Path, config.get(k, []))) for k in ("valid", "monolingual"))
        inputs = Inputs(Layout(), train, valid, (), dictionary, monolingual)
        named = ("raw", "seed", "langs", "tuning_pairs", "seconds")
        return PhraseJob(inputs, text_files=False, **{k: config[k] for k in named if k in config})

    def train(self, slot: Slot, average: int = 1) -> Path:
        model = self.folder / "model"
        with self.machine.holding(self.folder):
            if not (model / NAME).exists():
                self._call_timed(slot, train_phrases, self.job(), model)
        return model

    def translate(self, slot: Slot, model: Path, options: Config, source: Path) -> Path:
        output = self.folder / f"{source.name}.{digest(source)[:12]}.hyp"
        with self.machine.holding(self.folder):
            if not output.exists():
                self.machine.call(slot, self._log, stages.translate, model, source, output)
        return output


def phrase_config(config: Config, valid: list[Path], raw: bool, seed: int) -> Config:
    """From a neural system's config: its text, and nothing else."""
    used = {
        name: c for name, c in config["data"].items() if name != "valid" and c.get("weight") != 0
    }
    files = {name: [corpus["path_src"], corpus["path_tgt"]] for name, corpus in used.items()}
    extras = {
        DICTIONARY: [files.pop(DICTIONARY)] if DICTIONARY in files else None,
        MONOLINGUAL: [text] if (text := config.get("admix_teach_monolingual")) else None,
    }
    main = {"train": list(files.values()), "valid": list(map(str, valid)), "raw": raw, "seed": seed}
    return {**main, **{name: paths for name, paths in extras.items() if paths}}
