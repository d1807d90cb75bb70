"""Going on with a run: every option that differs from the checkpoint's is applied or refused."""

import os
from argparse import Namespace
from typing import Any

from onmt_admix.host.config.earlier_model import changed, options_of
from onmt_admix.host.config.parsing import given
from onmt_admix.host.model.checkpoints import state_of
from onmt_admix.host.portability import Checkpoint
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import digest

# A config that leaves these out goes on as the checkpoint's run did.
_OPTIMISER = (
    *("optim", "learning_rate", "learning_rate_decay", "start_decay_steps", "decay_steps"),
    *("decay_method", "warmup_steps", "adam_beta1", "adam_beta2", "max_grad_norm"),
    "admix_weight_decay",
)
_FIXED_BY_OPTIMISER_STATE = (
    *("optim", "freeze_encoder", "freeze_decoder", "freeze_word_vecs_enc", "freeze_word_vecs_dec"),
)


def resumes(opt: Namespace, checkpoint: Checkpoint | None) -> bool:
    """Whether the run takes up the checkpoint's step count, and not just its weights."""
    return bool(
        opt.train_from and checkpoint and checkpoint.get("optim") and opt.reset_optim != "all"
    )


def first_step(opt: Namespace, checkpoint: Checkpoint | None) -> int:
    return checkpoint["optim"]["training_step"] if checkpoint and resumes(opt, checkpoint) else 1


def saved_state(opt: Namespace, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """The state of the plugin's trainer, if the run goes on from one."""
    state = state_of(checkpoint, opt.train_from) if checkpoint and resumes(opt, checkpoint) else {}
    return state if "position" in state else {}


def keep_schedule(opt: Namespace, checkpoint: Checkpoint) -> list[str]:
    """Fill in from the checkpoint what the config leaves out. Returns lines for the log."""
    old, mine = options_of(checkpoint), given(opt)
    kept = set(_OPTIMISER) - mine if opt.reset_optim in ("none", "states") else set()
    if resumes(opt, checkpoint) and opt.train_steps == getattr(old, "train_steps", None):
        kept.update(getattr(opt, "_scaled", ()))
    for key in kept & vars(old).keys():
        setattr(opt, key, getattr(old, key))
    if resumes(opt, checkpoint) and opt.reset_optim != "states":
        for key in _FIXED_BY_OPTIMISER_STATE:
            if getattr(opt, key) != getattr(old, key):
                advice = "Add reset_optim: states, or all, to change it."
                raise changed(opt, old, key, opt.train_from, advice)
    return [
        f"Changed since the checkpoint: {key}, from {value} to {getattr(opt, key)}."
        for key, value in sorted(vars(old).items())
        if key in mine - {"train_from", "config", "data", "self_attn_type"}
        and getattr(opt, key) != value
    ]


def data_digests(opt: Namespace) -> dict[str, list[str]]:
    """Of the training and the validation text, as far as the files are there."""
    digests: dict[str, list[str]] = {"train": [], "valid": []}
    for name, corpus in opt.data.items():
        paths = (corpus.get(key) or "" for key in ("path_src", "path_tgt"))
        digests["valid" if name == "valid" else "train"] += map(
            digest, filter(os.path.isfile, paths)
        )
    return digests


def changed_data(opt: Namespace, checkpoint: Checkpoint) -> set[str]:
    """Which of "train" and "valid" is known to be other text than the checkpoint's run had."""
    before = state_of(checkpoint, opt.train_from).get("data") or data_digests(checkpoint["opt"])
    return {name for name, now in data_digests(opt).items() if before[name] not in ([], now)}


def refuse_finished(opt: Namespace, checkpoint: Checkpoint, plugin: bool) -> None:
    """The plugin's trainer may be told to go on with its own finished run, and does nothing."""
    step = first_step(opt, checkpoint) - 1
    if opt.single_pass or not 0 < opt.train_steps <= step:
        return
    if not plugin or "train" in changed_data(opt, checkpoint):
        raise UserError(
            f"{opt.train_from} is at step {step}, and train_steps is {opt.train_steps}, so nothing "
            "would be trained. Raise train_steps to go on, add reset_optim: all to start anew, "
            "or use `onmt_admix prepare own --parent` for new data."
        )
