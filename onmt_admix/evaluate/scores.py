"""BLEU and chrF with their signatures, and paired bootstrap p-values, all from sacreBLEU."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import cast

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import PairedTest, Result

from onmt_admix.data.formats import read_aligned
from onmt_admix.data.scripts import unspaced_script
from onmt_admix.util.errors import UserError

Lines = Sequence[str]

MAX_LINES = 50_000  # sacreBLEU holds every line's n-grams, and every resample, in memory
RESAMPLES = 1000
# Japanese goes by characters: ja-mecab is an extra install, and a score must not depend on that.
TOKENIZERS = {None: "13a", "chinese": "zh", "japanese": "char", "other": "char"}
LONGEST_MEAN_WORD = {"chinese": 3, "japanese": 4, "other": 9}  # in segmented text, in characters


@dataclass(frozen=True)
class Scoring:
    tokenized: bool = False  # multi-bleu.perl's BLEU: no tokeniser and no smoothing
    lowercase: bool = False
    bleu_tokenizer: str | None = None  # sacreBLEU's name; None follows the references' script


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    p_value: float | None = None  # against the first system of a comparison


@dataclass(frozen=True)
class Scores:
    bleu: Score
    chrf: Score


def read_systems(
    hypotheses: Sequence[Path], references: Sequence[Path]
) -> tuple[list[Lines], list[Lines]]:
    """The lines of each system and of each reference, checked to be aligned."""
    rows = list(islice(read_aligned([*hypotheses, *references]), MAX_LINES + 1))
    if len(rows) > MAX_LINES:
        raise UserError(f"{references[0]} has over {MAX_LINES:,} lines. Score a sample of them.")
    columns: list[Lines] = [[r[n] for r in rows] for n in range(len(hypotheses) + len(references))]
    for path, lines in zip(references, columns[len(hypotheses) :], strict=True):
        if not any(lines):
            raise UserError(f"{path}: the reference is empty.")
    return columns[: len(hypotheses)], columns[len(hypotheses) :]


def score(system: Lines, references: Sequence[Lines], scoring: Scoring) -> Scores:
    """One system's scores. Each of `references` is one whole translation of the test set."""
    scores = [
        Score(metric.corpus_score(system, references).score, str(metric.get_signature()))
        for metric in _metrics([system], references, scoring)
    ]
    return Scores(*scores)


def compare(
    systems: Sequence[Lines], references: Sequence[Lines], scoring: Scoring
) -> list[Scores]:
    """Every system's scores. Each one after the first has p-values against the first."""
    if len(systems) == 1:
        return [score(systems[0], references, scoring)]
    named = [(str(number), lines) for number, lines in enumerate(systems)]
    by_metric = []
    for metric in _metrics(systems, references, scoring):
        signatures, results = PairedTest(named, {"": metric}, references, "bs", RESAMPLES)()
        ((name, signature),) = signatures.items()
        first, *others = cast(list[Result], results[name])
        by_metric.append(
            [Score(first.score, str(signature))]
            # sacreBLEU gives a difference of exactly zero its smallest p-value.
            + [
                Score(r.score, str(signature), 1.0 if r.score == first.score else r.p_value)
                for r in others
            ]
        )
    return [Scores(*scores) for scores in zip(*by_metric, strict=True)]


def doubts(system: Lines, references: Sequence[Lines], scoring: Scoring) -> list[str]:
    """Signs that a system's text is not in the form that its score assumes."""

    def spaced_periods(lines: Lines) -> bool:
        return sum(x.endswith(" .") for x in lines) > sum(x.endswith(".") for x in lines) / 2

    def cased(lines: Lines) -> bool:
        return any(line != line.lower() for line in lines)

    def subwords(lines: Lines) -> bool:
        return any(mark in line for line in lines for mark in ("@@ ", "￭", "▁"))

    def decomposed(lines: Lines) -> bool:
        return sum(not unicodedata.is_normalized("NFC", x) for x in lines) > len(lines) / 20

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
    if decomposed(system) != decomposed(reference):
        found.append("it and the reference encode accents differently. Normalise both to NFC.")
    return found


def _metrics(
    systems: Sequence[Lines], references: Sequence[Lines], scoring: Scoring
) -> list[Metric]:
    lengths = {len(lines) for lines in (*systems, *references)}
    if len(lengths) != 1 or not references or not references[0]:
        raise UserError(f"systems and references need equal, non-zero lengths: {sorted(lengths)}.")
    return [bleu_metric(references[0], scoring), CHRF(lowercase=scoring.lowercase)]


def bleu_metric(reference: Lines, scoring: Scoring) -> BLEU:
    """BLEU with the tokeniser that suits the reference's script."""
    script = unspaced_script(reference[:2000])
    if scoring.tokenized:
        words = " ".join(reference).split()
        if script and sum(map(len, words)) > LONGEST_MEAN_WORD[script] * len(words):
            raise UserError(
                "--tokenized: the reference has no spaces between its words, so BLEU would "
                "compare whole phrases. Leave --tokenized out, or segment the text."
            )
    tokenizer = "none" if scoring.tokenized else scoring.bleu_tokenizer or TOKENIZERS[script]
    smoothing = "none" if scoring.tokenized else "exp"
    try:
        return BLEU(scoring.lowercase, force=True, tokenize=tokenizer, smooth_method=smoothing)
    except RuntimeError as error:  # says which extra package the tokeniser needs
        raise UserError(" ".join(str(error).split())) from None
