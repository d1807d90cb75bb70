"""What any run keeps of the checkpoint that it starts from: the model's shape and vocabulary."""

from argparse import Namespace
from typing import Any

from onmt import opts
from onmt.inputters.inputter import build_vocab, dict_to_vocabs, vocabs_to_dict
from onmt.train_single import prepare_transforms_vocabs
from onmt.transforms import get_specials, get_transforms_cls
from onmt.utils.parse import ArgumentParser

from onmt_admix.host.config.parsing import given
from onmt_admix.host.portability import Checkpoint, portable_attention
from onmt_admix.util.errors import UserError

# Among the host's model options, those that do not shape the model.
_FREE = {
    *("model_dtype", "update_vocab", "freeze_encoder", "freeze_decoder"),
    *("use_ckpting", "loss_scale"),
}
_SHORTHANDS = {
    "layers": ("enc_layers", "dec_layers"),
    "hidden_size": ("enc_hid_size", "dec_hid_size"),
    "word_vec_size": ("src_word_vec_size", "tgt_word_vec_size"),
}
_DROPOUT = ("dropout", "attention_dropout", "dropout_steps")
_VOCABULARY = (
    *("src_vocab", "tgt_vocab", "src_vocab_size", "tgt_vocab_size", "vocab_size_multiple"),
    *("src_words_min_frequency", "tgt_words_min_frequency", "share_vocab", "decoder_start_token"),
)


def options_of(checkpoint: Checkpoint) -> Namespace:
    old = ArgumentParser.ckpt_model_opts(checkpoint["opt"])
    ArgumentParser.update_model_opts(old)
    portable_attention(old)
    return old


def keep_model(opt: Namespace, checkpoint: Checkpoint, path: str) -> None:
    """Fill in the model options that the config leaves out, and refuse those that it changes."""
    old, mine = options_of(checkpoint), given(opt)
    mine |= {key for short in mine & _SHORTHANDS.keys() for key in _SHORTHANDS[short]}
    if not opt.override_opts:
        asked = Namespace(**vars(opt))
        portable_attention(asked)
        shape = vars(ArgumentParser.defaults(opts.model_opts)).keys() | {"n_src_feats", "brnn"}
        for key in sorted(shape - _FREE & vars(old).keys()):
            if key not in mine:
                setattr(opt, key, getattr(old, key))
            elif key not in _SHORTHANDS and getattr(asked, key) != getattr(old, key):
                raise changed(opt, old, key, path, "A trained model cannot change its shape.")
    for key in set(_DROPOUT) - mine:
        setattr(opt, key, getattr(old, key))
    if not len(opt.dropout) == len(opt.attention_dropout) == len(opt.dropout_steps):
        raise UserError("Set dropout, attention_dropout and dropout_steps together.")
    if keeps_vocabulary(opt):
        _check_vocabulary(opt, old, checkpoint)


def changed(opt: Namespace, old: Namespace, key: str, path: str, advice: str) -> UserError:
    names = "".join(f" (or {short})" for short, keys in _SHORTHANDS.items() if key in keys)
    return UserError(
        f"{key}{names} is {getattr(opt, key)}, but {path} was trained with "
        f"{getattr(old, key)}. {advice}"
    )


def _check_vocabulary(opt: Namespace, old: Namespace, checkpoint: Checkpoint) -> None:
    advice = "To change the vocabulary, name the checkpoint as admix_parent, not as train_from."
    specials = get_specials(opt, get_transforms_cls(opt._all_transform))
    for side, tokens in specials.items():
        if missing := set(tokens) - {"", *checkpoint["vocab"][side]}:
            raise UserError(f"{opt.train_from} does not know the tag {min(missing)}. {advice}")
    if keys := [key for key in _VOCABULARY if getattr(opt, key) != getattr(old, key, None)]:
        built, stored = vocabs_to_dict(build_vocab(opt, specials)), checkpoint["vocab"]
        if "decoder_start_token" in keys or any(
            set(built[side]) != set(stored[side]) for side in ("src", "tgt")
        ):
            raise changed(opt, old, keys[0], opt.train_from, advice)


def keeps_vocabulary(opt: Namespace) -> bool:
    return bool(opt.train_from) and not opt.update_vocab


def vocabularies(opt: Namespace, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """The stock host builds new ones under the old weights as soon as a transform is added."""
    if checkpoint and keeps_vocabulary(opt):
        return dict_to_vocabs(checkpoint["vocab"])
    return prepare_transforms_vocabs(opt, get_transforms_cls(sorted(opt._all_transform)))
