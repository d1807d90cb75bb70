"""Make a model folder: it holds all that it needs, can be moved, and runs without torch.

example:
  onmt_admix export data/mine/run/model_best.pt --out model
"""

import argparse
import shlex
from pathlib import Path

from onmt_admix.pipeline.stages import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a checkpoint, or a folder that `smt train` wrote"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )


def run(args: argparse.Namespace) -> None:
    export(args.model, args.out)
    print(f"Next: onmt_admix translate {shlex.quote(str(args.out))} --src FILE")
