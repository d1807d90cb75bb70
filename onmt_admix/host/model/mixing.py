"""The embedding layer that mixes, and the host's model as the reference step calls it."""

from typing import Any

import torch
from onmt.modules import AverageAttention, MultiHeadedAttention
from onmt.modules.position_ffn import PositionwiseFeedForward
from onmt.modules.util_class import Elementwise
from torch import Tensor

from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Branch, Mix
from onmt_admix.step.base import Rates


class MixingEmbeddings(Elementwise):
    """The host's look-up tables under their own names. With a `mix` set, it embeds that."""

    mix: Mix | None = None

    def forward(self, tokens: Tensor) -> Tensor:
        if self.mix is None:
            return super().forward(tokens)
        # The decoder is given all but the last target token.
        time = tokens.size(1)
        ids = torch.as_tensor(self.mix.ids[:, :time], device=tokens.device)
        weights = torch.as_tensor(self.mix.weights[:, :time], device=tokens.device)
        views = super().forward(ids.flatten(1, 2)).unflatten(1, (time, -1))
        mixed = (weights[..., None] * views).sum(2)
        return mixed + self.mix.sigma * torch.randn_like(mixed) if self.mix.sigma else mixed


class MixingModel:
    def __init__(self, model: Any):
        self._model = model
        self.device = model.generator.weight.device
        self._src, self._tgt = (_mixing(side.embeddings) for side in (model.encoder, model.decoder))

    def logits(self, pairs: Pairs, branch: Branch) -> Tensor:
        # The clean ids give the masks, and the branch gives the embeddings.
        arrays = pairs.src.ids, pairs.tgt.ids, pairs.src.length, pairs.tgt.real[:, 1:]
        src, tgt, src_length, real = (torch.as_tensor(a, device=self.device) for a in arrays)
        self._src.mix, self._tgt.mix = branch.src, branch.tgt
        try:
            states, _ = self._model(src, tgt, src_length)
        finally:
            self._src.mix = self._tgt.mix = None
        return self._model.generator(states[real])

    def set_dropout(self, rates: Rates) -> None:
        """The host's `update_dropout` cannot raise a rate from zero."""
        _set_rate(self._model, rates.outer)
        for module in self._model.modules():
            if isinstance(module, MultiHeadedAttention | AverageAttention):
                _set_rate(module, rates.attention)
            elif isinstance(module, PositionwiseFeedForward):
                module.dropout_1.p = rates.inner


def _set_rate(part: torch.nn.Module, rate: float) -> None:
    for module in part.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = rate
        elif isinstance(module, torch.nn.RNNBase):
            module.dropout = rate
        elif hasattr(module, "dropout_p"):
            module.dropout_p = rate  # type: ignore[assignment]


def _mixing(embeddings: Any) -> MixingEmbeddings:
    tables = embeddings.emb_luts
    embeddings.make_embedding.emb_luts = MixingEmbeddings(tables.merge, tables)
    return embeddings.emb_luts
