"""A build from start to end. Each step is skipped once its result is there."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from onmt_admix.data.prepared import manifest
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL
from onmt_admix.data.prepared.reading import read_config
from onmt_admix.pipeline import stages
from onmt_admix.pipeline.build import delivery, phrase_stages, record, report
from onmt_admix.pipeline.build.neural import NeuralModels
from onmt_admix.pipeline.build.site import CORPUS, Site
from onmt_admix.pipeline.combined_run import CombinedRun
from onmt_admix.pipeline.combining import CHOICE
from onmt_admix.pipeline.identity import Config, fingerprint
from onmt_admix.pipeline.machine import Slot, Stopped
from onmt_admix.pipeline.phrase_run import PhraseRun, phrase_config
from onmt_admix.pipeline.prepare import OwnCorpus, prepare_own
from onmt_admix.smt import settings
from onmt_admix.translate import folder
from onmt_admix.translate.combination import REVERSE
from onmt_admix.translate.folder import COMBINATION, NEURAL, PHRASES, Contents
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import locked
from onmt_admix.util.processes import on_stop_signal

MODEL, _LOCK = "model", ".lock"
_LEAST_VALID = 400


@contextmanager
def opened(corpus: OwnCorpus, out: Path, minutes: float | None) -> Iterator[Site]:
    """The folder, with its corpus prepared. Input that is refused leaves nothing behind."""
    names = {path.name for path in out.iterdir()} if out.is_dir() else set()
    if out.is_file() or (names - {_LOCK} and record.NAME not in names):
        raise UserError(f"{out} exists and is not an empty folder. Move it, or give another --out.")
    created = [path for path in (out, *out.parents) if not path.exists()]
    with locked(out / _LOCK, f"another build is writing to {out}."):
        ready = (out / CORPUS / manifest.NAME).exists()
        try:
            if not ready:
                (out / record.NAME).unlink(missing_ok=True)
                shutil.rmtree(out / CORPUS, ignore_errors=True)
            clock = record.Record(out, corpus, minutes)
            clock.save()
            ready = ready or bool(prepare_own(corpus, out / CORPUS, _LEAST_VALID))
        finally:
            for path in () if ready else (out / record.NAME, out / _LOCK, *created):
                with suppress(OSError):
                    path.rmdir() if path.is_dir() else path.unlink()
        try:
            yield Site(out, corpus, clock)
        finally:
            clock.save()


class Build:
    def __init__(self, site: Site):
        self._site, self._config = site, read_config(site.data / "train.yaml")
        for key in ("gpu_ranks", "world_size", "save_model"):  # a run sets its own
            self._config.pop(key, None)
        self._sources = [
            *list(site.manifest.collections)[1:],
            *{DICTIONARY, MONOLINGUAL} & site.manifest.extras.keys(),
        ]
        self._sources.sort(key=list(site.manifest.extras).index)

    def minutes(self) -> float:
        """An estimate."""
        times = self._site.timing
        neural = NeuralModels(self._site, self._config).seconds()
        return (
            times.minutes
            or (times.phrases * (1 + len(self._sources)) + neural + times.finishing) / 60
        )

    def run(self) -> report.Results:
        site = self._site
        with on_stop_signal(site.machine.stop):
            try:
                results = self._run()
            except Stopped:
                site.say("Stopped. The same command goes on from here.")
                sys.exit(128 + (site.machine.stopped_by or 2))
        report.write(results, site)
        return results

    def _run(self) -> report.Results:
        site, phrases = self._site, None
        if site.timing.suits_phrases:
            phrases = self._phrases()
        else:
            site.note("The phrase-based system was left out: the corpus is too large for it.")
        tuned = phrases.train(site.whole) if phrases else None
        curve = phrases.folder / "curve.json" if phrases else None

        def draw_curve(slot: Slot) -> None:
            if phrases and curve:
                site.make(
                    curve, phrase_stages.learning_curve, phrases.job(), tuned, curve, slot=slot
                )

        neural = NeuralModels(site, self._config)
        checkpoint = neural.train(tuned, [draw_curve])
        if site.record.once("curve", lambda: site.record.seconds_left > site.timing.phrases):
            draw_curve(site.whole)
        parts, contents, on_valid = self._chosen(phrases, checkpoint, neural.reverse)
        split = site.manifest.scored_split
        if split == "valid":
            outputs = on_valid or self._outputs(parts, contents, split)
        if phrases and not site.corpus.inputs.valid:
            site.say("Giving the held-out pairs back to the phrase-based system")
            whole = phrases.folder / "whole"
            site.make(
                whole / settings.NAME,
                phrase_stages.with_validation_pairs,
                phrases.job(),
                tuned,
                whole,
            )
            parts[PHRASES] = whole
        if split == "test":
            outputs = self._outputs(parts, contents, split)
        results = report.Results(
            contents.kind,
            split,
            site.sample(split),
            outputs,
            json.loads(curve.read_bytes()) if curve and curve.exists() else [],
            neural.forward.metrics() if neural.forward else [],
            site.scoring,
        )
        needed = parts if contents.kind == COMBINATION else {contents.kind: parts[contents.kind]}
        facts = {**contents.facts, "pairs": site.manifest.pairs, "scores": results.for_card()}
        delivery.deliver(needed, replace(contents, facts=facts), site.out / MODEL)
        return results

    def _phrases(self) -> PhraseRun:
        """With every source of text, and then without each that does not help."""
        site, left_out = self._site, list[str]()
        site.say("Training the phrase-based system")
        best = self._phrase_run(left_out)
        model = best.train(site.whole)
        if not (site.out / MODEL / folder.NAME).exists():
            delivery.deliver({PHRASES: model}, _contents_of(model), site.out / MODEL)
            site.say(f"{site.out / MODEL} can be used. A better one may take its place.")
        for name in self._sources:
            origin = site.manifest.extras[name].origin
            what = f"the collection {origin}" if origin else f"--{name}"
            if not site.record.once(
                name, lambda: site.record.seconds_left > 5 * site.timing.phrases
            ):
                site.note(
                    f"It was not tested whether {what} helps: --minutes left too little time."
                )
                continue
            site.say(f"Trying it without {what}")
            without = self._phrase_run([*left_out, name])
            gain = site.gain(model, other := without.train(site.whole))
            # A word list is mostly for words that validation lacks, so only a clear loss counts.
            if gain >= (-site.chance(model, other) if name == DICTIONARY else 0.01):
                site.note(f"Kept {what}: it changes validation BLEU plus chrF by {gain:+.1f}.")
            else:
                scope = " of the phrase-based system" * (name == MONOLINGUAL)
                site.note(f"Left {what} out{scope}: validation showed no gain ({gain:+.1f}).")
                best, model, left_out = without, other, [*left_out, name]
        self._config = _without(self._config, left_out)
        return best

    def _phrase_run(self, left_out: list[str]) -> PhraseRun:
        site = self._site
        text = "" if MONOLINGUAL in left_out else "".join(map(str, site.files(MONOLINGUAL)))
        neural = {**_without(self._config, left_out), "admix_teach_monolingual": text}
        config = phrase_config(neural, site.files("valid"), site.raw, 1)
        return site.phrase_run({**config, "langs": site.langs})

    def _chosen(
        self, phrases: PhraseRun | None, checkpoint: Path | None, reverse: Path | None
    ) -> tuple[dict[str, Path], Contents, dict[str, list[str]]]:
        """All parts, the best system, and the validation outputs that the choice was made by."""
        site = self._site
        if phrases and checkpoint:
            site.say("Tuning the combination")
            model = CombinedRun.of(phrases, site.whole, checkpoint, reverse).train(site.whole)
            parts = {x: model / x for x in (PHRASES, NEURAL, REVERSE) if (model / x).exists()}
            return parts, Contents.read(model), json.loads((model / CHOICE).read_bytes())
        if phrases:
            model = phrases.train(site.whole)
            return {PHRASES: model}, _contents_of(model), {}
        if not checkpoint:
            raise UserError("--minutes leaves too little time for a corpus of this size.")
        model = checkpoint.with_name("exported")
        site.make(model / folder.NAME, stages.export, checkpoint, model)
        return {NEURAL: model / NEURAL}, Contents.read(model), {}

    def _outputs(
        self, parts: dict[str, Path], contents: Contents, split: str
    ) -> dict[str, list[str]]:
        site = self._site
        site.say(f"Translating the {split} set")
        sources = [source for source, _ in site.sample(split)]
        key = {
            "parts": [str(path.relative_to(site.work)) for path in parts.values()],
            "sentences": sources,
        }
        output = site.work / "compared" / f"{fingerprint(key, {})}.json"
        if not output.exists():
            delivery.deliver(parts, contents, everything := site.work / "all")
            kinds = [
                *(x for x in (PHRASES, NEURAL) if x in parts),
                *[COMBINATION] * (len(parts) > 1),
            ]
            site.make(output, delivery.translate_with_each, everything, kinds, sources, output)
            shutil.rmtree(everything)
        return json.loads(output.read_bytes())


def _without(config: Config, names: list[str]) -> Config:
    return {**config, "data": {k: v for k, v in config["data"].items() if k not in names}}


def _contents_of(phrase_model: Path) -> Contents:
    return Contents(PHRASES, json.loads((phrase_model / settings.NAME).read_bytes())["facts"])
