"""A run's text model, and the checks that its subwords, vocabulary and corpora belong together."""

from argparse import Namespace
from dataclasses import replace

from onmt_admix.data.codec import Codec
from onmt_admix.data.line_index import line_index
from onmt_admix.data.text_model import TextModel
from onmt_admix.host.portability import Checkpoint
from onmt_admix.host.text import text_models
from onmt_admix.host.text.reading import read_vocabulary
from onmt_admix.util.errors import UserError

_SAMPLE = 300  # lines of each corpus
_PARENT = "To train a model on text with other subwords, use `onmt_admix prepare own --parent`."


def run_text_model(opt: Namespace, kept: Checkpoint | None) -> TextModel:
    """`kept` is a checkpoint whose vocabulary the run goes on with."""
    if kept:
        vocabularies, own = kept["vocab"], text_models.text_model_of(kept, opt.train_from, False)
        try:
            text = text_models.with_files(text_models.describe(opt), vocabularies)
        except UserError as error:
            raise UserError(f"{opt.train_from}: {error} {_PARENT}") from None
        text_models.require_same_subwords(text, own, opt.train_from, _PARENT)
        text = replace(text, normal_form=own.normal_form, known_pieces=own.known_pieces)
        text = replace(text, langs=text.langs or own.langs)
    else:
        vocabularies = {"src": read_vocabulary(opt.src_vocab)}
        vocabularies["tgt"] = (
            vocabularies["src"] if opt.share_vocab else read_vocabulary(opt.tgt_vocab)
        )
        text = text_models.new_text_model(opt, vocabularies)
    if not text.options.get("gpt2_pretok"):
        _require_known(opt, text, vocabularies, opt.train_from if kept else "")
    return text


def _require_known(
    opt: Namespace, text: TextModel, vocabularies: text_models.Vocabularies, model: str
) -> None:
    codec = Codec(replace(text, known_pieces=False), vocabularies)
    known = {side: set(vocabularies[side]) for side in ("src", "tgt")}
    for name, corpus in opt.data.items():
        for side in ("src", "tgt") if name != "valid" and corpus["weight"] else ():
            file = line_index(corpus[f"path_{side}"])
            lines = file.read(range(0, len(file), -(-len(file) // _SAMPLE)))
            words = [[word.partition("￨")[0] for word in line[:1000].split()] for line in lines]
            if text.tokeniser in corpus["transforms"]:
                words = [codec.split(" ".join(line), side) for line in words]
            found = [text.normalise(word) in known[side] for line in words for word in line]
            if sum(found) < len(found) / 2:
                vocabulary = model or getattr(
                    opt, "src_vocab" if opt.share_vocab else f"{side}_vocab"
                )
                raise UserError(
                    f"corpus {name}: the vocabulary of {vocabulary} lacks "
                    f"{1 - sum(found) / len(found):.0%} of the tokens in {file.path}. "
                    + (_PARENT if model else "Build it from this text, with these transforms.")
                )
