"""`admix_teach`: one more corpus, of a phrase-based teacher's translations."""

import copy
import hashlib
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from onmt.utils.logging import logger

from onmt_admix.data.cleaning import flaw_of
from onmt_admix.data.prepared.manifest import DICTIONARY
from onmt_admix.data.scripts import looks_tokenized
from onmt_admix.host.config.resuming import data_digests
from onmt_admix.methods import TRANSFORMS
from onmt_admix.methods.new_pairs import Teach
from onmt_admix.smt.settings import NAME, Settings
from onmt_admix.util.files import digest, write_lines
from onmt_admix.util.lines import read_lines, tidy
from onmt_admix.util.workers import progress

_ROUNDS, _SETTINGS = 5, Settings(beam=20)  # of tuning
_PAIRS_PER_STEP = 20  # a short run would not get through more


def with_lessons(opt: Namespace) -> Namespace:
    """A copy whose `data` has the teacher's corpus. Its files are made once, beside the model."""
    teach = Teach.read(vars(opt))
    real = {
        name: corpus for name, corpus in opt.data.items() if name != "valid" and corpus["weight"]
    }
    pupils = {name: c for name, c in real.items() if Teach.prefix in c["transforms"]}
    if not pupils:
        return opt
    count = min(teach.pairs, _PAIRS_PER_STEP * opt.train_steps or teach.pairs)
    given = [digest(x) for x in (teach.model and Path(teach.model, NAME), teach.monolingual) if x]
    version = hashlib.sha256(repr((data_digests(opt), count, given)).encode()).hexdigest()[:8]
    paths = {f"path_{side}": f"{opt.save_model}.taught.{version}.{side}" for side in ("src", "tgt")}
    if not Path(paths["path_tgt"]).exists():
        made = _make(opt, pupils, teach, count)
        for path, lines in zip(paths.values(), zip(*made, strict=True), strict=True):
            write_lines(path, lines)

    opt = copy.copy(opt)
    weights = {name: {**corpus, "weight": 20 * corpus["weight"]} for name, corpus in real.items()}
    weight = sum(c["weight"] for c in weights.values()) * teach.share / (1 - teach.share)
    first = next(iter(pupils.values()))
    transforms = [name for name in first["transforms"] if name not in TRANSFORMS]
    taught = {**first, **paths, "transforms": transforms, "weight": max(1, round(weight))}
    opt.data = {**opt.data, **weights, Teach.prefix: taught}
    return opt


def _make(
    opt: Namespace, pupils: dict[str, Any], teach: Teach, count: int
) -> list[tuple[str, str]]:
    from onmt_admix.smt.estimation import Material  # these load numba
    from onmt_admix.smt.model import Model
    from onmt_admix.smt.teaching import lessons
    from onmt_admix.smt.training import Training

    sets, cores = {name: _pairs(corpus) for name, corpus in pupils.items()}, torch.get_num_threads()
    entries = sets.pop(DICTIONARY, []) if len(sets) > 1 else []
    pairs = [pair for found in sets.values() for pair in found]
    if teach.model:
        teacher = Model.read(Path(teach.model))
    else:
        logger.info("Training the phrase-based teacher.")
        raw = not all(map(looks_tokenized, zip(*pairs, strict=True)))
        lines = (
            list(filter(None, map(tidy, read_lines(teach.monolingual))))
            if teach.monolingual
            else []
        )
        training = Training(cores, logger.info, _SETTINGS, _ROUNDS)
        teacher = training(Material(pairs, raw, entries, lines), _pairs(opt.data["valid"]))
    made = lessons(teacher, [src for src, _ in pairs], [src for src, _ in entries], count, cores)
    return list(progress(made, "The teacher translates", "sentences", count))


def _pairs(corpus: dict[str, Any]) -> list[tuple[str, str]]:
    sides = (map(tidy, read_lines(corpus[key])) for key in ("path_src", "path_tgt"))
    return [(src, tgt) for src, tgt in zip(*sides, strict=False) if not flaw_of(src, tgt)]
