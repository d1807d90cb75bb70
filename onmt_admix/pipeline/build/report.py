"""`report.md`: what a build gave, for a reader who knows nothing of machine translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex
from sacrebleu.metrics import CHRF

from onmt_admix.data import cleaning
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL
from onmt_admix.data.scoring import Scoring
from onmt_admix.evaluate.scores import Score, Scores, compare
from onmt_admix.pipeline.build.site import CORPUS, Site
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.tables import as_text, markdown_table

NAME, COPYING = "report.md", "copying the input"
_SAMPLES = {
    "among the best": 0.95,
    "good": 0.75,
    "typical": 0.5,
    "poor": 0.25,
    "among the worst": 0.05,
}
_WORD = regex.compile(r"\p{Han}|[\p{L}\p{M}]+")


@dataclass
class Results:
    kind: str  # of the system that was chosen
    split: str
    pairs: Sequence[tuple[str, str]]
    outputs: dict[str, list[str]]  # by system
    by_pairs: Sequence[Sequence[float]]  # the phrase-based system's chrF++
    by_steps: Sequence[dict[str, float]]  # the neural run's metrics
    scoring: Scoring

    @cached_property
    def scores(self) -> dict[str, Scores]:
        sources, references = zip(*self.pairs, strict=True)
        systems = {COPYING: sources, **self.outputs}
        return dict(
            zip(systems, compare(list(systems.values()), [references], self.scoring), strict=True)
        )

    @property
    def set_name(self) -> str:
        return "test" if self.split == "test" else "validation"

    def for_card(self) -> dict[str, float]:
        scores = self.scores[self.kind]
        named = {"chrF++": scores.chrf_plus, "BLEU": scores.bleu}
        return {f"{self.set_name} {name}": round(x.value, 2) for name, x in named.items()}

    def verdict(self) -> str:
        ours, copied = (self.scores[name].chrf_plus for name in (self.kind, COPYING))
        figures = f"chrF++ {ours.value:.1f}, against {copied.value:.1f} for {COPYING}"
        if ours.value <= copied.value or (ours.p_value or 1) > 0.05:
            return f"The model is no better than copying the input: {figures}. Do not rely on it."
        return f"The model scores {figures}."


def write(results: Results, site: Site) -> None:
    sections = {
        "Scores": _scores(results),
        "Sample translations": _samples(results),
        "Learning curve": _curves(results),
        "Your text, and what was left out": _data(site),
        "What would help most": (f"- {line}" for line in _advice(results, site)),
    }
    lines = [
        f"# Your translator from {' to '.join(map(as_text, site.langs))}",
        "",
        f"**{results.verdict()}**",
        "",
        f"The folder `model` holds the system that did best on validation pairs: {results.kind}.",
        "Have a person check whatever matters. To use it, from this folder:",
        "",
        "    onmt_admix translate model --src FILE",
    ]
    for title, body in sections.items():
        lines += ["", f"## {title}", "", *body]
    write_lines(site.out / NAME, lines)


def _scores(results: Results) -> Iterator[str]:
    def cell(score: Score) -> str:
        return f"{score.value:.1f} ± {score.margin:.1f}"

    rows = (
        [f"**{name}**" if name == results.kind else name, *map(cell, (x.chrf_plus, x.bleu, x.chrf))]
        for name, x in results.scores.items()
    )
    yield from markdown_table(["system", "chrF++", "BLEU", "chrF"], rows)
    yield ""
    yield f"Measured on {len(results.pairs):,} {results.set_name} pairs, which were not trained on."
    if results.split != "test":
        yield "Those pairs also tuned the systems, so other text will score a little lower."
    yield "Each score runs from 0 to 100, and says how much of a person's translation the system's"
    yield "matches. BLEU counts whole words, and is low for languages with long words. chrF counts"
    yield "letters, and chrF++ both. ± gives the 95% confidence interval: how far the score might"
    yield "move with other sentences of the same kind."


def _samples(results: Results) -> Iterator[str]:
    metric, texts = CHRF(word_order=2), results.outputs[results.kind]
    rows = zip(texts, results.pairs, strict=True)
    ranked = sorted((metric.sentence_score(x, [pair[1]]).score, *pair, x) for x, pair in rows)
    yield "From good to bad. They are picked by their score alone."
    for label, place in _SAMPLES.items():
        score, *lines = ranked[int(place * len(ranked))]
        yield from ("", f"**{label.capitalize()}** (chrF++ {score:.0f})", "")
        for role, line in zip(("source", "a person", "the model"), lines, strict=True):
            yield f"- {role}: {as_text(line)}"


def _curves(results: Results) -> Iterator[str]:
    def table(header: list[str], points: Sequence[Sequence[float]]) -> list[str]:
        rows = ([f"{x:,} {'█' * round(y / 2)}", f"{y:.1f}"] for x, y in points)
        return markdown_table(header, rows)

    by_steps = [(x["step"], x["valid_accuracy"]) for x in results.by_steps if "valid_accuracy" in x]
    if results.by_pairs:
        yield from ("The phrase-based system, trained on a part of your pairs:", "")
        yield from table(["pairs", "validation chrF++"], results.by_pairs)
    if by_steps:
        yield from [""] * bool(results.by_pairs)
        yield from (
            "The neural system in training, and how often it foresaw the next piece of a word:",
            "",
        )
        yield from table(["steps", "validation accuracy, %"], by_steps)
    if not (results.by_pairs or by_steps):
        yield "--minutes left no time to draw one."


def _data(site: Site) -> Iterator[str]:
    sets = {**site.manifest.collections, **site.manifest.splits, **site.manifest.extras}
    rows = (
        [
            f"{name} ({as_text(x.origin)})" if x.origin else name,
            f"{x.pairs:,}",
            f"{sum(x.dropped.values()):,}",
        ]
        for name, x in sets.items()
    )
    yield from markdown_table(["set", "lines", "left out"], rows)
    yield ""
    for name, split in sets.items():
        yield from (f"- {name}: left out {n:,} {reason}." for reason, n in split.dropped.items())
    if (site.data / cleaning.NAME).exists():
        yield f"- `{CORPUS}/{cleaning.NAME}` lists each, with its file and line."
    yield from (f"- {as_text(note)}" for note in site.notes)


def _advice(results: Results, site: Site) -> Iterator[str]:
    manifest = site.manifest
    if len(results.by_pairs) > 1:
        gain = results.by_pairs[-1][1] - results.by_pairs[-2][1]
        yield (
            f"**More pairs** of the kind that you want to translate. The last doubling changed "
            f"chrF++ by {gain:+.1f}, and the next is likely to do about the same."
            if gain > 0.5
            else "**Pairs that are more like the text that you want to translate.** More of the "
            f"same would do little: the last doubling changed chrF++ by {gain:+.1f}."
        )
    else:
        yield "**More pairs** of the kind that you want to translate."
    files = [
        site.files(name)[0] for name in (*manifest.collections, DICTIONARY) if site.files(name)
    ]
    words = [word for source, _ in results.pairs for word in _WORD.findall(source.lower())]
    unknown = set(words)
    for line in (line for path in files for line in read_lines(path)):
        unknown.difference_update(_WORD.findall(line.lower()))
    if (share := sum(word in unknown for word in words) / max(1, len(words))) > 0.03:
        yield (
            f"**A word list** (`--dictionary`). {share:.0%} of the words in the "
            f"{results.set_name} sources never occur in your training text."
        )
    if MONOLINGUAL not in manifest.extras:
        yield f"**Plain text in {as_text(site.langs[1])}** (`--monolingual`), on the same subjects."
    if sum(sum(x.dropped.values()) for x in manifest.collections.values()) > manifest.pairs / 10:
        yield "**A look at the pairs that were left out.** They are many, and some may be mended."
    if site.record.minutes:
        yield "**More time.** Run the command again, with more `--minutes` or with none."
