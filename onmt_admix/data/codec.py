"""Text to a model's tokens and back, as the host's transforms do it, but without the host."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyonmttok

from onmt_admix.data.pieces import KnownPieces
from onmt_admix.data.text_model import TextModel
from onmt_admix.util.lines import clean, escape, unescape

Split = Callable[[str], list[str]]
Join = Callable[[list[str]], str]


class Codec:
    def __init__(self, text: TextModel, vocabularies: Mapping[str, Sequence[str]]):
        self._text, self._tags = text, text.usual_tags or {}
        with TemporaryDirectory() as folder:
            options = text.unpack(Path(folder))
            self._sides = {side: _tokeniser(text, options, side) for side in ("src", "tgt")}
        self._known = {side: KnownPieces(vocabularies[side]) for side in self._sides}
        # What every translation starts with.
        unended = [name for name in text.transforms if name != "suffix"]
        self.prefix = self._tagged("", "tgt", unended) if self._tags.get("tgt_prefix") else []

    def split(self, line: str, side: str = "src") -> list[str]:
        """Without tags."""
        pieces = self._sides[side][0](escape(self._text.normalise(line)))
        return self._known[side](pieces) if self._text.known_pieces else pieces

    def encode(self, line: str, side: str = "src") -> list[str]:
        return (
            self._tagged(line, side, self._text.transforms)
            if self._tags
            else self.split(line, side)
        )

    def _tagged(self, line: str, side: str, transforms: Sequence[str]) -> list[str]:
        tokens = line.split() if self._text.tokeniser else self.split(line, side)
        for name in transforms:
            if name == self._text.tokeniser:
                tokens = self.split(" ".join(tokens), side)
            elif name in ("prefix", "suffix"):
                tag = self._tags[f"{side}_{name}"].split(" ")
                tokens = tag + tokens if name == "prefix" else tokens + tag
        return tokens

    def decode(self, tokens: list[str]) -> str:
        text = clean(self._sides["tgt"][1](list(filter(None, tokens))))
        prefix, suffix = (self._tags.get(tag, "") for tag in ("tgt_prefix", "tgt_suffix"))
        return unescape(text.removeprefix(prefix).removesuffix(suffix).strip())


def _tokeniser(text: TextModel, options: Mapping[str, Any], side: str) -> tuple[Split, Join]:
    kind, model = text.subword_kind(side), options.get(f"{side}_subword_model")
    vocabulary = options.get(f"{side}_subword_vocab")
    threshold = options.get(f"{side}_vocab_threshold", 0) if vocabulary else 0
    if text.tokeniser == "onmt_tokenize":
        files = {"bpe": {"bpe_model_path": model}, "sentencepiece": {"sp_model_path": model}}
        limits = {"vocabulary_path": vocabulary, "vocabulary_threshold": threshold}
        tokenizer = pyonmttok.Tokenizer(
            **options[f"{side}_onmttok_kwargs"],
            **files.get(kind, {}),
            **limits if threshold else {},
        )
        return tokenizer, tokenizer.detokenize
    if kind == "sentencepiece":
        import sentencepiece

        processor: Any = sentencepiece.SentencePieceProcessor(model_file=model)
        if threshold:
            processor.LoadVocabulary(vocabulary, threshold)
        return processor.EncodeAsPieces, processor.DecodePieces
    if kind == "bpe":
        from subword_nmt.apply_bpe import BPE, read_vocabulary

        lines = Path(str(vocabulary)).read_text(encoding="utf-8").splitlines() if threshold else []
        with open(str(model), encoding="utf-8") as codes:
            bpe = BPE(codes, vocab=read_vocabulary(lines, threshold) if threshold else None)
        return (
            lambda line: bpe.segment_tokens(line.split()),
            lambda tokens: re.sub("@@( |$)", "", " ".join(tokens)),
        )
    return str.split, " ".join
