"""A phrase-based model, and its folder."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from onmt_admix.smt import text_formats
from onmt_admix.smt.features import Features
from onmt_admix.smt.language_model import LanguageModel
from onmt_admix.smt.phrase_table import PhraseTable
from onmt_admix.smt.settings import NAME, Settings
from onmt_admix.smt.words import Words
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, write_lines

FORMAT = 2
TABLES, MOSES_TABLE, ARPA_MODEL = "tables.npz", "phrase-table", "lm.arpa"
FILES = NAME, TABLES  # all that translating reads


@dataclass(frozen=True)
class Tables:
    """All that is estimated from text."""

    words: Words
    phrases: PhraseTable
    models: Sequence[LanguageModel]  # of words, of their classes, and of monolingual text

    def model_ids(self, words: Collection[str]) -> np.ndarray:
        """[models, words]: how each language model numbers the words."""
        spellings = words, list(map(self.words.word_class, words)), words
        rows = zip(self.models, spellings, strict=True)
        return np.array([[model.index.get(w, -1) for w in row] for model, row in rows], np.int32)

    def write(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        parts: list[Any] = [self.phrases, *self.models]
        for number, part in enumerate(parts):
            for name in part.__dataclass_fields__:
                value = getattr(part, name)
                if isinstance(value, list):
                    value = np.frombuffer("\n".join(value).encode(), np.uint8)
                arrays[f"{number}.{name}"] = value
        np.savez(path, **arrays)

    @classmethod
    def read(cls, path: Path, words: Words) -> "Tables":
        parts: list[dict[str, Any]] = [{}, {}, {}, {}]
        with np.load(path) as arrays:
            for name, value in arrays.items():
                text = name.endswith("vocabulary")
                parts[int(name[0])][name[2:]] = (
                    value.tobytes().decode().split("\n") if text else value
                )
        return cls(words, PhraseTable(**parts[0]), [LanguageModel(**part) for part in parts[1:]])


@dataclass(frozen=True)
class Model:
    tables: Tables
    settings: Settings
    weights: Features
    facts: dict[str, Any] = field(default_factory=dict)  # for its card: languages, size, scores

    def write(self, folder: Path) -> None:
        self.tables.write(folder / TABLES)
        fields = {
            "format": FORMAT,
            "settings": asdict(self.settings),
            "weights": self.weights._asdict(),
            "facts": self.facts,
            "sha256": {TABLES: digest(folder / TABLES)},
            "words": asdict(self.tables.words),
        }
        write_lines(folder / NAME, [json.dumps(fields, indent=2)])

    def write_text(self, folder: Path) -> None:
        """Copies for people and for other programs."""
        write_lines(folder / MOSES_TABLE, text_formats.moses_lines(self.tables.phrases))
        write_lines(folder / ARPA_MODEL, text_formats.arpa_lines(self.tables.models[0]))

    @classmethod
    def read(cls, folder: Path) -> "Model":
        path = folder / NAME
        if not path.is_file():
            raise UserError(f"{folder} has no {NAME}. Give a folder that `smt train` has finished.")
        try:
            fields = json.loads(path.read_bytes())
            names = {1: (MOSES_TABLE, ARPA_MODEL), FORMAT: (TABLES,)}[fields["format"]]
            fields = _from_format_1(fields) if fields["format"] == 1 else fields
            settings, words = Settings(**fields["settings"]), Words(**fields["words"])
            weights, facts = Features(**fields["weights"]), dict(fields["facts"])
            digests = {name: fields["sha256"][name] for name in names}
            sound = (
                all(map(math.isfinite, weights))
                and all(isinstance(n, int) and n >= 0 for n in asdict(settings).values())
                and settings.beam > 0
            )
        except (ValueError, KeyError, TypeError):
            sound = False
        if not sound:
            raise UserError(f"{path} is damaged or from another version. Train the model again.")
        for name, expected in digests.items():
            if digest(folder / name) != expected:
                raise UserError(f"{folder / name} has changed since training. Restore it.")
        if TABLES in names:
            return cls(Tables.read(folder / TABLES, words), settings, weights, facts)
        models = [text_formats.read_arpa(folder / ARPA_MODEL), *[LanguageModel.indifferent()] * 2]
        return cls(
            Tables(words, text_formats.read_moses(folder / MOSES_TABLE), models), settings, weights
        )


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It kept the source's case, made no guesses, and copied unknown words only."""
    settings = dict(fields["settings"])
    words = {"raw": settings.pop("raw"), "folded": False}
    weights = {**fields["weights"], "guessed": -1e4, "copied_known": -1e4}
    return {**fields, "settings": settings, "words": words, "weights": weights, "facts": {}}
