"""`corpus.json`: what a prepared folder holds, and how its translations are scored."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from onmt_admix.util.errors import UserError

NAME = "corpus.json"
FORMAT = 2
DICTIONARY, MONOLINGUAL = "dictionary", "monolingual"


@dataclass(frozen=True)
class Split:
    """File names are relative to the folder."""

    source: str
    references: list[str]
    pairs: int
    dropped: dict[str, int]  # by reason
    origin: str = ""  # the user's files


@dataclass(frozen=True)
class Manifest:
    """Format 1 lacks the fields that have defaults."""

    recipe: str
    src_lang: str
    tgt_lang: str
    tokenized: bool  # this and `lowercase` are the options of `onmt_admix score`
    lowercase: bool
    splits: dict[str, Split]  # train, and the sets that are held out
    # Further collections (train2, ...), the dictionary, and monolingual text, which has no source.
    extras: dict[str, Split] = field(default_factory=dict)
    folder: str = ""  # where it was prepared, which its configs name
    steps: dict[str, int] = field(default_factory=dict)  # train_steps, and what goes with it

    @property
    def scored_split(self) -> str:
        """The split that `translate.yaml` translates."""
        return "test" if "test" in self.splits else "valid"

    @property
    def collections(self) -> dict[str, Split]:
        return {k: v for k, v in {**self.splits, **self.extras}.items() if k.startswith("train")}

    @property
    def pairs(self) -> int:
        return sum(split.pairs for split in self.collections.values())

    def direction_of(self, source: str) -> list[str]:
        """The languages of a model that is trained from this file, if it is one of ours."""
        langs, train = [self.src_lang, self.tgt_lang], self.splits["train"]
        return {train.source: langs, train.references[0]: langs[::-1]}.get(Path(source).name, [])

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / NAME).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / NAME
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") in (1, FORMAT):
                for group in {"splits", "extras"} & fields.keys():
                    fields[group] = {name: Split(**split) for name, split in fields[group].items()}
                return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise UserError(f"{path} is damaged or from another version. Prepare the corpus again.")

    @classmethod
    def beside(cls, path: str | Path) -> "Manifest | None":
        """That of the prepared folder that holds a file, if one does."""
        folder = Path(path).parent
        try:
            return cls.read(folder) if (folder / NAME).is_file() else None
        except UserError:  # a user's own file may have the name
            return None
