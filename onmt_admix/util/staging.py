"""Filling a new folder, whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onmt_admix.util.errors import UserError
from onmt_admix.util.files import locked
from onmt_admix.util.processes import stop_signals_held

STAGE, _LOCK = ".partial", ".lock"


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A hidden folder inside the new or empty `out`. What is not published from it is removed."""
    stage = out / STAGE
    _require_empty(out)
    created = [path for path in (out, *out.parents) if not path.exists()]
    with locked(stage / _LOCK, f"another command is writing to {out}."):
        try:
            _require_empty(out)
            for left in _content(stage):  # by a command that was killed
                shutil.rmtree(left) if left.is_dir() else left.unlink()
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            for folder in created:
                if not any(folder.iterdir()):
                    folder.rmdir()


def publish(stage: Path, last: str) -> None:
    """Move the files into place. A folder that has the one named `last` is whole."""
    with stop_signals_held():
        for path in sorted(_content(stage), key=lambda path: path.name == last):
            path.rename(stage.parent / path.name)


def _content(stage: Path) -> list[Path]:
    return [path for path in stage.iterdir() if path.name != _LOCK]


def _require_empty(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(p.name != STAGE for p in out.iterdir())):
        raise UserError(f"{out} exists and is not an empty folder. Move it, or give another --out.")
