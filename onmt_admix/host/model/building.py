"""A run's model: new, as its checkpoint has it, or grown from a parent with another vocabulary."""

import copy
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

import torch
from onmt.model_builder import build_model

from onmt_admix.data.pieces import KnownPieces
from onmt_admix.host.config.earlier_model import keeps_vocabulary
from onmt_admix.host.portability import Checkpoint, weights_of

_BLENDS = (0.25, 0.5, 0.75, 1.0)
_TABLE = "{}.embeddings.make_embedding.emb_luts.0.weight"
# The weights that have a row for each token, and the side whose tokens those are.
_BY_TOKEN = {
    _TABLE.format("encoder"): "src",
    _TABLE.format("decoder"): "tgt",
    "generator.weight": "tgt",
    "generator.bias": "tgt",
}


def start_model(
    opt: Namespace, vocabs: dict[str, Any], checkpoint: Checkpoint | None, normal: bool, device: int
) -> Any:
    if checkpoint and keeps_vocabulary(opt):
        return build_model(opt, opt, vocabs, checkpoint, device)
    opt = copy.copy(opt)
    opt.update_vocab, opt.param_init_glorot = False, opt.param_init_glorot or bool(checkpoint)
    model = build_model(opt, opt, vocabs, None, device)
    if normal:
        # Xavier's spread shrinks as the vocabulary grows, until positions drown out the words.
        for side in (model.encoder, model.decoder):
            table = side.embeddings.word_lut
            torch.nn.init.normal_(table.weight, std=table.embedding_dim**-0.5)
    if checkpoint:
        _inherit(model, vocabs, checkpoint, pieces=True)
    return model


def blends(
    model: Any, vocabs: dict[str, Any], child: Checkpoint, parent: Checkpoint
) -> Iterator[float]:
    """Gives the model weights between the two, by each share of the parent. Then restores it.

    A few new pairs can make a model forget more than they teach it. A blend keeps much of both.
    """
    weights = [parameter.data for parameter in model.parameters()]
    states = [[x.clone() for x in weights]]
    for checkpoint in (child, parent):
        _inherit(model, vocabs, checkpoint, pieces=False)
        states.append([x.clone() for x in weights])
    for share in _BLENDS:
        for now, ours, theirs in zip(weights, *states[1:], strict=True):
            now.copy_(ours.lerp(theirs, share))
        yield share
    torch._foreach_copy_(weights, states[0])


def _inherit(model: Any, vocabs: dict[str, Any], parent: Checkpoint, pieces: bool) -> None:
    """A token keeps its rows. With `pieces`, a new one gets the mean of its pieces' rows."""
    old = weights_of(parent)
    rows = {
        s: _parent_rows(vocabs[s].ids_to_tokens, parent["vocab"][s], pieces) for s in ("src", "tgt")
    }
    for name, weights in model.state_dict().items():
        if name in _BY_TOKEN and name in old:
            for row, found in enumerate(rows[_BY_TOKEN[name]]):
                if found:
                    weights[row] = old[name][found].float().mean(0)
        elif name in old and old[name].shape == weights.shape:
            weights.copy_(old[name])


def _parent_rows(tokens: list[str], old: list[str], pieces: bool) -> list[list[int]]:
    index = {token: n for n, token in enumerate(old)}
    known: Callable[[list[str]], list[str]] = KnownPieces(old) if pieces else list
    return [[index[piece] for piece in known([token]) if piece in index] for token in tokens]
