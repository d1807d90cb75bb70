"""From a path to its translator. Each engine is imported only when it is needed."""

import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from onmt_admix.smt import settings
from onmt_admix.translate import folder
from onmt_admix.translate.translator import Search, Translator
from onmt_admix.util.checkpoint_names import best_or_last
from onmt_admix.util.errors import UserError


def open_translator(path: Path, search: Search, raw_input: bool = True) -> Translator:
    """A model folder, a folder of `smt train`, or a checkpoint."""
    if (path / folder.NAME).is_file():
        contents = folder.Contents.read(path)
        return open_part(path, contents.kind, contents.weights, search)
    if (path / settings.NAME).is_file():
        return _phrases(path, search)
    if not (checkpoint := Path(best_or_last(str(path)))).is_file():
        hint = f" Did you mean {path / 'model'}?" if (path / "model" / folder.NAME).exists() else ""
        raise UserError(f"{path} is neither a model folder nor a checkpoint.{hint}")
    return _checkpoint(checkpoint, search, raw_input)


def open_part(path: Path, kind: str, weights: Mapping[str, float], search: Search) -> Translator:
    """One of the systems that a model folder has the parts for."""
    if kind == folder.COMBINATION:
        from onmt_admix.translate.combination import Combination

        return Combination(path, weights, search)
    return (_phrases if kind == folder.PHRASES else _neural)(path / kind, search)


def _neural(path: Path, search: Search) -> Translator:
    from onmt_admix.translate.neural import NeuralTranslator

    return NeuralTranslator(path, search)


def _phrases(path: Path, search: Search) -> Translator:
    from onmt_admix.smt.model import Model
    from onmt_admix.translate.phrases import PhraseTranslator

    return PhraseTranslator(Model.read(path), search.cores)


def _checkpoint(path: Path, search: Search, raw_input: bool) -> Translator:
    try:
        from onmt_admix.host.model.conversion import SavedModel
        from onmt_admix.host.translation.engine import HostTranslator
    except ModuleNotFoundError as error:
        raise UserError(
            f"{path} is no model folder, and a checkpoint needs {error.name}. "
            "Run `onmt_admix export` on it where all of onmt-admix is installed."
        ) from None
    import torch

    model = SavedModel(path)
    model.require_own_text() if raw_input else model.text()
    if model.obstacle:
        print(f"Translating on OpenNMT-py, because of {model.obstacle}.", file=sys.stderr)
        gpu = search.device == "cuda" or (search.device == "auto" and torch.cuda.is_available())
        options = [f"--beam_size={search.beam}", "--ban_unk_token", f"--gpu={0 if gpu else -1}"]
        return HostTranslator(path, options)
    with TemporaryDirectory() as scratch:
        model.convert(Path(scratch))
        return _neural(Path(scratch), search)
