"""What every reader takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from onmt_admix.data.languages import Langs, meaning
from onmt_admix.util.errors import UserError

SGML_SUFFIXES = {".sgm", ".sgml", ".xml"}
# The formats that hold both languages.
PAIR_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff"), "xliff"),
    **dict.fromkeys((".po", ".pot"), "po"),
    ".tmx": "tmx",
}


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int
    flaw: str = ""  # why the file itself says that it is no translation, such as "marked fuzzy"


@dataclass(frozen=True)
class Layout:
    """What the user has said about the files. None leaves it to a file, where that is plain."""

    langs: Langs | None = None
    columns: Sequence[str] | None = None  # two numbers, counted from 1, or two header names
    quotes: str | None = None  # "csv": they wrap cells; "text": they belong to the sentences
    separator: str | None = None
    sheet: str | None = None

    def require_langs(self, path: Path) -> Langs:
        if not self.langs:
            raise UserError(f"{path} holds several languages. Name two with --langs SRC TGT.")
        return self.langs

    def is_reversed(self, source: str | None, target: str | None, path: Path) -> bool:
        """For a file that states its own direction, or half of it."""
        stated = [(side, name) for side, name in enumerate((source, target)) if name]
        for turned in (False, True):
            if not self.langs or all(meaning([x], self.langs[n != turned]) for n, x in stated):
                return turned
        raise UserError(
            f"{path} translates{f' from {source}' if source else ''}"
            f"{f' into {target}' if target else ''}, but --langs is {' '.join(self.langs or ())}."
        )


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
