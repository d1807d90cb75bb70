"""An experiment's scores as data, and as a Markdown page with plots."""

import json
import re
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from onmt_admix.evaluate.robustness import LEVELS
from onmt_admix.evaluate.scores import Lines, compare
from onmt_admix.pipeline.experiment.grid import Grid
from onmt_admix.pipeline.experiment.runner import Outcome
from onmt_admix.util.files import replacing, write_lines
from onmt_admix.util.tables import markdown_table

Results = dict[str, Any]


def collect(
    grid: Grid, outcomes: Sequence[Outcome], references: Callable[[str], list[Lines]]
) -> Results:
    """What `<grid>.json` holds. A p-value is of a system's first seed against the baseline's."""
    done = {s.name: [o for o in outcomes if o.system is s and not o.error] for s in grid.systems}
    systems: Results = {
        system.name: {
            "published": system.published,
            "p_value": {},
            "runs": [_describe(outcome) for outcome in done[system.name]],
        }
        for system in grid.systems
    }
    firsts = [runs[0] for runs in done.values() if runs]
    for split in grid.splits if done[grid.systems[0].name] else ():
        translations = [outcome.translations[split] for outcome in firsts]
        for outcome, scores in zip(
            firsts, compare(translations, references(split), grid.scoring), strict=True
        ):
            systems[outcome.system.name]["p_value"][split] = scores.bleu.p_value
    manifest, pairs = grid.manifest, grid.manifest.splits["train"].pairs
    return {
        "format": 1,
        "corpus": f"{manifest.src_lang}-{manifest.tgt_lang}, {pairs:,} training pairs",
        "splits": grid.splits,
        "signature": firsts[0].scores[grid.splits[0]].bleu.signature if firsts else None,
        **{
            f"{split}_bleu": {k: [r["bleu"][split] for r in v["runs"]] for k, v in systems.items()}
            for split in grid.splits
        },
        "systems": systems,
        "missing": [f"{o.system.name}, seed {o.seed}: {o.error}" for o in outcomes if o.error],
    }


def _describe(outcome: Outcome) -> Results:
    assert outcome.run
    return {
        "seed": outcome.seed,
        "folder": outcome.run.folder.name,
        "seconds": outcome.run.seconds(),
        "bleu": {split: round(s.bleu.value, 2) for split, s in outcome.scores.items()},
        "chrf": {split: round(s.chrf.value, 2) for split, s in outcome.scores.items()},
        "noisy_bleu": [round(bleu, 2) for bleu in outcome.noisy_bleu],
        "valid_ce": outcome.run.curve(),
    }


def write_report(results: Results, out: Path, name: str) -> Path:
    systems = {name: system for name, system in results["systems"].items() if system["runs"]}
    page = [f"# {name}", "", f"{results['corpus']}. BLEU: `{results['signature']}`.", ""]
    if systems:
        page += [
            *_scores_table(systems, results["splits"]),
            "",
            "± is the standard deviation over seeds. p is from a paired bootstrap test of a",
            "system's first seed against the first system's, and does not cover the seeds' spread.",
            "",
            *_robustness_table(systems),
            f"![BLEU by system, and learning curves](<{name}.png>)",
        ]
        _plot(systems, results["splits"][-1], out / f"{name}.png")
    if results["missing"]:
        page += ["", "Missing:", "", *(f"    {line}" for line in results["missing"])]
    # One line per list of numbers keeps the file short.
    text = re.sub(
        r"\[[\d\s.,\[\]-]+\]", lambda m: json.dumps(json.loads(m[0])), json.dumps(results, indent=1)
    )
    write_lines(out / f"{name}.json", [text])
    write_lines(out / f"{name}.md", page)
    return out / f"{name}.md"


def _mean(values: Sequence[float]) -> str:
    spread = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.2f}{spread}"


def _scores_table(systems: Results, splits: Sequence[str]) -> list[str]:
    published = any(system["published"] for system in systems.values())
    header = [
        "system",
        "seeds",
        *(title for s in splits for title in (f"{s} BLEU", "p")),
        "minutes",
    ]
    rows = []
    for name, system in systems.items():
        runs = system["runs"]
        row = [name, len(runs)]
        for split in splits:
            p = system["p_value"].get(split)
            row += [_mean([run["bleu"][split] for run in runs]), f"{p:.3f}" if p else ""]
        row.append(f"{statistics.mean(run['seconds'] for run in runs) / 60:.1f}")
        rows.append(row + [system["published"] or ""] * published)
    return markdown_table(header + ["published (test)"] * published, rows)


def _robustness_table(systems: Results) -> list[str]:
    rows = [
        [name, *map(_mean, zip(*(run["noisy_bleu"] for run in system["runs"]), strict=True))]
        for name, system in systems.items()
    ]
    header = ["validation BLEU, words replaced", *map(str, range(LEVELS))]
    return [*markdown_table(header, rows), ""] if len(rows[0]) > 1 else []


def _plot(systems: Results, split: str, path: Path) -> None:
    figure = Figure(figsize=(11, max(3.5, 0.3 * len(systems) + 1)), layout="constrained")
    scores, curves = figure.subplots(1, 2)
    for row, (name, system) in enumerate(systems.items()):
        bleus, colour = [run["bleu"][split] for run in system["runs"]], f"C{row}"
        scores.plot(bleus, [name] * len(bleus), "o", color=colour)
        if curve := system["runs"][0]["valid_ce"]:
            style = "-" if row < 10 else "--"
            curves.plot(*zip(*curve, strict=True), style, color=colour, label=name)
    scores.invert_yaxis()
    scores.grid(alpha=0.3)
    scores.set_xlabel(f"{split} BLEU, one dot per seed")
    curves.set(xlabel="step", ylabel="validation cross-entropy, first seed")
    if curves.lines:
        curves.legend(fontsize="small")
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=80)
