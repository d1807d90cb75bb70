"""`admix_fit_length`: making a model's translations as long as the references.

A model that is unsure ends its sentences early. Two things counter that: a lower bias for the end
token, and a stronger length penalty. Either alone runs out before the gap is closed. A model that
copies too much is fitted once more, with a bias against that.
"""

import copy
from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from onmt.constants import DefaultTokens
from onmt.utils.logging import logger
from torch import Tensor

from onmt_admix.host.model import checkpoints
from onmt_admix.host.portability import load, weights_of
from onmt_admix.host.training.copying import bias_against_copying, copies_too_much
from onmt_admix.host.training.metrics import Bleu, Chrf
from onmt_admix.host.training.validation import translated, valid_pairs
from onmt_admix.util.checkpoint_names import best_path

_SAMPLE, _LONG_ENOUGH = 300, 0.96
_RUNAWAY = 3  # a translation counts for at most so many times its reference's length
_TRIES = [(0.0, 1.0), (-1.0, 1.4), (-2.5, 1.7), (-4.0, 2.0)]  # the bias's change, and alpha
_SEARCH = ("-beam_size=5", "-admix_full_beam=true", "-batch_type=tokens", "-batch_size=2048")


class _Fit(NamedTuple):
    bias: Tensor
    alpha: float
    texts: list[str]


@torch.no_grad()
def fit_best(opt: Namespace, vocabs: dict[str, Any], trained: Any) -> None:
    """Changes the best checkpoint as little as will do, and records its scores."""
    checkpoint = load(path := best_path(opt.save_model))
    facts = checkpoints.state_of(checkpoint, path)["facts"]
    if "alpha" in facts:
        return
    pairs = [pair for pair in valid_pairs(opt) if all(pair)]
    sources, references = map(list, zip(*pairs[:: -(-len(pairs) // _SAMPLE)], strict=True))
    model = copy.deepcopy(trained).eval()
    torch.nn.Module.load_state_dict(model, weights_of(checkpoint))
    end, scorers = vocabs["tgt"][DefaultTokens.EOS], {"BLEU": Bleu(opt), "chrF": Chrf(opt)}

    def translate(bias: Tensor, alpha: float) -> list[str]:
        model.generator.bias.copy_(bias)
        return translated(opt, model, vocabs, sources, *_SEARCH, f"-alpha={alpha}")

    def scores(fit: _Fit) -> dict[str, float]:
        return {name: x.compute_score(fit.texts, references) for name, x in scorers.items()}

    bias = checkpoint["generator"]["bias"]
    fit = _long_enough(translate, bias, end, references)
    if opt.share_vocab and copies_too_much(sources, fit.texts, references):
        logger.info("The model copies more than the references do. Trying a bias against that.")
        other = _long_enough(translate, bias + bias_against_copying(opt, vocabs), end, references)
        fit = max(fit, other, key=lambda x: sum(scores(x).values()))
        logger.info(f"The bias against copying is {'kept' if fit is other else 'no gain'}.")
    bias.copy_(fit.bias)
    facts["alpha"] = fit.alpha
    facts["scores"] = {
        f"{name} on {len(sources)} validation pairs": round(value, 2)
        for name, value in scores(fit).items()
    }
    checkpoints.save(checkpoint, path)


def _long_enough(
    translate: Callable[[Tensor, float], list[str]], start: Tensor, end: int, references: list[str]
) -> _Fit:
    for change, alpha in _TRIES:
        bias = start.clone()
        bias[end] += change
        texts = translate(bias, alpha)
        sizes = (min(len(a), _RUNAWAY * len(b)) for a, b in zip(texts, references, strict=True))
        length = sum(sizes) / len("".join(references))
        logger.info(f"With alpha {alpha} and the end's bias {change:+}, length is {length:.0%}.")
        if length >= _LONG_ENOUGH:
            break
    return _Fit(bias, alpha, texts)
