"""What the plugin needs to know of the host's subword transforms."""

import copy
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

import pyonmttok
from onmt.transforms import AVAILABLE_TRANSFORMS
from onmt.utils import parse

from onmt_admix.data.pieces import KnownPieces
from onmt_admix.data.text_model import TOKENISERS, TextModel


def text_in(opt: Namespace) -> TextModel:
    """The text model that a command's checks have put into its options."""
    return getattr(opt, "_text", None) or TextModel()


def learn_vocabulary(original: Callable[..., Any], self: Any, vocabs: Any = None) -> None:
    original(self, vocabs)
    if vocabs and text_in(self.opts).known_pieces:
        self.vocabs = vocabs  # so that a copy for a loader worker gets them too
        self.known = {side: KnownPieces(vocabs[side].ids_to_tokens) for side in ("src", "tgt")}


def keep_to_vocabulary(
    original: Callable[..., Any],
    self: Any,
    tokens: list[str],
    side: str = "src",
    is_train: bool = False,
) -> list[str]:
    pieces = original(self, tokens, side, is_train)
    return self.known[side](pieces) if hasattr(self, "known") else pieces


def subword_models(opt: Namespace) -> list[str]:
    """The options that have to name a model file."""
    sides = ("src",) if getattr(opt, "share_vocab", False) else ("src", "tgt")
    used = set(opt._all_transform)
    return [
        f"{side}_subword_model"
        for side in sides
        if used & {"sentencepiece", "bpe"}
        or ("onmt_tokenize" in used and getattr(opt, f"{side}_subword_type") != "none")
    ]


def without_sampling(opt: Namespace) -> Namespace:
    """A copy that splits each word one way: no BPE-dropout, no unigram sampling."""
    opt = copy.copy(opt)
    opt.src_subword_alpha = opt.tgt_subword_alpha = 0.0
    opt.src_subword_nbest = opt.tgt_subword_nbest = 1
    return opt


def samples(opt: Namespace) -> bool:
    alphas = opt.src_subword_alpha, opt.tgt_subword_alpha
    return any(alphas) or not {opt.src_subword_nbest, opt.tgt_subword_nbest} <= {0, 1}


def transform_options(training: Namespace, names: Sequence[str]) -> dict[str, Any]:
    """The values that a training run gave to the options of these transforms, without sampling."""
    parser: ArgumentParser = parse.ArgumentParser(conflict_handler="resolve")
    for name in names:
        AVAILABLE_TRANSFORMS["onmt_tokenize" if name in TOKENISERS else name].add_options(parser)
    values = vars(without_sampling(training))
    keys = sorted(vars(parser.parse_args([])).keys() & values.keys())
    return {key: values[key] for key in (*keys, "share_vocab")}


def sample_repeatably(transform: Any) -> None:
    """Have a `sentencepiece` transform sample through pyonmttok, from the same model.

    The sentencepiece package mixes a salt of the process into its seed.
    """
    samplers = {}
    for side in ("src", "tgt"):
        nbest, alpha = (getattr(transform, f"{side}_subword_{key}") for key in ("nbest", "alpha"))
        if nbest not in (0, 1):
            threshold = getattr(transform, f"{side}_vocab_threshold")
            samplers[side] = pyonmttok.Tokenizer(
                "none",
                sp_model_path=getattr(
                    transform, f"{'src' if transform.share_vocab else side}_subword_model"
                ),
                sp_nbest_size=nbest,
                sp_alpha=alpha,
                vocabulary_path=getattr(transform, f"{side}_subword_vocab") if threshold else None,
                vocabulary_threshold=threshold,
                no_substitution=True,
            )
    exact = transform.tokenize_string

    def tokenize_string(text: str, side: str, is_train: bool) -> list[str]:
        # pyonmttok would keep a placeholder whole, which the model's vocabulary does not expect.
        return samplers[side](text) if side in samplers and "｟" not in text else exact(text, side)

    transform.tokenize_string, transform._set_seed = tokenize_string, pyonmttok.set_random_seed
