"""The last stages of a build: each system's translations, and the folder that the user gets."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from onmt_admix.smt import model as phrase_model
from onmt_admix.translate import folder
from onmt_admix.translate.opening import open_part
from onmt_admix.translate.translator import Search, best
from onmt_admix.util.files import write_lines
from onmt_admix.util.processes import stop_signals_held


def deliver(parts: Mapping[str, Path], contents: folder.Contents, out: Path) -> None:
    """Make `out` a model folder of these parts, in place of the one that is there."""
    new, old = (out.with_name(f".{out.name}.{age}") for age in ("new", "old"))
    try:
        shutil.rmtree(new, ignore_errors=True)
        for name, path in parts.items():
            (new / name).mkdir(parents=True)
            needed = [path / file for file in phrase_model.FILES]
            for file in needed if name == folder.PHRASES else path.iterdir():
                shutil.copy(file, new / name)
        contents.write(new)
        shutil.rmtree(old, ignore_errors=True)
        with stop_signals_held():
            if out.exists():
                out.rename(old)
            new.rename(out)
    finally:
        for path in (new, old):
            shutil.rmtree(path, ignore_errors=True)


def translate_with_each(
    model: Path, kinds: Sequence[str], sources: Sequence[str], out: Path
) -> None:
    weights = folder.Contents.read(model).weights
    texts = {kind: best(open_part(model, kind, weights, Search()), sources) for kind in kinds}
    write_lines(out, [json.dumps(texts)])
