"""All that turns text into a model's tokens, as plain values that travel with the model."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import is_normalized, normalize

NAME = "text.json"  # in a converted model, with its vocabularies
TOKENISERS = ("onmt_tokenize", "sentencepiece", "bpe")
TAGS = ("src_prefix", "tgt_prefix", "src_suffix", "tgt_suffix")


@dataclass(frozen=True)
class TextModel:
    """Transforms and options have OpenNMT-py's names."""

    transforms: list[str] = field(default_factory=list)  # tokeniser, tags and features, in order
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # by option: the bytes, as Latin-1
    tags: list[dict[str, str]] = field(default_factory=list)  # each set that a corpus had
    normal_form: str | None = None
    known_pieces: bool = False  # a piece that the vocabulary lacks is split further
    langs: list[str] = field(default_factory=list)

    @property
    def tokeniser(self) -> str | None:
        return next((name for name in self.transforms if name in TOKENISERS), None)

    @property
    def usual_tags(self) -> Mapping[str, str] | None:
        """Those for new text: the only set, or no tags if a corpus had none. None if unclear."""
        if len(self.tags) > 1:
            return next((tags for tags in self.tags if not any(tags.values())), None)
        return self.tags[0] if self.tags else {}

    def subword_kind(self, side: str) -> str:
        if self.tokeniser == "onmt_tokenize":
            return self.options[f"{side}_subword_type"]
        return self.tokeniser or "none"

    def content(self, option: str) -> bytes:
        return self.files[option].encode("latin-1")

    def unpack(self, folder: Path) -> dict[str, Any]:
        """The options, naming files that are written to `folder`. Equal files share a name."""
        paths: dict[str, str] = {}
        for option, content in self.files.items():
            if content not in paths:
                paths[content] = str(path := folder / str(len(paths)))
                path.write_bytes(self.content(option))
        return {**self.options, **{option: paths[text] for option, text in self.files.items()}}

    def normalise(self, text: str) -> str:
        return normalize(self.normal_form, text) if self.normal_form else text  # type: ignore[arg-type]


def normal_form_of(vocabulary: Collection[str]) -> str | None:
    """NFC, unless the vocabulary was built from text in another form, or in both."""
    if all(is_normalized("NFC", token) for token in vocabulary):
        return "NFC"
    return "NFD" if all(is_normalized("NFD", token) for token in vocabulary) else None
