"""From your files to the best translator that they allow: DIR/model, and DIR/report.md.

It trains a phrase-based and a neural system, tunes their combination, and keeps the best of the
three. Stop it at any time, and give the same command again to go on.

examples:
  onmt_admix build --langs en zu --train corpus.xlsx --out zulu
  onmt_admix translate zulu/model --src news.txt
"""

import argparse
import shlex

from onmt_admix.commands import own_corpus
from onmt_admix.commands.prepare import own_from
from onmt_admix.pipeline.build import report
from onmt_admix.pipeline.build.runner import MODEL, Build, opened
from onmt_admix.util.options import positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    own_corpus.add_own_arguments(parser)
    parser.add_argument(
        "--minutes",
        type=positive,
        metavar="N",
        help="the time to take (default: to suit the corpus)",
    )


def run(args: argparse.Namespace) -> None:
    with opened(own_from(args), args.out, args.minutes) as site:
        print(f"Building a translator from {' to '.join(site.langs)} in {args.out}")
        own_corpus.print_sets(site.manifest, args.out / site.data.name)
        build = Build(site)
        machine = "a GPU" if site.timing.gpu else f"{site.timing.cores} core(s)"
        site.say(
            f"It will take about {max(1, round(build.minutes()))} minutes in all, on {machine}."
        )
        results = build.run()
        site.say(f"Chosen: {results.kind}. {results.verdict()}")
    print(f"Report: {args.out / report.NAME}")
    print(f"Next: onmt_admix translate {shlex.quote(str(args.out / MODEL))} --src FILE")
