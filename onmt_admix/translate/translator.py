"""What every engine offers: the host, CTranslate2, the phrase-based decoder and a combination."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from onmt_admix.util import processes
from onmt_admix.util.errors import UserError


class Translator(Protocol):
    langs: list[str]  # source and target, or none where the model does not say
    alphabet: set[str]  # the characters that it has seen in sources

    def translate(self, sentences: Sequence[str], n_best: int = 1) -> list[list[str]]:
        """Up to `n_best` translations of each, the best first. A blank one stays blank."""

    def split(self, word: str) -> Sequence[str]:
        """A source word's pieces. The better it is known, the fewer they are."""


@dataclass(frozen=True)
class Search:
    device: str = "auto"
    beam: int = 5
    cores: int = field(default_factory=processes.cores)

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "cuda"):
            raise UserError(f"device must be auto, cpu or cuda, not {self.device}.")
        if not 1 <= self.beam <= 100 or self.cores < 1:
            raise UserError("beam must be 1 to 100, and cores 1 or more.")


def best(translator: Translator, sentences: Sequence[str]) -> list[str]:
    return [texts[0] for texts in translator.translate(sentences)]
