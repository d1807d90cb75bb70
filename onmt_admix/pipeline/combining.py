"""The stage that tunes the combination, and keeps it or a single system: whichever is best."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onmt_admix.data.scoring import Scoring, bleu_metric
from onmt_admix.host.model.conversion import SavedModel
from onmt_admix.smt import model as phrase_model
from onmt_admix.smt.expected_quality import best_weights
from onmt_admix.smt.quality import Tally, bleu, chrf, quality
from onmt_admix.translate import folder
from onmt_admix.translate.combination import REVERSE, ROUNDS, Combination
from onmt_admix.translate.pool import FEATURES, Pool
from onmt_admix.translate.translator import Search, best
from onmt_admix.util.files import write_lines
from onmt_admix.util.staging import publish, staging

CHOICE = "choice.json"
_FOLDS = 5
_START = {"phrase_score": 1, "neural": 1, "reverse": 1, "like_phrases": 1, "like_neural": 1}


@dataclass(frozen=True)
class Parts:
    phrases: Path
    checkpoint: Path
    reverse: Path | None = None


def _assemble(parts: Parts, stage: Path) -> dict[str, Any]:
    """Returns the neural model's facts."""
    (stage / folder.PHRASES).mkdir()
    for name in phrase_model.FILES:
        shutil.copy(parts.phrases / name, stage / folder.PHRASES)
    neural = SavedModel(parts.checkpoint)
    neural.convert(stage / folder.NEURAL)
    if parts.reverse:
        SavedModel(parts.reverse).convert(stage / REVERSE)
    return neural.facts()


def combine(parts: Parts, valid: Sequence[tuple[str, str]], scoring: Scoring, out: Path) -> None:
    """`out` is a model folder of all parts. `choice.json` has each system's validation output."""
    with staging(out) as stage:
        facts = _assemble(parts, stage)
        combination = Combination(stage, {}, Search())
        sources, references = map(list, zip(*valid, strict=True))
        tally = Tally(bleu_metric(references, scoring))
        pools = combination.pools(sources)
        for done in range(ROUNDS + 1):
            counts = [tally(p.texts, [text]) for p, text in zip(pools, references, strict=True)]
            chosen = cross_validated(pools, counts)
            if done < ROUNDS:
                combination.extend(pools, chosen)
        outputs = {
            folder.PHRASES: [pool.phrases[0] for pool in pools],
            folder.NEURAL: best(combination.neural, sources),
            folder.COMBINATION: [pool.texts[n] for pool, n in zip(pools, chosen, strict=True)],
        }
        totals = {kind: tally.total(texts, references) for kind, texts in outputs.items()}
        kind = max(totals, key=lambda name: float(quality(totals[name])))
        scores = {"validation BLEU": bleu(totals[kind]), "validation chrF": chrf(totals[kind])}
        facts = {**facts, "langs": combination.langs}
        facts["scores"] = {name: round(float(value), 2) for name, value in scores.items()}
        weights = dict(zip(FEATURES, tuned(pools, counts).tolist(), strict=True))
        write_lines(stage / CHOICE, [json.dumps(outputs)])
        folder.Contents(kind, facts, weights).write(stage)
        publish(stage, folder.NAME)


def tuned(pools: Sequence[Pool], counts: Sequence[np.ndarray]) -> np.ndarray:
    features = [pool.features for pool in pools]
    spread = np.concatenate([rows - rows.mean(0) for rows in features]).std(0)
    weights = np.array([_START.get(name, 0) for name in FEATURES]) / np.hypot(spread, 0.3)
    return best_weights(features, counts, weights, reach=1, sharpness=8)


def cross_validated(pools: Sequence[Pool], counts: Sequence[np.ndarray]) -> list[int]:
    """Each pool's best candidate, by weights that were tuned without it."""
    chosen = [0] * len(pools)
    for fold in range(_FOLDS if len(pools) >= _FOLDS else 0):
        others = [n for n in range(len(pools)) if n % _FOLDS != fold]
        weights = tuned([pools[n] for n in others], [counts[n] for n in others])
        for n in range(fold, len(pools), _FOLDS):
            chosen[n] = pools[n].ranking(weights)[0]
    return chosen
