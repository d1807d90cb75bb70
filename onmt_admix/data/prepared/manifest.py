"""`corpus.json`: what a prepared folder holds, and how its translations are scored."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from onmt_admix.util.errors import UserError

NAME = "corpus.json"
FORMAT = 1


@dataclass(frozen=True)
class Split:
    """File names are relative to the folder."""

    source: str
    references: list[str]
    pairs: int
    dropped: dict[str, int]  # by reason


@dataclass(frozen=True)
class Manifest:
    recipe: str
    src_lang: str
    tgt_lang: str
    tokenized: bool  # this and `lowercase` are the options of `onmt_admix score`
    lowercase: bool
    splits: dict[str, Split]

    @property
    def scored_split(self) -> str:
        """The split that `translate.yaml` translates."""
        return "test" if "test" in self.splits else "valid"

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / NAME).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / NAME
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") == FORMAT:
                splits = {name: Split(**split) for name, split in fields.pop("splits").items()}
                return cls(**fields, splits=splits)
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise UserError(f"{path} is damaged or from another version. Prepare the corpus again.")
