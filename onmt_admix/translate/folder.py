"""The model folder: `translator.json`, a card, and a sub-folder for each part."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.tables import as_text, markdown_table

NAME, CARD, FORMAT = "translator.json", "README.md", 1
NEURAL, PHRASES, COMBINATION = "neural", "phrase-based", "combination"


@dataclass(frozen=True)
class Contents:
    kind: str
    facts: Mapping[str, Any]  # langs, pairs and scores, as far as they are known
    weights: Mapping[str, float] = field(default_factory=dict)  # of a combination

    def write(self, folder: Path) -> None:
        """Once the parts are there."""
        write_lines(folder / CARD, self._card())
        files = sorted(p for p in folder.glob("*/*") if p.is_file())
        sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
        fields = {"format": FORMAT, **asdict(self), "sizes": sizes}
        write_lines(folder / NAME, [json.dumps(fields, indent=2)])

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        try:
            fields = json.loads((folder / NAME).read_bytes())
            known, sizes = fields.pop("format") == FORMAT, dict(fields.pop("sizes"))
            contents = cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            known = False
        if not known or contents.kind not in (NEURAL, PHRASES, COMBINATION):
            raise UserError(f"{folder / NAME} is damaged, or from a newer onmt-admix.")
        for name, size in sizes.items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise UserError(f"{folder / name} is missing or cut short. Copy the folder again.")
        return contents

    def _card(self) -> list[str]:
        langs, pairs = self.facts.get("langs"), self.facts.get("pairs")
        rows = [
            ["languages", " to ".join(map(as_text, langs)) if langs else "not recorded"],
            ["training pairs", f"{pairs:,}" if pairs else "not recorded"],
            *(self.facts.get("scores") or {"scores": "not recorded"}).items(),
        ]
        return [
            "# A translation model",
            "",
            *markdown_table(["kind", self.kind], rows),
            "",
            "With onmt-admix installed:",
            "",
            "```sh",
            "onmt_admix translate FOLDER --src FILE --output FILE",
            "```",
            "",
            "It knows the kind of text that it was trained on, and can repeat parts of that text.",
        ]
