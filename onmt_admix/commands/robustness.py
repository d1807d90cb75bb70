"""Score models on text in which 0 to 3 words per sentence are replaced by similar ones.

The neighbours come from one model's embeddings and a seed, so every model sees the same text.

example:
  onmt_admix robustness baseline.pt admix.pt --src valid.de --ref valid.en \\
      --config translate.yaml --out runs/robustness --tokenized
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from onmt_admix.commands.score import add_scoring_arguments, scoring_from
from onmt_admix.data.readers.aligned import read_text
from onmt_admix.data.readers.pairs import Layout
from onmt_admix.evaluate.robustness import LEVELS, split_levels, write_noisy
from onmt_admix.evaluate.scores import read_systems, score
from onmt_admix.pipeline import stages
from onmt_admix.util.errors import UserError
from onmt_admix.util.tables import markdown_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL", help="checkpoints")
    parser.add_argument("--src", type=Path, required=True, help="the text to translate")
    add_scoring_arguments(parser)
    parser.add_argument("--config", type=Path, help="options for onmt_translate")
    parser.add_argument(
        "--embeddings", type=Path, metavar="MODEL", help="gives the neighbours (default: the first)"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="a new folder that keeps the noisy text and translations",
    )
    parser.add_argument("--json", action="store_true", help="print each model's four BLEU scores")


def run(args: argparse.Namespace) -> None:
    _, references = read_systems([args.src], args.ref, Layout())
    for path in (*args.models, *filter(None, [args.config])):
        path.stat()
    if args.out and args.out.exists() and any(args.out.iterdir()):
        raise UserError(f"{args.out} is not empty. Choose a new folder.")
    results, options = {}, ["-config", str(args.config)] if args.config else []
    with TemporaryDirectory() as scratch:
        out = args.out or Path(scratch)
        write_noisy(args.embeddings or args.models[0], args.src, out / "noisy.src", args.seed)
        for number, model in enumerate(args.models, 1):
            print(f"Translating with {model} ({number} of {len(args.models)})", file=sys.stderr)
            output = out / f"{number}.{model.stem}.hyp"
            stages.translate(model, out / "noisy.src", output, options)
            levels = split_levels(list(read_text(output)))
            results[str(model)] = [
                score(level[: len(references[0])], references, scoring_from(args)).bleu.value
                for level in levels
            ]
    rows = [[model, *(f"{bleu:.2f}" for bleu in scores)] for model, scores in results.items()]
    table = markdown_table(["BLEU, words replaced", *map(str, range(LEVELS))], rows)
    print(json.dumps(results) if args.json else "\n".join(table))
