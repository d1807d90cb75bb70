"""`train_from`: every option that differs from the checkpoint's is applied or refused."""

from argparse import Namespace
from typing import Any

from onmt import opts
from onmt.inputters.inputter import build_vocab, dict_to_vocabs, vocabs_to_dict
from onmt.train_single import prepare_transforms_vocabs
from onmt.transforms import get_specials, get_transforms_cls
from onmt.utils.parse import ArgumentParser

from onmt_admix.host.config.parsing import given
from onmt_admix.host.model.checkpoints import STATE_KEY, Checkpoint
from onmt_admix.host.model.portability import portable_attention
from onmt_admix.util.errors import UserError

STATE_VERSION = 1

# Among the host's model options, those that do not shape the model.
_FREE = {
    "model_dtype",
    "update_vocab",
    "freeze_encoder",
    "freeze_decoder",
    "use_ckpting",
    "loss_scale",
}
_SHORTHANDS = {
    "layers": ("enc_layers", "dec_layers"),
    "hidden_size": ("enc_hid_size", "dec_hid_size"),
    "word_vec_size": ("src_word_vec_size", "tgt_word_vec_size"),
}
# A config that leaves these out goes on as the checkpoint's run did.
_SCHEDULES = ("dropout", "attention_dropout", "dropout_steps")
_OPTIMISER = (
    *("optim", "learning_rate", "learning_rate_decay", "start_decay_steps", "decay_steps"),
    *("decay_method", "warmup_steps", "adam_beta1", "adam_beta2", "max_grad_norm"),
)
_FIXED_BY_OPTIMISER_STATE = (
    *("optim", "freeze_encoder", "freeze_decoder", "freeze_word_vecs_enc", "freeze_word_vecs_dec"),
)
_VOCABULARY = (
    *("src_vocab", "tgt_vocab", "src_vocab_size", "tgt_vocab_size", "vocab_size_multiple"),
    *("src_words_min_frequency", "tgt_words_min_frequency", "share_vocab", "decoder_start_token"),
)


def continues(opt: Namespace, checkpoint: Checkpoint | None) -> bool:
    """Whether the run takes up the checkpoint's step count, and not just its weights."""
    return bool(checkpoint and checkpoint.get("optim") and opt.reset_optim != "all")


def first_step(opt: Namespace, checkpoint: Checkpoint | None) -> int:
    return checkpoint["optim"]["training_step"] if checkpoint and continues(opt, checkpoint) else 1


def saved_state(opt: Namespace, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """The plugin's own state, if the run goes on from one."""
    state = checkpoint.get(STATE_KEY, {}) if checkpoint and continues(opt, checkpoint) else {}
    if state and state["version"] > STATE_VERSION:
        raise UserError(f"{opt.train_from} comes from a newer onmt-admix. Upgrade to resume it.")
    return state


def reconcile(opt: Namespace, checkpoint: Checkpoint) -> list[str]:
    """Fill in from the checkpoint what the config leaves out. Returns lines for the log."""
    old, mine = ArgumentParser.ckpt_model_opts(checkpoint["opt"]), given(opt)
    ArgumentParser.update_model_opts(old)
    mine |= {key for short in mine & _SHORTHANDS.keys() for key in _SHORTHANDS[short]}
    portable_attention(old)

    if not opt.override_opts:
        asked = Namespace(**vars(opt))
        portable_attention(asked)
        shape = vars(ArgumentParser.defaults(opts.model_opts)).keys() - _FREE | {
            "n_src_feats",
            "brnn",
        }
        for key in sorted(shape & vars(old).keys()):
            if key in mine and key not in _SHORTHANDS and getattr(asked, key) != getattr(old, key):
                raise _changed(opt, old, key, "A trained model cannot change its shape.")
            if key not in mine:
                setattr(opt, key, getattr(old, key))
    kept = _SCHEDULES + (_OPTIMISER if opt.reset_optim in ("none", "states") else ())
    for key in set(kept) - mine:
        setattr(opt, key, getattr(old, key))
    if not len(opt.dropout) == len(opt.attention_dropout) == len(opt.dropout_steps):
        raise UserError("Set dropout, attention_dropout and dropout_steps together.")

    if continues(opt, checkpoint) and opt.reset_optim != "states":
        for key in _FIXED_BY_OPTIMISER_STATE:
            if getattr(opt, key) != getattr(old, key):
                raise _changed(opt, old, key, "Add reset_optim: states, or all, to change it.")
    if not opt.update_vocab:
        _check_vocabulary(opt, old, checkpoint)
    saved_state(opt, checkpoint)
    return [
        f"Changed since the checkpoint: {key}, from {value} to {getattr(opt, key)}."
        for key, value in sorted(vars(old).items())
        if key in mine - {"train_from", "config", "data", "self_attn_type"}
        and getattr(opt, key) != value
    ]


def _changed(opt: Namespace, old: Namespace, key: str, advice: str) -> UserError:
    names = "".join(f" (or {short})" for short, keys in _SHORTHANDS.items() if key in keys)
    return UserError(
        f"{key}{names} is {getattr(opt, key)}, but {opt.train_from} was trained with "
        f"{getattr(old, key)}. {advice}"
    )


def _check_vocabulary(opt: Namespace, old: Namespace, checkpoint: Checkpoint) -> None:
    advice = "Add update_vocab: true and reset_optim: states to change the vocabulary."
    specials = get_specials(opt, get_transforms_cls(opt._all_transform))
    for side, tokens in specials.items():
        if missing := set(tokens) - {"", *checkpoint["vocab"][side]}:
            raise UserError(f"{opt.train_from} does not know the tag {min(missing)}. {advice}")
    changed = [key for key in _VOCABULARY if getattr(opt, key) != getattr(old, key, None)]
    if changed:
        built, stored = vocabs_to_dict(build_vocab(opt, specials)), checkpoint["vocab"]
        if "decoder_start_token" in changed or any(
            set(built[side]) != set(stored[side]) for side in ("src", "tgt")
        ):
            raise _changed(opt, old, changed[0], advice)


def vocabularies(opt: Namespace, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """The stock host builds new ones under the old weights as soon as a transform is added."""
    if checkpoint and not opt.update_vocab:
        return dict_to_vocabs(checkpoint["vocab"])
    classes = get_transforms_cls(sorted(opt._all_transform))
    return prepare_transforms_vocabs(opt, classes)
