"""BLEU, chrF and chrF++ from sacreBLEU, with their signatures, p-values and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from sacrebleu.metrics import CHRF
from sacrebleu.metrics.base import Metric

from onmt_admix.data.readers.aligned import read_aligned
from onmt_admix.data.readers.formats import read_side
from onmt_admix.data.readers.pairs import Layout
from onmt_admix.data.scoring import Scoring, bleu_metric
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import tidy

Lines = Sequence[str]

MAX_LINES = 50_000
RESAMPLES, _SEED = 1000, 12345
_BLOCK = 500  # lines whose n-grams are in memory at once


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    p_value: float | None = None  # against the first system of a comparison
    margin: float | None = None  # in a comparison: half of the 95% confidence interval


@dataclass(frozen=True)
class Scores:
    bleu: Score
    chrf: Score
    chrf_plus: Score  # chrF++


def read_systems(
    hypotheses: Sequence[Path], references: Sequence[Path], layout: Layout
) -> tuple[list[Lines], list[Lines]]:
    """The lines of each system and of each reference, checked to be aligned."""
    paths = [*hypotheses, *references]
    rows = list(
        islice(read_aligned(paths, [read_side(p, layout, 1) for p in paths]), MAX_LINES + 1)
    )
    if len(rows) > MAX_LINES:
        raise UserError(f"{references[0]} has over {MAX_LINES:,} lines. Score a sample of them.")
    columns: list[Lines] = [[row[n] for row in rows] for n in range(len(paths))]
    for path, lines in zip(references, columns[len(hypotheses) :], strict=True):
        if not any(lines):
            raise UserError(f"{path}: the reference is empty.")
    return columns[: len(hypotheses)], columns[len(hypotheses) :]


def score(system: Lines, references: Sequence[Lines], scoring: Scoring) -> Scores:
    """One system's scores. Each of `references` is one whole translation of the test set."""
    return compare([system], references, scoring)[0]


def compare(
    systems: Sequence[Lines], references: Sequence[Lines], scoring: Scoring
) -> list[Scores]:
    """Every system's scores. Each one after the first has p-values against the first."""
    lengths = {len(lines) for lines in (*systems, *references)}
    if len(lengths) != 1 or not references or not references[0]:
        raise UserError(f"systems and references need equal, non-zero lengths: {sorted(lengths)}.")
    systems, references = ([list(map(tidy, lines)) for lines in x] for x in (systems, references))
    metrics = [
        bleu_metric(references[0], scoring),
        *(CHRF(lowercase=scoring.lowercase, word_order=order) for order in (0, 2)),
    ]
    by_metric = (_scores(metric, systems, references) for metric in metrics)
    return [Scores(*scores) for scores in zip(*by_metric, strict=True)]


def _scores(metric: Metric, systems: Sequence[Lines], references: Sequence[Lines]) -> list[Score]:
    """sacreBLEU's own paired bootstrap holds every resample of every line in memory."""
    size, blocks = len(references[0]), []
    for start in range(0, size, _BLOCK):
        part = slice(start, start + _BLOCK)
        metric._ref_cache = metric._cache_references([lines[part] for lines in references])
        found = [metric._extract_corpus_statistics(lines[part], None) for lines in systems]
        blocks.append(np.array(found, float))
    counts = np.concatenate(blocks, axis=1)  # [systems, lines, statistics]

    def values(weights: np.ndarray) -> list[float]:
        return [metric._compute_score_from_stats(row).score for row in (weights @ counts).tolist()]

    whole, signature = values(np.ones(size)), metric.get_signature()
    if len(systems) == 1:
        return [Score(whole[0], str(signature))]
    signature.update("bs", RESAMPLES)
    signature.update("seed", _SEED)
    rng = np.random.default_rng(_SEED)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    resampled = np.array(list(map(values, draws)))
    gaps = np.abs(resampled - resampled[:, :1])
    beyond = (gaps - gaps.mean(0) > np.abs(np.subtract(whole, whole[0]))).sum(0)
    margins = np.diff(np.quantile(resampled, [0.025, 0.975], axis=0), axis=0)[0] / 2
    p_values = np.where(np.equal(whole, whole[0]), 1, (beyond + 1) / (RESAMPLES + 1)).tolist()
    rows = zip(whole, [None, *p_values[1:]], margins.tolist(), strict=True)
    return [Score(value, str(signature), p, margin) for value, p, margin in rows]


def doubts(system: Lines, references: Sequence[Lines], scoring: Scoring) -> list[str]:
    """Signs that a system's text is not in the form that its score assumes."""

    def spaced_periods(lines: Lines) -> bool:
        return sum(x.endswith(" .") for x in lines) > sum(x.endswith(".") for x in lines) / 2

    def cased(lines: Lines) -> bool:
        return any(line != line.lower() for line in lines)

    def subwords(lines: Lines) -> bool:
        return any(mark in line for line in lines for mark in ("@@ ", "￭", "▁"))

    reference, found = references[0], []
    if subwords(system) and not subwords(reference):
        found.append("it holds subword marks (@@, ￭ or ▁). Join the subwords first.")
    if spaced_periods(system) and not scoring.tokenized:
        found.append("it looks tokenised. Detokenise it, or add --tokenized.")
    if (
        scoring.tokenized
        and not spaced_periods(reference)
        and any(x[-1:] == "." for x in reference)
    ):
        found.append("--tokenized is set, but the reference does not look tokenised.")
    if any(system) and cased(system) != cased(reference) and not scoring.lowercase:
        found.append("only one of it and the reference is in lower case. Add --lowercase.")
    return found
