"""A model's text model: taken from a run's options, and read from its checkpoint."""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from onmt_admix.data.pieces import require_fit
from onmt_admix.data.prepared.manifest import NAME, Manifest
from onmt_admix.data.text_model import TAGS, TOKENISERS, TextModel, normal_form_of
from onmt_admix.host.model.checkpoints import state_of
from onmt_admix.host.portability import Checkpoint
from onmt_admix.host.text.tokenisers import transform_options
from onmt_admix.util.errors import UserError

Vocabularies = Mapping[str, Sequence[str]]

_SHAPING = (*TOKENISERS, "prefix", "suffix", "inferfeats")
FILES = [f"{side}_subword_{kind}" for side in ("src", "tgt") for kind in ("model", "vocab")]


def new_text_model(opt: Namespace, vocabularies: Vocabularies) -> TextModel:
    """For options that the host has validated."""
    text = with_files(describe(opt), vocabularies)
    form = normal_form_of([*vocabularies["src"], *vocabularies["tgt"]])
    return replace(text, normal_form=form, known_pieces=True)


def text_model_of(checkpoint: Checkpoint, path: str, files: bool = True) -> TextModel:
    """A checkpoint that carries none names its files. Unless `files` is false, they are read."""
    if stored := state_of(checkpoint, path).get("text"):
        return TextModel(**stored)
    text = describe(checkpoint["opt"])
    if not files:
        return text
    folders = [folder for folder in Path(path).resolve().parents if (folder / NAME).exists()]
    moved = {
        option: str(folder / Path(old).name)
        for option in FILES
        for folder in folders[:1]
        if (old := text.options.get(option)) and (folder / Path(old).name).exists()
    }
    try:
        return with_files(replace(text, options={**text.options, **moved}), checkpoint["vocab"])
    except UserError as error:
        raise UserError(
            f"{path} was trained on subwords, and does not hold their model. {error} Put it back, "
            f"or give onmt_translate the transform {text.tokeniser} with it."
        ) from None


def describe(opt: Namespace) -> TextModel:
    """Without the files' content."""
    data = opt.data if isinstance(getattr(opt, "data", None), dict) else {}
    corpora = [c for name, c in data.items() if name != "valid" and c.get("weight") != 0]
    lists = [[name for name in c["transforms"] if name in _SHAPING] for c in corpora]
    tags = [
        {tag: corpus.get(tag, "") if tag[4:] in corpus["transforms"] else "" for tag in TAGS}
        for corpus in corpora
    ]
    tags = [one for n, one in enumerate(tags) if one not in tags[:n]]
    names = max(lists, key=len, default=[])
    options = transform_options(opt, [name for name in names if name not in ("prefix", "suffix")])
    if options["share_vocab"] and options.get("src_subword_vocab") == options.get(
        "tgt_subword_vocab"
    ):
        # The host then splits both sides as the source.
        options.update({f"tgt{k[3:]}": v for k, v in options.items() if k.startswith("src_")})
    manifest = Manifest.beside(corpora[0]["path_src"]) if corpora else None
    return TextModel(
        names,
        options,
        tags=tags if any(any(one.values()) for one in tags) else [],
        langs=manifest.direction_of(corpora[0]["path_src"]) if manifest else [],
    )


def with_files(text: TextModel, vocabularies: Vocabularies) -> TextModel:
    """With the content of the files that its options name, if they suit the vocabularies."""
    files = {}
    for option in FILES:
        side, path = option[:3], text.options.get(option)
        if path and text.subword_kind(side) != "none":
            if not os.path.isfile(path):
                raise UserError(f"{option}: there is no file {path}.")
            content = Path(path).read_bytes()
            files[option] = content.decode("latin-1")
            if option.endswith("model") and not text.options.get("gpt2_pretok"):
                require_fit(
                    content, text.subword_kind(side), f"{option} {path}", vocabularies[side]
                )
    return replace(
        text, files=files, options={k: v for k, v in text.options.items() if k not in files}
    )


def require_same_subwords(text: TextModel, own: TextModel, model: str, advice: str) -> None:
    for option in text.files.keys() & own.files.keys():
        if text.content(option).split() != own.content(option).split():
            raise UserError(f"{option} is not the one that {model} was trained with. {advice}")
