"""`admix_fit_length`: making a model's translations as long as the references.

A model that is unsure ends its sentences early. Two things counter that: a lower bias for the end
token, and a stronger length penalty. Either alone runs out before the gap is closed.
"""

import copy
from argparse import Namespace
from typing import Any

import torch
from onmt.constants import DefaultTokens
from onmt.utils.logging import logger

from onmt_admix.host.model import checkpoints
from onmt_admix.host.portability import load, weights_of
from onmt_admix.host.training.metrics import Bleu, Chrf
from onmt_admix.host.training.validation import translated, valid_pairs
from onmt_admix.util.checkpoint_names import best_path

_SAMPLE, _LONG_ENOUGH = 300, 0.96
_TRIES = [(0.0, 1.0), (-1.0, 1.4), (-2.5, 1.7), (-4.0, 2.0)]  # the bias's change, and alpha
_SEARCH = ("-beam_size=5", "-admix_full_beam=true", "-batch_type=tokens", "-batch_size=2048")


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
    end = vocabs["tgt"][DefaultTokens.EOS]
    bias = model.generator.bias[end].item()
    for change, alpha in _TRIES:
        model.generator.bias[end] = bias + change
        texts = translated(opt, model, vocabs, sources, *_SEARCH, f"-alpha={alpha}")
        length = len("".join(texts)) / len("".join(references))
        logger.info(f"With alpha {alpha} and the end's bias {change:+}, length is {length:.0%}.")
        if length >= _LONG_ENOUGH:
            break
    checkpoint["generator"]["bias"][end] += change
    scores = {"BLEU": Bleu(opt), "chrF": Chrf(opt)}
    facts["alpha"], facts["scores"] = alpha, {}
    for name, scorer in scores.items():
        value = scorer.compute_score(texts, references)
        facts["scores"][f"{name} on {len(texts)} validation pairs"] = round(value, 2)
    checkpoints.save(checkpoint, path)
