"""Translate target-side text with a reverse model, and write a config that trains on both corpora.

The text must look like the corpus's target side: raw if that is raw, tokenised if it is tokenised.
Stop it at any time and give the same command again to go on.

example:
  onmt_admix backtranslate --model en-de.pt --text news.en --config data/de-en/train.yaml --out bt
  onmt_train -config bt/train.yaml
"""

import argparse
import shlex
from pathlib import Path

from onmt_admix.pipeline.backtranslation import Backtranslation
from onmt_admix.util.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, required=True, help="translates target to source")
    parser.add_argument("--text", type=Path, required=True, help="monolingual text, or a .gz of it")
    parser.add_argument("--config", type=Path, required=True, help="trains the wanted direction")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--beam", type=int, default=5, help="beam size (default: 5)")


def run(args: argparse.Namespace) -> None:
    if args.beam < 1:
        raise UserError("--beam must be 1 or more.")
    pairs, dropped = Backtranslation(args.model, args.text, args.config, args.out, args.beam).run()
    print(f"{pairs:,} synthetic pairs.")
    for reason, count in dropped.items():
        print(f"Left out: {count:,} {reason}.")
    print(f"Next: onmt_train -config {shlex.quote(str(args.out / 'train.yaml'))}")
