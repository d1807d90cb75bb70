"""What the plugin needs to know of the host's subword transforms."""

import copy
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

import pyonmttok
from onmt.transforms import AVAILABLE_TRANSFORMS
from onmt.utils import parse

TOKENISERS = ("onmt_tokenize", "sentencepiece", "bpe")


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


def trained_tokenisers(training: Namespace, among: Sequence[str] = ()) -> list[str]:
    """The transforms that split a run's text into subwords, if any did, in order with `among`."""
    corpora = getattr(training, "data", None)
    for corpus in corpora.values() if isinstance(corpora, dict) else ():
        if set(corpus["transforms"]) & set(TOKENISERS):
            return [
                name for name in corpus["transforms"] if name in (*TOKENISERS, "inferfeats", *among)
            ]
    return []


def without_sampling(opt: Namespace) -> Namespace:
    """A copy that splits each word one way: no BPE-dropout, no unigram sampling."""
    opt = copy.copy(opt)
    opt.src_subword_alpha = opt.tgt_subword_alpha = 0.0
    opt.src_subword_nbest = opt.tgt_subword_nbest = 1
    return opt


def samples(opt: Namespace) -> bool:
    alphas = opt.src_subword_alpha, opt.tgt_subword_alpha
    return any(alphas) or not {opt.src_subword_nbest, opt.tgt_subword_nbest} <= {0, 1}


def adopt_transforms(opt: Namespace, training: Namespace, names: list[str]) -> None:
    """Make translation options apply the transforms `names` as a training run did."""
    training = without_sampling(training)
    for name in names:
        parser: ArgumentParser = parse.ArgumentParser(conflict_handler="resolve")
        AVAILABLE_TRANSFORMS[name].add_options(parser)
        if name in TOKENISERS:
            AVAILABLE_TRANSFORMS["onmt_tokenize"].add_options(parser)
        for key in vars(parser.parse_args([])).keys() & vars(training).keys():
            setattr(opt, key, getattr(training, key))
    opt.share_vocab = training.share_vocab
    opt.transforms = opt._all_transform = [*opt.transforms, *names]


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
