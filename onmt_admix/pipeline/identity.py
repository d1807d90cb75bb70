"""What decides a run's result, and so names its folder."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onmt_admix.methods.settings import OPTION_GROUPS
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest, write_lines

Config = dict[str, Any]

NAME, FORMAT = "experiment.json", 3
# In a folder of format 1, which had no such file, a config without these options meant false.
_FORMAT_1_DEFAULTS = {"admix_normal_embeddings": False, "admix_full_beam": False}
# Before format 3, back-translation changed a config's corpora and nothing else.
SAME_STEPS = "backtranslation_keeps_steps"
_DEFAULTS = {name: s["default"] for group in OPTION_GROUPS for _, name, s in group.declared()}
_NO_EFFECT = ("save_data", "num_workers", "model", "output", "gpu")
_PATH = re.compile(
    r"path_\w+|\w+_(path|vocab|model|embeddings|parent|monolingual)|pre_word_vecs_\w+"
    r"|train_from|phrase_table|src|tgt|train|valid|text|dictionary|monolingual"
)


def folder_defaults(out: Path) -> Config:
    """The defaults that hold in an experiment folder in place of today's. Migrates an old one."""
    if not (path := out / NAME).exists():
        defaults = {**_FORMAT_1_DEFAULTS, SAME_STEPS: True} if (out / "runs").is_dir() else {}
        write_lines(path, [json.dumps({"format": FORMAT, "defaults": defaults})])
    try:
        fields = json.loads(path.read_bytes())
        return {**{2: {SAME_STEPS: True}, FORMAT: {}}[fields["format"]], **fields["defaults"]}
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or from a newer onmt-admix.") from None


def fingerprint(config: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    """A file counts by its content, 10 equals 10.0, and a plugin option's default equals none."""

    def plain(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {str(name): plain(str(name), item) for name, item in value.items()}
        if isinstance(value, list):
            return [plain(key, item) for item in value]
        if isinstance(value, str) and _PATH.fullmatch(key):
            path = os.path.join(value, "model.json") if os.path.isdir(value) else value
            return digest(path) if os.path.isfile(path) else value
        return float(value) if isinstance(value, int) else value

    usual = list({**_DEFAULTS, **defaults}.items())
    kept = {k: v for k, v in config.items() if k not in _NO_EFFECT and (k, v) not in usual}
    text = json.dumps(plain("", kept), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
