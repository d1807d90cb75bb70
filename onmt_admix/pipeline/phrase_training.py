"""The stage that trains a phrase-based model, from any of the user's files."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from onmt_admix.data.cleaning import LeftOut
from onmt_admix.data.collection import Collections
from onmt_admix.data.own import Files, Inputs, read_monolingual
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL, Manifest, Split
from onmt_admix.data.readers.formats import read_pairs
from onmt_admix.data.readers.pairs import Layout
from onmt_admix.data.scripts import looks_tokenized
from onmt_admix.smt.estimation import Material
from onmt_admix.smt.settings import NAME, ROUNDS, Settings
from onmt_admix.smt.training import MAX_TUNING_PAIRS, Training, tuning_sample
from onmt_admix.util.processes import cores as all_cores
from onmt_admix.util.staging import publish, staging


@dataclass(frozen=True)
class PhraseJob:
    inputs: Inputs
    langs: Sequence[str] = ()
    raw: bool = False  # else the text shows whether it is
    settings: Settings = Settings()
    rounds: int = ROUNDS
    seed: int = 1
    cores: int | None = None
    text_files: bool = True  # for other programs
    tuning_pairs: int = MAX_TUNING_PAIRS
    seconds: float = math.inf


def prepared_inputs(corpus: Path) -> Inputs:
    manifest = Manifest.read(corpus)

    def files(split: Split) -> Files:
        return [corpus / name for name in (split.source, split.references[0]) if name]

    dictionary, monolingual = (manifest.extras.get(name) for name in (DICTIONARY, MONOLINGUAL))
    return Inputs(
        Layout(),
        list(map(files, manifest.collections.values())),
        files(manifest.splits["valid"]),
        dictionary=[files(dictionary)] if dictionary else [],
        monolingual=files(monolingual) if monolingual else [],
    )


def train_phrases(job: PhraseJob, out: Path) -> None:
    log = partial(print, flush=True)
    with staging(out) as stage:
        material, valid = read_material(job, LeftOut(stage), log)
        training = Training(
            job.cores or all_cores(), log, job.settings, job.rounds, job.seed, job.seconds
        )
        model = training(material, tuning_sample(valid, job.tuning_pairs))
        replace(model, facts={"langs": list(job.langs), **model.facts}).write(stage)
        if job.text_files:
            model.write_text(stage)
        publish(stage, NAME)


def read_material(
    job: PhraseJob, left_out: LeftOut, log: Callable[[str], None]
) -> tuple[Material, list[tuple[str, str]]]:
    """And the validation pairs. Tables that knew those would be trusted too much in tuning."""
    inputs, collections = job.inputs, Collections(job.inputs.layout)
    valid = list(left_out.usable("valid", collections.read(inputs.valid)))
    streams = {
        "train": left_out.usable(
            "train", (p for files in inputs.train for p in collections.read(files))
        ),
        DICTIONARY: left_out.usable(
            DICTIONARY, (p for files in inputs.dictionary for p in read_pairs(files, inputs.layout))
        ),
        MONOLINGUAL: read_monolingual(inputs, left_out),
    }
    sets = {
        "valid": valid,
        **{name: list(left_out.unseen(name, x, valid)) for name, x in streams.items()},
    }
    for name, pairs in sets.items():
        counts = left_out.counts[name].items()
        if name in ("valid", "train"):
            left_out.require_pairs(name, len(pairs))
        if pairs or counts:
            reasons = "".join(f"; left out {count:,} {reason}" for reason, count in counts)
            log(f"{name}: {len(pairs):,} {'lines' if name == MONOLINGUAL else 'pairs'}{reasons}")
    left_out.flush()
    texts = {name: [(pair.source, pair.target) for pair in pairs] for name, pairs in sets.items()}
    raw = job.raw or not all(
        map(looks_tokenized, zip(*texts["valid"], *texts["train"], strict=True))
    )
    lines = [target for _, target in texts[MONOLINGUAL]]
    return Material(texts["train"], raw, texts[DICTIONARY], lines), texts["valid"]
