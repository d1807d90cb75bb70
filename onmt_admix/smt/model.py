"""A model's folder: a phrase table, a language model, and `model.json`."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

from onmt_admix.smt.features import Features
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, write_lines

FORMAT = 1
NAME, TABLE, LANGUAGE_MODEL = "model.json", "phrase-table", "lm.arpa"


@dataclass(frozen=True)
class Settings:
    raw: bool  # the text is not tokenised
    order: int
    phrase_length: int
    distortion: int
    beam: int


@dataclass(frozen=True)
class Model:
    folder: Path
    settings: Settings
    weights: Features

    def write(self) -> None:
        fields = {
            "format": FORMAT,
            "settings": asdict(self.settings),
            "weights": self.weights._asdict(),
            "sha256": {name: digest(self.folder / name) for name in (TABLE, LANGUAGE_MODEL)},
        }
        write_lines(self.folder / NAME, [json.dumps(fields, indent=2)])

    @classmethod
    def read(cls, folder: Path) -> "Model":
        path = folder / NAME
        if not path.is_file():
            raise UserError(f"{folder} has no {NAME}. Give a folder that `smt train` has finished.")
        try:
            fields = json.loads(path.read_bytes())
            settings = Settings(**fields["settings"])
            weights = Features(*(fields["weights"][name] for name in Features._fields))
            digests = {name: fields["sha256"][name] for name in (TABLE, LANGUAGE_MODEL)}
            sound = (
                fields["format"] == FORMAT
                and all(map(math.isfinite, weights))
                and all(isinstance(n, int) and n >= 0 for n in asdict(settings).values())
                and settings.phrase_length * settings.beam > 0
            )
        except (ValueError, KeyError, TypeError):
            sound = False
        if not sound:
            raise UserError(f"{path} is damaged or from another version. Train the model again.")
        for name, expected in digests.items():
            if digest(folder / name) != expected:
                raise UserError(f"{folder / name} has changed since training. Restore it.")
        return cls(folder, settings, weights)
