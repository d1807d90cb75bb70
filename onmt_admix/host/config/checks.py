"""Mistakes in a config or its files, found before any work starts. They apply to every config."""

import copy
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import yaml
from onmt.decoders import str2dec
from onmt.encoders import str2enc
from onmt.scorers import AVAILABLE_SCORERS
from onmt.transforms import AVAILABLE_TRANSFORMS
from onmt.utils.earlystopping import SCORER_BUILDER
from onmt.utils.logging import logger
from onmt.utils.parse import ArgumentParser

from onmt_admix.data.pieces import require_fit
from onmt_admix.data.text_model import TOKENISERS
from onmt_admix.host.config.corpus_checks import check_corpora
from onmt_admix.host.text.tokenisers import subword_models
from onmt_admix.step.hardware import require_kernels
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import require_file
from onmt_admix.util.yaml_files import refuse_unknown

_AT_LEAST_ONE = (
    *("batch_size", "valid_batch_size", "batch_size_multiple", "bucket_size", "accum_count"),
    *("valid_steps", "report_every", "average_every", "world_size", "heads"),
)
_FRACTIONS = ("dropout", "attention_dropout", "label_smoothing", "adam_beta1", "adam_beta2")


@contextmanager
def host_complaints() -> Iterator[None]:
    """Run the host's own validation quietly, and report what it finds as a mistake."""
    disabled, logger.disabled = logger.disabled, True
    try:
        yield
    except (AssertionError, ValueError, SyntaxError) as error:
        raise UserError(" ".join(str(error).split())) from None
    finally:
        logger.disabled = disabled


def check_vocabulary_building(opt: Namespace) -> None:
    _check_corpora(opt)
    opt = copy.deepcopy(opt)
    with host_complaints():
        ArgumentParser.validate_prepare_opts(opt, build_vocab_only=True)
    if not opt.learn_subwords:
        check_subword_models(opt)
    for path in (opt.src_vocab, None if opt.share_vocab else opt.tgt_vocab):
        if path and os.path.exists(path) and not opt.overwrite:
            raise UserError(f"{path} exists. Give -overwrite to build it again.")


def check_training(opt: Namespace) -> Namespace:
    """Returns a copy of `opt` as the host's validation leaves it, with `data` parsed."""
    _check_ranges(opt)
    check_devices(opt)
    corpora = _check_corpora(opt)
    _check_validation(opt, "valid" in corpora)
    for side in ("src",) if opt.share_vocab else ("src", "tgt"):
        require_file(getattr(opt, f"{side}_vocab"), f"{side}_vocab", " Run onmt_build_vocab first.")
    if opt.train_from:
        require_file(opt.train_from, "train_from")
    opt = copy.deepcopy(opt)
    with host_complaints():
        ArgumentParser.validate_train_opts(opt)
        ArgumentParser.update_model_opts(opt)
        ArgumentParser.validate_model_opts(opt)
        ArgumentParser.validate_prepare_opts(opt)
    check_subword_models(opt)
    return opt


def check_subword_models(opt: Namespace) -> None:
    for option in subword_models(opt):
        require_file(path := getattr(opt, option), option)
        if "sentencepiece" not in (*opt._all_transform, getattr(opt, f"{option[:3]}_subword_type")):
            require_fit(Path(path).read_bytes(), "bpe", f"{option} {path}", [])
    for name in set(opt._all_transform) & set(TOKENISERS):
        try:
            AVAILABLE_TRANSFORMS[name](opt).warm_up()
        except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
            cause = " ".join(str(error).split())[:200]
            raise UserError(
                f"the transform {name} cannot start with these options: {cause}"
            ) from None


def check_devices(opt: Namespace) -> None:
    wanted = max(len(opt.gpu_ranks), getattr(opt, "gpu", -1) + 1)
    if wanted > torch.cuda.device_count():
        option = "gpu_ranks" if opt.gpu_ranks else "gpu"
        raise UserError(
            f"{option} needs {wanted} GPU(s), and torch finds {torch.cuda.device_count()}. "
            f"Remove {option} to run on the CPU."
        )
    if wanted:
        require_kernels(torch.device("cuda", wanted - 1))
    if opt.world_size > 1 and not opt.gpu_ranks and opt.gpu_backend != "gloo":
        raise UserError(
            f"world_size is {opt.world_size}, but gpu_ranks is not set. "
            "List the GPUs there, or set gpu_backend: gloo for ranks on the CPU."
        )


def _check_ranges(opt: Namespace) -> None:
    for names, accept, wanted in (
        (_AT_LEAST_ONE, lambda x: x >= 1, "1 or more"),
        (_FRACTIONS, lambda x: 0 <= x < 1, "0 or more, and below 1"),
        (("learning_rate", "num_workers", "train_steps"), lambda x: x >= 0, "0 or more"),
    ):
        for name in names:
            value = getattr(opt, name)
            if not all(map(accept, value if isinstance(value, list) else [value])):
                raise UserError(f"{name} must be {wanted}, not {value}.")
    refuse_unknown([opt.encoder_type], [*str2enc, "transformer_lm"], "encoder_type", "type")
    refuse_unknown([opt.decoder_type], str2dec, "decoder_type", "type")
    if opt.accum_steps[0] != 0:
        raise UserError("accum_steps must start with 0.")
    if opt.decay_method == "linear" and (opt.train_steps < 1 or opt.single_pass):
        raise UserError("decay_method: linear needs train_steps, and no single_pass.")


def _check_validation(opt: Namespace, has_valid: bool) -> None:
    criteria = opt.early_stopping_criteria or []
    refuse_unknown(opt.valid_metrics, AVAILABLE_SCORERS, "valid_metrics", "metric")
    refuse_unknown(criteria, SCORER_BUILDER, "early_stopping_criteria", "criterion")
    opt.valid_metrics = [m for m in AVAILABLE_SCORERS if m in opt.valid_metrics + criteria]
    for option in ("early_stopping", "valid_metrics"):
        if getattr(opt, option) and not has_valid:
            raise UserError(f"{option} needs a corpus named valid under data.")
    if opt.scoring_debug and not opt.dump_preds:
        raise UserError("scoring_debug needs dump_preds, the folder to write to.")


def _check_corpora(opt: Namespace) -> dict[str, Any]:
    try:
        corpora = yaml.safe_load(opt.data)
    except yaml.YAMLError:
        corpora = None
    check_corpora(corpora, getattr(opt, "model_task", None) == "seq2seq", opt.skip_empty_level)
    return corpora
