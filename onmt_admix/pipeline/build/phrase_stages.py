"""What a build does with a tuned phrase-based model: new tables under the same weights."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

from sacrebleu.metrics import CHRF

from onmt_admix.data.cleaning import LeftOut
from onmt_admix.pipeline.phrase_training import PhraseJob, read_material
from onmt_admix.smt.estimation import Material, estimate_tables
from onmt_admix.smt.model import Model
from onmt_admix.smt.settings import NAME
from onmt_admix.smt.training import tuning_sample
from onmt_admix.translate.phrases import PhraseTranslator
from onmt_admix.translate.translator import best
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.processes import cores
from onmt_admix.util.staging import publish, staging

_CURVE, _CURVE_PAIRS = (8, 4, 2), 500  # the pairs are divided by these


def with_validation_pairs(job: PhraseJob, tuned: Path, out: Path) -> None:
    """Those that were held out of the user's pairs have done their work, and are given back."""
    with staging(out) as stage:
        material, valid = read_material(job, LeftOut(stage), print)
        model = _estimated(Model.read(tuned), replace(material, pairs=[*material.pairs, *valid]))
        model.facts["pairs"] += len(valid)
        model.write(stage)
        publish(stage, NAME)


def learning_curve(job: PhraseJob, tuned: Path, out: Path) -> None:
    """Writes validation chrF++ by the number of training pairs."""
    material, valid = read_material(job, LeftOut(out.parent), print)
    sources, references = zip(*tuning_sample(valid, _CURVE_PAIRS), strict=True)
    whole, pairs = Model.read(tuned), Random(1).sample(list(material.pairs), len(material.pairs))
    points = []
    for count in sorted({len(pairs) // divisor for divisor in (*_CURVE, 1)} - {0}):
        try:
            part = replace(material, pairs=pairs[:count])
            model = _estimated(whole, part) if count < len(pairs) else whole
        except UserError:  # too few pairs for a phrase table
            continue
        texts = best(PhraseTranslator(model, cores()), sources)
        points.append([count, CHRF(word_order=2).corpus_score(texts, [references]).score])
    write_lines(out, [json.dumps(points)])


def _estimated(model: Model, material: Material) -> Model:
    return replace(model, tables=estimate_tables(material, model.settings, 1, cores()))
