"""Measure real processes on this machine. Linux only.

example:
  tools/bench --corpus Multi30k train.en train.de --corpus IWSLT train.de train.en
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmark.cases import ROOT, Corpus
from benchmark.tables import Bench
from onmt_admix.util.errors import exit_on_user_error

SECTIONS = ("speed", "start", "loader", "profile", "memory")


def main() -> None:
    parser = argparse.ArgumentParser(
        "tools/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--corpus",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "SRC", "TGT"),
        help="tokenised text",
    )
    parser.add_argument(
        "--model",
        nargs=4,
        type=Path,
        default=[],
        metavar=("CONFIG", "CHECKPOINT", "SRC", "REF"),
        help="for translate: a translate.yaml, its model, and lines that all differ",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*SECTIONS, "translate", "gpu", "kernels"],
        default=SECTIONS,
        help=f"default: {' '.join(SECTIONS)}",
    )
    parser.add_argument("--seconds", type=float, default=10, help="least time per speed figure")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/performance.md")
    args = parser.parse_args()
    for section in args.only:
        if not getattr(args, needed := "model" if section == "translate" else "corpus"):
            parser.error(f"the section {section} needs --{needed}")
    with exit_on_user_error(), TemporaryDirectory() as name:
        folder = Path(name)
        corpora = [Corpus.prepare(name, paths, folder) for name, *paths in args.corpus]
        gpu_data = args.page.parent / "results/bench-gpu.json"
        bench = Bench(corpora, folder, args.seconds, gpu_data, args.model)
        for section in args.only:
            text = "\n".join(getattr(bench, section)())
            print(text, flush=True)
            marked = rf"(?s)(?<=<!-- {section} -->\n).*?(?=<!-- end -->)"
            page = args.page.read_text(encoding="utf-8")
            page = re.sub(marked, text.replace("\\", r"\\") + "\n", page, count=1)
            args.page.write_text(page, encoding="utf-8")


main()
