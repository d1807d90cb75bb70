"""Train, average, translate and score each system of a grid with each seed, and write a report.

Stop it at any time and give the same command again: it does only what is missing or has changed.

example:
  onmt_admix experiment yaml_configs/experiments/table1.yaml --corpus data/multi30k
"""

import argparse
import sys
from pathlib import Path

from onmt_admix.pipeline.experiment.grid import read_grid
from onmt_admix.pipeline.experiment.report import collect, write_report
from onmt_admix.pipeline.experiment.runner import Runner
from onmt_admix.pipeline.machine import Machine, visible_gpus
from onmt_admix.util.errors import UserError
from onmt_admix.util.processes import cores, on_stop_signal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grid", type=Path, metavar="GRID.yaml")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="a folder that prepare wrote")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="for runs and reports (default: CORPUS/experiments)"
    )
    parser.add_argument("--monolingual", type=Path, metavar="FILE", help="text to back-translate")
    parser.add_argument(
        "--tokenized", action="store_true", help="score as tokenised text, whatever the corpus says"
    )
    parser.add_argument("--cores", type=int, default=cores(), help="how many to use (default: all)")
    parser.add_argument(
        "--gpus",
        nargs="*",
        default=visible_gpus(),
        metavar="ID",
        help="one run at a time per entry, so 0 0 shares a card (default: each GPU once)",
    )


def _log(line: str) -> None:
    print(f"{line}\n", end="", flush=True)  # one write, as several threads log


def run(args: argparse.Namespace) -> None:
    if args.cores < 1:
        raise UserError("--cores must be 1 or more.")
    grid = read_grid(args.grid, args.corpus, args.monolingual, args.tokenized)
    out = args.out or grid.corpus / "experiments"
    machine = Machine(args.cores, args.gpus, sum(len(system.seeds) for system in grid.systems))
    runner = Runner(grid, out, machine, _log)
    with on_stop_signal(machine.stop):
        outcomes = runner.run()
    results = collect(grid, outcomes, runner.references)
    print(f"Report: {write_report(results, out, grid.name)}")
    if machine.stopped_by:
        sys.exit(128 + machine.stopped_by)
    if results["missing"]:
        raise UserError(f"{len(results['missing'])} run(s) failed, first {results['missing'][0]}")
