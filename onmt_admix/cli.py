"""The `onmt_admix` command.

A sub-command is a module of `onmt_admix.commands` with `add_arguments(parser)`, `run(args)` and a
docstring that ends in an example. Only the chosen one is imported, since some load torch.
"""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

from onmt_admix._hook import limit_spinning
from onmt_admix.util.errors import exit_on_user_error
from onmt_admix.util.processes import exit_on_stop_signal

COMMANDS = {
    "build": "from your files to the best translator, in one command",
    "translate": "translate documents with a model folder or a checkpoint",
    "export": "turn a checkpoint or a phrase-based model into a folder that travels",
    "prepare": "turn raw parallel text into a corpus and configs that are ready to train",
    "score": "BLEU, chrF and chrF++, with p-values between systems",
    "preview": "show a config's own pairs with their noisy views and mixing weights",
    "doctor": "check the install and a config, without training",
    "robustness": "score models on text in which some words are replaced",
    "backtranslate": "make a synthetic corpus from monolingual text, and a config for it",
    "experiment": "train, score and compare a grid of systems and seeds",
    "smt": "train a phrase-based system, or translate with one",
}


def main(argv: list[str] | None = None) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    limit_spinning()
    try:
        _run(sys.argv[1:] if argv is None else argv)
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "onmt", "matplotlib"):
            raise
        sys.exit(f"error: this needs {error.name}, which an install for translating only lacks.")


def _run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="onmt_admix", description="Tools around onmt_train.")
    parser.add_argument("--version", action="version", version=version("onmt-admix"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if argv[:1] == [name]:
            module = import_module(f"onmt_admix.commands.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    args = parser.parse_args(argv)
    with exit_on_user_error(), exit_on_stop_signal():
        args.run(args)
