"""Mistakes in a config's `data` section, and in the files that it names."""

import re
from typing import Any

import numpy as np
from onmt.transforms import AVAILABLE_TRANSFORMS

from onmt_admix.data.line_index import line_index, parallel_length
from onmt_admix.data.slips import refuse_slip
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import require_file
from onmt_admix.util.lines import read_lines
from onmt_admix.util.yaml_files import refuse_unknown

_PATHS = ("path_src", "path_tgt", "path_align")
_CORPUS_KEYS = {
    *_PATHS,
    *("path_txt", "transforms", "weight", "src_prefix", "tgt_prefix", "src_suffix", "tgt_suffix"),
    # of the transform `normalize`
    *("src_lang", "tgt_lang", "penn", "norm_quote_commas", "norm_numbers"),
    *("pre_replace_unicode_punct", "post_remove_control_chars"),
    # of the transform `clean`
    *("src_eq_tgt", "same_char", "same_word", "scripts_ok", "scripts_nok", "src_tgt_ratio"),
    *("avg_tok_min", "avg_tok_max", "langid"),
}
_HELD_OUT = r"(dev(el(opment)?)?|val(id(ation)?)?|eval(uation)?|held_?out)(_?(set|data|corpus))?"


def check_corpora(corpora: Any, translation: bool = True, blank_level: str = "warning") -> None:
    """Without `translation`, a corpus may lack a target, as a language model's does."""
    if not isinstance(corpora, dict) or not all(isinstance(c, dict) for c in corpora.values()):
        raise UserError("data: expected named corpora, each with path_src and path_tgt.")
    for name, corpus in corpora.items():
        where = f"corpus {name}"
        if name != "valid" and _sounds_held_out(str(name).lower(), corpora):
            raise UserError(
                f"{where} would be trained on: only the name valid marks validation data. "
                "Call it valid, or give it a name that does not suggest validation."
            )
        refuse_unknown(corpus, _CORPUS_KEYS, where)
        if not isinstance(corpus.get("transforms") or [], list):
            raise UserError(f"{where}: transforms must be a list, as in [filtertoolong].")
        refuse_unknown(corpus.get("transforms") or [], AVAILABLE_TRANSFORMS, where, "transform")
        weight = corpus.get("weight")
        if weight is not None and not (
            isinstance(weight, int | float) and weight >= 0 == weight % 1
        ):
            raise UserError(f"{where}: weight must be a whole number of 0 or more, not {weight}.")
    if not any(name != "valid" and corpus.get("weight") != 0 for name, corpus in corpora.items()):
        raise UserError("data holds no corpus to train on.")
    for name, corpus in corpora.items():
        _check_files(name, corpus, translation)
        if corpus.get("path_src") and corpus.get("path_tgt"):
            _check_blanks(name, (corpus["path_src"], corpus["path_tgt"]), blank_level)


def _sounds_held_out(name: str, corpora: dict[str, Any]) -> bool:
    """Beside a corpus named valid, one such as `talks_dev` may well be meant for training."""
    if "valid" in corpora or len(corpora) == 1:
        return bool(re.fullmatch(rf"{_HELD_OUT}[\d_-]*", name))
    return bool(re.search(rf"(?<![a-z])({_HELD_OUT}|test)(?![a-z])", name))


def _check_files(name: str, corpus: dict[str, Any], translation: bool) -> None:
    keys = [key for key in _PATHS if corpus.get(key) or (translation and key != "path_align")]
    for key in keys:
        require_file(corpus.get(key), f"corpus {name}, {key}")
    if keys and not parallel_length(*(line_index(corpus[key]) for key in keys)):
        raise UserError(f"corpus {name}: {corpus[keys[0]]} is empty.")
    if translation:
        files = [line_index(corpus[key]) for key in keys[:2]]
        lines = np.arange(1, parallel_length(*files) + 1)
        sources, targets = (file.sizes()[: len(lines)] for file in files)
        refuse_slip(sources, targets, lines, f"corpus {name}, {files[0].path} and {files[1].path}")


def _check_blanks(name: str, paths: tuple[str, str], level: str) -> None:
    if not any(map(all, zip(*map(read_lines, paths), strict=False))):
        raise UserError(f"corpus {name}: every pair has a blank side.")
    for path in paths if level == "error" else ():
        for number, line in enumerate(read_lines(path), 1):
            if not line:
                raise UserError(f"{path}, line {number}: blank, and skip_empty_level is error.")
