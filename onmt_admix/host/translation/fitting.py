"""Completing translation options from the checkpoint, so that text is read as in training."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from onmt.constants import ModelTask
from onmt.utils.logging import init_logger

from onmt_admix.data.pieces import SUBWORD_MARK, is_of_subwords
from onmt_admix.data.text_model import TAGS, TOKENISERS, TextModel
from onmt_admix.host.config import checks
from onmt_admix.host.config.parsing import is_chosen
from onmt_admix.host.model.checkpoints import state_of
from onmt_admix.host.portability import Checkpoint, load
from onmt_admix.host.text import text_models
from onmt_admix.host.text.tokenisers import transform_options
from onmt_admix.methods import TRANSFORMS
from onmt_admix.util.errors import UserError

SAMPLE = 10_000  # lines


def fit_to_model(opt: Namespace, name: str, sample: Sequence[str]) -> None:
    """`sample` is the start of the input `name`. What the options already say holds."""
    path = opt.models[0]
    checkpoint = load(path)
    training, added = checkpoint["opt"], list[str]()
    text = opt._text = text_models.text_model_of(checkpoint, path, files=False)
    if opt.admix_full_beam is None:
        opt.admix_full_beam = not set(getattr(training, "_all_transform", ())).isdisjoint(
            TRANSFORMS
        )
    if not any(is_chosen(opt, key) for key in ("alpha", "length_penalty")):
        opt.alpha = state_of(checkpoint, path).get("facts", {}).get("alpha", opt.alpha)
    if getattr(training, "model_task", None) == ModelTask.LANGUAGE_MODEL:
        return
    if set(opt.transforms) & set(TOKENISERS):
        _check_own_tokeniser(opt, checkpoint)
    elif unsplit := _unsplit_word(sample, checkpoint["vocab"]["src"]):
        if text.tokeniser:
            opt._files = TemporaryDirectory()  # lasts as long as the options
            vars(opt).update(
                text_models.text_model_of(checkpoint, path).unpack(Path(opt._files.name))
            )
            added += [text.tokeniser, *{"inferfeats"} & set(text.transforms)]
        elif unsplit is not True and is_of_subwords(checkpoint["vocab"]["src"]):
            raise UserError(
                f"{path} was trained on subwords, but {name} is not split into them "
                f"(it holds {unsplit!r}). Split it as the training text was, or add the transform "
                "bpe, sentencepiece or onmt_tokenize with that subword model."
            )
    added = [x for x in (*added, *_add_tags(opt, text, sample)) if x not in opt.transforms]
    if added:
        others = [x for x in opt.transforms if x not in text.transforms]
        opt.transforms = others + [x for x in text.transforms if x in (*opt.transforms, *added)]
        init_logger(opt.log_file).info(f"Applying {', '.join(added)}, as in training.")
    opt._all_transform = opt.transforms
    checks.check_subword_models(opt)


def _unsplit_word(sample: Sequence[str], tokens: Sequence[str]) -> str | bool:
    """False for text in the model's subwords. Else a word that is none of them, or True."""
    vocabulary = set(tokens)
    words = [word.partition("￨")[0] for line in sample for word in line.split()]
    unknown = [word for word in words if len(word) > 1 and word not in vocabulary]
    pieces = sum(word in vocabulary and bool(SUBWORD_MARK.search(word)) for word in words)
    return pieces <= len(unknown) and next(iter(unknown), True)


def _check_own_tokeniser(opt: Namespace, checkpoint: Checkpoint) -> None:
    if not any(
        is_chosen(opt, f"tgt_{x}") for x in ("subword_model", "subword_type", "onmttok_kwargs")
    ):
        # Training with a shared vocabulary needs the source's tokeniser alone, so this does too.
        opt.share_vocab = checkpoint["opt"].share_vocab
    own, names = opt._text, [name for name in opt.transforms if name in TOKENISERS]
    if absent := [key for key in own.files if not Path(getattr(opt, key) or "").is_file()]:
        opt._files = TemporaryDirectory()
        unpacked = own.unpack(Path(opt._files.name))
        vars(opt).update({key: unpacked[key] for key in absent})
    named = replace(TextModel(names), options=transform_options(opt, names))
    text_models.require_same_subwords(
        text_models.with_files(named, checkpoint["vocab"]),
        own,
        opt.models[0],
        "Leave out the tokeniser's options: the checkpoint has its own.",
    )


def _add_tags(opt: Namespace, text: TextModel, sample: Sequence[str]) -> list[str]:
    """The transforms that are still needed for the model's tags."""
    if not text.tags:
        return []
    if not any(getattr(opt, tag) for tag in TAGS):
        first, tags = next(filter(None, sample), ""), text.usual_tags
        starts, ends = (tuple(filter(None, (one[x] for one in text.tags))) for x in TAGS[::2])
        if first.startswith(starts) or first.endswith(ends):  # the input has them already
            return []
        if tags is None:
            choices = "; ".join(" ".join(filter(None, one.values())) for one in text.tags)
            raise UserError(
                f"{opt.models[0]} was trained with several tags ({choices}). "
                "Choose with src_prefix, tgt_prefix, src_suffix or tgt_suffix."
            )
        vars(opt).update(tags)
    opt.tgt_file_prefix |= bool(opt.tgt_prefix and not opt.tgt)
    return [tag[4:] for tag in TAGS[::2] if getattr(opt, tag) or getattr(opt, f"tgt{tag[3:]}")]
