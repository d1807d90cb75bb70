"""`build.json`: whose folder it is, the time that is spent, and what the clock has decided."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from onmt_admix.pipeline.prepare import OwnCorpus
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, write_lines

NAME, FORMAT = "build.json", 1


class Record:
    def __init__(self, folder: Path, corpus: OwnCorpus, minutes: float | None):
        """Another budget starts the clock anew, and keeps what does not depend on it."""
        self._path, self._began, self.minutes = folder / NAME, time.monotonic(), minutes
        self._job = json.loads(json.dumps(asdict(corpus), default=_content))
        self._decided: dict[str, Any] = {}
        if not self._path.exists():
            return
        try:
            stored = json.loads(self._path.read_bytes())
            known, job, seconds = stored["format"] == FORMAT, stored["job"], stored["seconds"]
            budget, decided = stored["minutes"], dict(stored["decided"])
        except (ValueError, KeyError, TypeError):
            known = False
        if not known:
            raise UserError(f"{self._path} is damaged, or from a newer onmt-admix.")
        if job != self._job:
            raise UserError(f"{folder} was built from other text or options. Give another --out.")
        if budget == minutes:
            self._began, self._decided = self._began - seconds, decided

    @property
    def seconds(self) -> float:
        """Over all starts."""
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        return 60 * self.minutes - self.seconds if self.minutes else float("inf")

    def once[T](self, name: str, decide: Callable[[], T]) -> T:
        """A choice that a later start must not make anew."""
        if name not in self._decided:
            self._decided[name] = decide()
            self.save()
        return self._decided[name]

    def save(self) -> None:
        fields = {"format": FORMAT, "job": self._job, "minutes": self.minutes}
        fields.update(seconds=round(self.seconds, 1), decided=self._decided)
        write_lines(self._path, [json.dumps(fields, indent=2)])


def _content(path: Path) -> str:
    """A pipe can be read only once."""
    return digest(path) if path.is_file() else str(path)
