"""What other tools need from a checkpoint: its embeddings, its facts, and a CTranslate2 copy."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import Tensor

from onmt_admix.data.pieces import is_of_subwords
from onmt_admix.data.text_model import NAME, TextModel
from onmt_admix.host import portability
from onmt_admix.host.model.checkpoints import shortlist_of, state_of
from onmt_admix.host.text.text_models import text_model_of
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines


class SavedModel:
    def __init__(self, path: Path):
        self.path, self._checkpoint = path, portability.load(path)
        self.opt = self._checkpoint["opt"]
        self.vocabularies = {side: self._checkpoint["vocab"][side] for side in ("src", "tgt")}
        self.obstacle = portability.obstacle_to_converting(self.opt)

    def source_embeddings(self) -> Tensor:
        return self._checkpoint["model"]["encoder.embeddings.make_embedding.emb_luts.0.weight"]

    def facts(self) -> dict[str, Any]:
        return state_of(self._checkpoint, self.path).get("facts", {})

    def text(self) -> TextModel:
        """Refuses a model that needs more than a line of text."""
        text = text_model_of(self._checkpoint, str(self.path))
        needs = {
            "source features (n_src_feats)": getattr(self.opt, "n_src_feats", 0),
            "a choice among its tags": text.usual_tags is None,
            "gpt2_pretok": text.options.get("gpt2_pretok"),
            "a prompt (model_task: lm)": getattr(self.opt, "model_task", "") == "lm",
        }
        for what in filter(needs.get, needs):
            raise UserError(f"{self.path} needs {what}, so use onmt_translate for it.")
        return text

    def require_own_text(self) -> None:
        """For users' documents, which are not split into subwords."""
        if not self.text().tokeniser and is_of_subwords(self.vocabularies["src"]):
            raise UserError(
                f"{self.path} was trained on text that was split into subwords beforehand, so it "
                "cannot split new text. Use onmt_translate with the tokeniser's transform."
            )

    def convert(self, folder: Path) -> None:
        from ctranslate2.converters import OpenNMTPyConverter

        if self.obstacle:
            raise UserError(f"CTranslate2 cannot run {self.path} exactly: it has {self.obstacle}.")
        stored: dict[str, Any] = {"text": asdict(self.text()), "vocabularies": self.vocabularies}
        stored["alpha"] = self.facts().get("alpha", 1.0)
        OpenNMTPyConverter(str(self.path)).convert(str(folder), force=True)
        write_lines(folder / NAME, [json.dumps(stored)])
        if usual := shortlist_of(self._checkpoint, self.path):
            # CTranslate2 always allows the first line's pieces, and the others where they are read.
            copied = sorted({*self.vocabularies["tgt"]} - {*usual, ""})
            rules = ["\t" + " ".join(usual), *(f"{piece}\t{piece}" for piece in copied)]
            write_lines(folder / "vmap.txt", rules)
