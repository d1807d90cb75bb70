"""Training a phrase-based model: estimating its tables, and tuning its weights."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sacrebleu.metrics import CHRF

from onmt_admix.data.scoring import Scoring, bleu_metric
from onmt_admix.smt.estimation import Material, estimate_tables
from onmt_admix.smt.features import FIRST_WEIGHTS
from onmt_admix.smt.model import Model
from onmt_admix.smt.quality import Tally, length
from onmt_admix.smt.settings import ROUNDS, Settings
from onmt_admix.smt.tuning import Tuning

MAX_TUNING_PAIRS = 2000


def tuning_sample[T](valid: Sequence[T], most: int = MAX_TUNING_PAIRS) -> list[T]:
    count = min(len(valid), most)
    return [valid[n * len(valid) // count] for n in range(count)]


@dataclass(frozen=True)
class Training:
    cores: int
    log: Callable[[str], None]
    settings: Settings = Settings()
    rounds: int = ROUNDS
    seed: int = 1
    seconds: float = math.inf  # after which no round starts

    def __call__(self, material: Material, valid: Sequence[Sequence[str]]) -> Model:
        sample, end = tuning_sample(valid), time.monotonic() + self.seconds
        references = [target for _, target in sample]
        metric = bleu_metric(references, Scoring(tokenized=not material.raw))
        self.log("Aligning words, scoring phrases and estimating language models")
        tables = estimate_tables(material, self.settings, self.seed, self.cores)
        tuning = Tuning(
            Model(tables, self.settings, FIRST_WEIGHTS), sample, Tally(metric), self.cores
        )
        for done in range(self.rounds + 1):
            if not done or tuning.improve():
                bleu, chrf = (
                    m.corpus_score(tuning.texts, [references]).score for m in (metric, CHRF())
                )
            self.log(
                f"Validation after {done} of {self.rounds} rounds of tuning: BLEU {bleu:.2f}, "
                f"chrF {chrf:.2f}, length {length(tuning.counts.sum(0)):.0%}"
            )
            if time.monotonic() > end:
                break
        scores = {"validation BLEU": round(bleu, 2), "validation chrF": round(chrf, 2)}
        return replace(tuning.model, facts={"pairs": len(material.pairs), "scores": scores})
