"""A run that combines a phrase-based model with a neural one."""

from dataclasses import dataclass
from pathlib import Path

from onmt_admix.data.readers.aligned import read_text
from onmt_admix.data.scoring import Scoring
from onmt_admix.pipeline.combining import Parts, combine
from onmt_admix.pipeline.machine import Slot
from onmt_admix.pipeline.phrase_run import PhraseRun
from onmt_admix.smt.training import MAX_TUNING_PAIRS, tuning_sample
from onmt_admix.translate.folder import NAME


@dataclass
class CombinedRun(PhraseRun):
    @classmethod
    def of(
        cls, phrases: PhraseRun, slot: Slot, checkpoint: Path, reverse: Path | None = None
    ) -> "CombinedRun":
        models = {
            "phrase_model": phrases.train(slot),
            "neural_model": checkpoint,
            "reverse_model": reverse,
        }
        config = {name: str(path) for name, path in models.items() if path}
        config.update(
            {k: v for k, v in phrases.config.items() if k in ("valid", "raw", "tuning_pairs")}
        )
        return cls(config, phrases.out, phrases.machine)

    def train(self, slot: Slot, average: int = 1) -> Path:
        model, config = self.folder / "model", self.config
        with self.machine.holding(self.folder):
            if not (model / NAME).exists():
                reverse = Path(config["reverse_model"]) if "reverse_model" in config else None
                parts = Parts(Path(config["phrase_model"]), Path(config["neural_model"]), reverse)
                valid = list(zip(*(read_text(Path(path)) for path in config["valid"]), strict=True))
                valid = tuning_sample(valid, config.get("tuning_pairs", MAX_TUNING_PAIRS))
                self._call_timed(slot, combine, parts, valid, Scoring(not config["raw"]), model)
        return model
