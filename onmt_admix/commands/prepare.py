"""Turn raw parallel text into a corpus, a vocabulary and configs that are ready to train.

examples:
  onmt_admix prepare multi30k
  onmt_admix prepare own --langs de en --train corpus.de corpus.en --out data/mine
"""

import argparse
import shlex
import sys
from pathlib import Path

from onmt_admix.commands import own_corpus
from onmt_admix.data.prepared.builder import Prepared
from onmt_admix.data.published.preparing import prepare_recipe
from onmt_admix.data.published.recipes import RECIPES
from onmt_admix.data.subwords import read_merges
from onmt_admix.methods.presets import PRESETS
from onmt_admix.pipeline.prepare import OwnCorpus, prepare_own

OWN_HELP = """Prepare your own corpus. Each set is two aligned files (text or SGML), or one file:
a table (TSV, CSV, xlsx), JSON Lines, TMX, XLIFF or .po. Any of them may be gzipped.

examples:
  onmt_admix prepare own --langs de en --train corpus.de corpus.en --out data/mine
  onmt_admix prepare own --langs zh en --train cmn.txt --columns 2 1 --out data/tatoeba
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    corpora = parser.add_subparsers(dest="corpus", required=True, metavar="CORPUS")

    def add_corpus(name: str, summary: str, description: str) -> argparse.ArgumentParser:
        return corpora.add_parser(
            name, help=summary, description=description, formatter_class=parser.formatter_class
        )

    own_corpus.add_own_arguments(add_corpus("own", "your own files", OWN_HELP))
    for name, recipe in RECIPES.items():
        about = f"{recipe.summary}.\n\nexample:\n  onmt_admix prepare {name} --from downloads"
        command = add_corpus(name, recipe.summary, about)
        own_corpus.add_merges_argument(command)
        command.add_argument(
            "--out", type=Path, metavar="DIR", help=f"a new or empty folder (default: data/{name})"
        )
        origin = command.add_mutually_exclusive_group()
        origin.add_argument(
            "--from", dest="raw", type=Path, metavar="FOLDER", help="read the raw files from here"
        )
        origin.add_argument("--mirror", metavar="URL", help="download each file from URL/NAME")
        command.add_argument(
            "--reverse",
            action="store_true",
            help=f"translate the other way; the default folder is then data/{name}-reverse",
        )


def run(args: argparse.Namespace) -> None:
    _report(prepare_own(own_from(args), args.out) if args.corpus == "own" else _recipe(args))


def own_from(args: argparse.Namespace) -> OwnCorpus:
    own_corpus.check_own_arguments(args)
    inputs = own_corpus.inputs_from(args)
    return OwnCorpus(inputs, args.tokenized, args.merges, args.parent, args.steps)


def _recipe(args: argparse.Namespace) -> Prepared:
    recipe = RECIPES[args.corpus]
    out = args.out or Path("data", recipe.name + ("-reverse" if args.reverse else ""))
    codes = args.merges and read_merges(args.merges)
    prepared = prepare_recipe(
        recipe, PRESETS["paper"], out, args.raw, args.mirror, args.reverse, codes
    )
    for name, standard in recipe.published.items():
        if (pairs := prepared.manifest.splits[name].pairs) != standard:
            print(
                f"warning: the {name} set has {pairs:,} pairs and the standard one {standard:,}, "
                "so scores will not compare with published ones.",
                file=sys.stderr,
            )
    return prepared


def _report(prepared: Prepared) -> None:
    folder, manifest, config = prepared.folder, prepared.manifest, prepared.config
    print(f"Prepared {manifest.src_lang} to {manifest.tgt_lang} in {folder}")
    own_corpus.print_sets(manifest, folder)
    for name, size in prepared.vocabularies.items():
        print(f"  {name}: {size:,} subwords")
    print(
        "  model: {enc_layers}+{dec_layers} layers of {hidden_size}/{transformer_ff}, "
        "dropout {dropout[0]}, {train_steps:,} steps".format(**{"hidden_size": "?", **config})
    )
    references = [folder / name for name in manifest.splits[manifest.scored_split].references]
    flags = [f"--{flag}" for flag in ("tokenized", "lowercase") if getattr(manifest, flag)]
    print("Next:")
    for command in (
        ["onmt_train", "-config", folder / "train.yaml"],
        ["onmt_translate", "-config", folder / "translate.yaml"],
        ["onmt_admix", "score", prepared.translation, "--ref", *references, *flags],
    ):
        print(f"  {shlex.join(map(str, command))}")
