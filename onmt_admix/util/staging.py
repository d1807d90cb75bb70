"""Filling a new folder, whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onmt_admix.util.errors import UserError

STAGE = ".partial"


@contextmanager
def staging(out: Path, command: str) -> Iterator[Path]:
    """A hidden folder inside the new or empty `out`. What is not published from it is removed."""
    stage = out / STAGE
    if stage.exists():
        raise UserError(
            f"another {command} is writing to {out}, or one was killed there. "
            f"If none is running, delete {stage}."
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} exists and is not an empty folder. Move it, or give another --out.")
    created = [path for path in (out, *out.parents) if not path.exists()]
    stage.mkdir(parents=True)
    try:
        yield stage
    finally:
        shutil.rmtree(stage)
        for folder in created:
            if not any(folder.iterdir()):
                folder.rmdir()


def publish(stage: Path, last: str) -> None:
    """Move the files into place. A folder that has the one named `last` is whole."""
    for path in sorted(stage.iterdir(), key=lambda path: path.name == last):
        path.rename(stage.parent / path.name)
