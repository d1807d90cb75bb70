"""`onmt_server` has tokeniser settings of its own, which have to be the model's."""

import os
from collections.abc import Callable
from typing import Any

from onmt_admix.data.text_model import TextModel
from onmt_admix.host import portability
from onmt_admix.host.text import text_models
from onmt_admix.util.errors import exit_on_user_error

_MODELS = {"model": "sentencepiece", "sp_model_path": "sentencepiece", "bpe_model_path": "bpe"}


def load(original: Callable[..., Any], server: Any, preload: bool = False) -> None:
    if server.tokenizers_opt and not server.ct2_model:
        with exit_on_user_error():
            _check(server, server.opt.models[0])
    original(server, preload)


def _check(server: Any, path: str) -> None:
    checkpoint = portability.load(path)
    own = text_models.text_model_of(checkpoint, path, files=False)
    for side in ("src", "tgt"):
        settings = server.tokenizers_opt[side]
        for key, name in {**settings, **settings.get("params", {})}.items():
            if key in _MODELS:
                options = {f"{side}_subword_model": os.path.join(server.model_root, name)}
                text = text_models.with_files(
                    TextModel([_MODELS[key]], options), checkpoint["vocab"]
                )
                text_models.require_same_subwords(text, own, path, "Mend the server's tokenizer.")
