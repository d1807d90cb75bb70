"""BLEU, chrF and chrF++ with their signatures. Several systems get p-values against the first.

examples:
  onmt_admix score test.hyp.en --ref test.en
  onmt_admix score baseline.en admix.en --ref test.en --tokenized --lowercase
"""

import argparse
import json
import sys
from pathlib import Path

from onmt_admix.commands.arguments import add_langs_argument, add_table_arguments, layout_from
from onmt_admix.evaluate.scores import Score, Scores, Scoring, compare, doubts, read_systems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "systems", nargs="+", type=Path, metavar="HYP", help="translations, one file per system"
    )
    add_scoring_arguments(parser)
    add_langs_argument(parser)
    add_table_arguments(parser)
    parser.add_argument(
        "--json", action="store_true", help="print an object, or a list for several systems"
    )


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ref",
        nargs="+",
        action="extend",
        type=Path,
        required=True,
        help="references, one file each",
    )
    words = parser.add_mutually_exclusive_group()
    words.add_argument(
        "--tokenized", action="store_true", help="the text is tokenised: multi-bleu.perl's BLEU"
    )
    words.add_argument(
        "--bleu-tokenizer",
        choices=["13a", "intl", "zh", "char", "ja-mecab", "ko-mecab"],
        help="sacreBLEU's tokeniser (default: by the references' script)",
    )
    parser.add_argument("--lowercase", action="store_true", help="ignore case")


def scoring_from(args: argparse.Namespace) -> Scoring:
    return Scoring(args.tokenized, args.lowercase, args.bleu_tokenizer)


def run(args: argparse.Namespace) -> None:
    scoring = scoring_from(args)
    systems, references = read_systems(args.systems, args.ref, layout_from(args, args.langs))
    results = compare(systems, references, scoring)
    for path, lines in zip(args.systems, systems, strict=True):
        for doubt in doubts(lines, references, scoring):
            print(f"warning: {path}: {doubt}", file=sys.stderr)
    named = list(zip(map(str, args.systems), results, strict=True))
    if args.json:
        objects = [_as_object(*result) for result in named]
        print(json.dumps(objects if len(objects) > 1 else objects[0]))
        return
    width = max(len(name) for name, _ in named)
    for name, scores in named:
        print(f"{name:{width}}", *(f"{x} {_cell(score)}" for x, score in _named(scores)), sep="  ")
    print(*(f"{name}: {score.signature}" for name, score in _named(results[0])), sep="\n")


def _named(scores: Scores) -> list[tuple[str, Score]]:
    return [("BLEU", scores.bleu), ("chrF", scores.chrf), ("chrF++", scores.chrf_plus)]


def _cell(score: Score) -> str:
    return f"{score.value:5.2f}" + ("" if score.p_value is None else f" (p = {score.p_value:.3f})")


def _as_object(system: str, scores: Scores) -> dict[str, str | float]:
    fields: dict[str, str | float] = {"system": system}
    for title, score in _named(scores):
        name = title.lower()
        fields[name] = score.value
        fields[f"{name}_signature"] = score.signature
        if score.p_value is not None:
            fields[f"{name}_p_value"] = score.p_value
    return fields
