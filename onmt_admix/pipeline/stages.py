"""The stages from a prepared folder to scores. Each writes its result whole or not at all.

They import what they need themselves: `Machine.call` runs each in a process of its own.
"""

from collections.abc import Iterable, Sequence
from itertools import batched, islice
from pathlib import Path

from onmt_admix.smt import settings
from onmt_admix.translate import folder
from onmt_admix.translate.translator import Search, Translator, best
from onmt_admix.util.checkpoint_names import best_or_last
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.staging import publish, staging
from onmt_admix.util.workers import progress

_BLOCK = 8192  # lines


def train(config: Path) -> None:
    """As `onmt_train -config`."""
    from onmt_admix.host.training.launch import train_from_config

    train_from_config(config)


def average(paths: Sequence[Path], out: Path) -> None:
    from onmt_admix.host.model import averaging, checkpoints

    checkpoints.save(averaging.average(list(map(str, paths))), out)


def export(model: Path, out: Path) -> None:
    """A checkpoint or a phrase-based model, as a model folder."""
    if model.is_dir() and not (model / settings.NAME).is_file():
        raise UserError(f"{model} is neither a checkpoint nor a folder that `smt train` wrote.")
    with staging(out) as stage:
        if model.is_dir():
            from onmt_admix.smt.model import Model

            phrases = Model.read(model)
            (stage / folder.PHRASES).mkdir()
            phrases.write(stage / folder.PHRASES)
            contents = folder.Contents(folder.PHRASES, phrases.facts)
        else:
            from onmt_admix.host.model.conversion import SavedModel

            saved = SavedModel(Path(best_or_last(str(model))))
            saved.require_own_text()
            saved.convert(stage / folder.NEURAL)
            contents = folder.Contents(
                folder.NEURAL, {"langs": saved.text().langs, **saved.facts()}
            )
        contents.write(stage)
        publish(stage, folder.NAME)


def translate(
    model: Path, source: Path, output: Path, host_options: Sequence[str] | None = None
) -> None:
    """Line by line. With options for it, the host translates."""
    if host_options is None:
        from onmt_admix.translate.opening import open_translator

        translator = open_translator(model, Search(), raw_input=False)
    else:
        from onmt_admix.host.translation.engine import HostTranslator

        translator = HostTranslator(model, host_options, list(islice(read_lines(source), _BLOCK)))
    translate_lines(translator, read_lines(source), output)


def translate_lines(translator: Translator, lines: Iterable[str], output: Path) -> None:
    texts = (text for block in batched(lines, _BLOCK) for text in best(translator, block))
    write_lines(output, progress(texts, "Translating", "lines"))
