"""Subwords and their vocabulary: keeping to known pieces, and telling whether the two belong."""

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from onmt_admix.util.errors import UserError

_PIECE = re.compile(r"([￭▁]?)(.+?)(￭|@@)?", re.DOTALL)
_SPECIAL = re.compile(r"</?\w+>|｟.*｠|averyunlikelytoken\d+")
SUBWORD_MARK = re.compile(r"[￭▁]|@@$")


def parts(piece: str) -> tuple[str, str, str]:
    """The mark before a piece, its text, and the mark after it."""
    match = _PIECE.fullmatch(piece)
    return (match[1], match[2], match[3] or "") if match else ("", "", "")


def is_of_subwords(vocabulary: Collection[str]) -> bool:
    return sum(bool(SUBWORD_MARK.search(token)) for token in vocabulary) > len(vocabulary) / 20


def alphabet_of(vocabulary: Collection[str]) -> set[str]:
    texts = (parts(token)[1] for token in vocabulary if not _SPECIAL.fullmatch(token))
    return {character for text in texts for character in text}


class KnownPieces:
    """Splits further the pieces that BPE makes of new text, and that the vocabulary lacks."""

    def __init__(self, vocabulary: Collection[str]):
        self._known = set(vocabulary)
        split = [(parts(token), token) for token in vocabulary]
        ends = Counter(tail for (_, _, tail), _ in split if tail)
        self._joiner = max(ends, key=ends.__getitem__, default="")
        self._marked = bool(ends) or any(head for (head, _, _), _ in split)
        self._characters = {text: token for (_, text, _), token in split[::-1] if len(text) == 1}
        self.split = lru_cache(50_000)(self._split)

    def __call__(self, pieces: list[str]) -> list[str]:
        if self._known.issuperset(pieces) or not self._marked:
            return pieces
        return [part for piece in pieces for part in self.split(piece)]

    def _split(self, piece: str) -> list[str]:
        if piece in self._known or "｟" in piece:
            return [piece]
        head, text, tail = parts(piece)
        found = []
        while len(text) > 1 and head + text + tail not in self._known:
            ends = range(min(len(text) - 1, 30), 1, -1)
            end = next((n for n in ends if head + text[:n] + self._joiner in self._known), 1)
            found.append(head + text[:end] + self._joiner)
            head, text = "", text[end:]
        # A character that was only seen with other marks is better than an unknown one.
        return [
            part if part in self._known else self._characters.get(parts(part)[1], part)
            for part in (*found, head + text + tail)
        ]


def require_fit(model: bytes, kind: str, name: str, vocabulary: Collection[str]) -> None:
    """Nearly every piece in a vocabulary is one that its own subword model can make."""
    if kind == "sentencepiece":
        import sentencepiece

        processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        made = {parts(processor.id_to_piece(n))[1] for n in range(len(processor))}
    else:
        lines = [line.split() for line in model.decode(errors="replace").split("\n") if line]
        if sum(len(fields) != 2 for fields in lines) > 1 + len(lines) / 100:
            raise UserError(
                f"{name} is not a list of BPE merges. For a SentencePiece model, use the "
                "transform or subword type sentencepiece."
            )
        made = {"".join(fields).removesuffix("</w>") for fields in lines}
    texts = [text for token in vocabulary if len(text := parts(token)[1]) > 1 and text.isalpha()]
    if (foreign := sum(text not in made for text in texts)) > 5 + len(texts) / 20:
        raise UserError(
            f"{name} cannot make {foreign:,} of the vocabulary's {len(texts):,} subwords, so it "
            "belongs to another model. Give the one that the vocabulary was built with."
        )
