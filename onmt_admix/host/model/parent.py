"""A checkpoint that a new corpus is prepared for, so that training can start from it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onmt_admix.data import subwords
from onmt_admix.host import portability
from onmt_admix.host.model import checkpoints
from onmt_admix.host.text.text_models import text_model_of
from onmt_admix.util.checkpoint_names import best_or_last
from onmt_admix.util.errors import UserError

# The model options that a prepared config sets. Training takes all others from the checkpoint.
_SHAPE = (
    *("encoder_type", "decoder_type", "enc_layers", "dec_layers", "hidden_size", "word_vec_size"),
    *("transformer_ff", "heads", "position_encoding", "max_relative_positions"),
    *("share_embeddings", "share_decoder_embeddings", "param_init", "param_init_glorot"),
)
_SIDES = ("src", "tgt")


class Parent:
    def __init__(self, path: Path):
        if path.is_dir():
            raise UserError(
                f"--parent {path} is a folder. Give a checkpoint, such as model_best.pt."
            )
        self._checkpoint = portability.load(name := best_or_last(str(path)))
        opt, text = self._checkpoint["opt"], text_model_of(self._checkpoint, name)
        joined = text.options.get("src_onmttok_kwargs", {}).get("joiner_annotate")
        if text.transforms != ["onmt_tokenize"] or text.subword_kind("tgt") != "bpe" or not joined:
            raise UserError(
                f"--parent {path}: its subwords cannot grow. It has to be trained as a prepared "
                "corpus is: with onmt_tokenize, BPE and joiners, and without tags or features."
            )
        self._merges = [text.content(f"{s}_subword_model").decode().splitlines() for s in _SIDES]
        self.shared = opt.share_vocab
        specials = {*opt.default_specials, ""}
        self.tokens = [
            [
                x
                for x in self._checkpoint["vocab"][side]
                if x not in specials and "averyunlikely" not in x
            ]
            for side in _SIDES
        ]

    def grown_merges(self, tokens: Sequence[Counter[str]], more: int) -> list[list[str]]:
        """Each side's BPE model, with merges for that side's tokens."""
        if self.shared:
            return [subwords.more_merges(self._merges[0], tokens[0] + tokens[1], more)] * 2
        return [
            subwords.more_merges(*side, more // 2)
            for side in zip(self._merges, tokens, strict=True)
        ]

    def options(self) -> dict[str, Any]:
        opt = self._checkpoint["opt"]
        return {key: value if (value := getattr(opt, key)) != -1 else None for key in _SHAPE}

    def save(self, path: Path) -> None:
        checkpoints.save(checkpoints.released(self._checkpoint), path)
