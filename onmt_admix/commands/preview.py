"""Show some of a config's training pairs as its method sees them: each view with its weight.

Changed tokens are in [brackets], and a dropped one is [_].

example:
  onmt_admix preview yaml_configs/deen_admix.yaml --pairs 5
"""

import argparse
import sys
from collections.abc import Iterator, Sequence

from onmt_admix.core.pairs import Side
from onmt_admix.core.plan import Mix
from onmt_admix.host.training.preview import sample_plans
from onmt_admix.methods.admix import AdMix
from onmt_admix.util.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a config for onmt_train")
    parser.add_argument("--pairs", type=int, default=3, help="per corpus (default: 3)")
    parser.add_argument("--seed", type=int, default=1, help="another seed shows other pairs")


def run(args: argparse.Namespace) -> None:
    if args.pairs < 1 or args.seed < 0:
        raise UserError("--pairs must be 1 or more, and --seed 0 or more.")
    for corpus, method, plan, tokens in sample_plans(args.config, args.pairs, args.seed):
        print(f"Corpus {corpus}: {method}")
        names = ["clean", *method.operations] if isinstance(method, AdMix) else []
        pairs, branch = plan.pairs, plan.branches[-1]
        for row in range(len(pairs)):
            print()
            for name, side, mix in (("src", pairs.src, branch.src), ("tgt", pairs.tgt, branch.tgt)):
                print(f"{name}: {_words(side, Mix.clean(side), row, 0, tokens[name])}")
                for line in _views(side, mix, row, names, tokens[name]):
                    print(f"  {line}")


def _views(
    side: Side, mix: Mix, row: int, names: list[str], tokens: Sequence[str]
) -> Iterator[str]:
    for view, weight in enumerate(mix.weights[row].max(0)):
        name = names[view].removeprefix("admix_") if names else f"view {view + 1}"
        yield f"{weight:.2f} × {name:8}{_words(side, mix, row, view, tokens)}"


def _words(side: Side, mix: Mix, row: int, view: int, tokens: Sequence[str]) -> str:
    length, words = side.length[row], []
    clean, ids, weights = (
        side.ids[row, :length, 0],
        mix.ids[row, :, view, 0],
        mix.weights[row, :, view],
    )
    for before, after, weight in zip(clean, ids, weights, strict=False):
        dropped = weight == 0 < weights.max()
        word = tokens[after]
        if dropped or after != before:
            word = f"[{'_' if dropped else word}]"
            word = f"\033[1;31m{word}\033[0m" if sys.stdout.isatty() else word
        words.append(word)
    return " ".join(words)
