"""Which of the host's models the packed step covers, and their parameters in its terms."""

from argparse import Namespace
from typing import Any

import torch

from onmt_admix.step.hardware import lacks_for_fusing
from onmt_admix.step.transformer import Attention, FeedForward, Layer, Stack, Transformer

# Each value here is tested against the reference step.
ALLOWED: dict[str, tuple[Any, ...]] = {
    "encoder_type": ("transformer",),
    "decoder_type": ("transformer",),
    "self_attn_type": ("scaled-dot", "scaled-dot-flash"),
    "pos_ffn_activation_fn": ("relu", "gelu"),
    "layer_norm": ("standard",),
    "n_src_feats": (0,),
    "relative_positions_buckets": (0,),
    "num_kv": (0,),
    "num_experts": (0,),
    "sliding_window": (0,),
    "parallel_residual": (False,),
    "use_ckpting": ([],),
}


def obstacle_to_packing(opt: Namespace) -> str | None:
    for name, values in ALLOWED.items():
        if getattr(opt, name) not in values:
            return f"{name}: {getattr(opt, name)}"
    if opt.max_relative_positions < 0:  # rotary or ALiBi
        return f"max_relative_positions: {opt.max_relative_positions}"
    return None


def obstacle_to_fusing(opt: Namespace) -> str | None:
    """For a model that the packed step covers."""
    if opt.max_relative_positions > 31:
        return "max_relative_positions of 31 or less."
    if opt.dec_hid_size > 128 * opt.heads:
        return "heads of size 128 or less."
    return lacks_for_fusing(torch.device("cuda"))


def describe(model: Any) -> Transformer:
    encoder = [
        Layer(_attention(layer.layer_norm, layer.self_attn), None, _feed_forward(layer))
        for layer in model.encoder.transformer
    ]
    decoder = [
        Layer(
            _attention(layer.layer_norm_1, layer.self_attn),
            _attention(layer.layer_norm_2, layer.context_attn),
            _feed_forward(layer),
        )
        for layer in model.decoder.transformer_layers
    ]
    heads = model.decoder.transformer_layers[0].self_attn.head_count
    return Transformer(
        _stack(model.encoder, encoder), _stack(model.decoder, decoder), model.generator, heads
    )


def _stack(side: Any, layers: list[Layer]) -> Stack:
    embeddings = side.embeddings
    positions = embeddings.make_embedding.pe.pe[:, 0] if embeddings.position_encoding else None
    return Stack(embeddings.word_lut, positions, layers, side.layer_norm)


def _attention(norm: Any, block: Any) -> Attention:
    return Attention(
        norm,
        block.linear_query,
        block.linear_keys,
        block.linear_values,
        block.final_linear,
        block.relative_positions_embeddings,
    )


def _feed_forward(layer: Any) -> FeedForward:
    block = layer.feed_forward
    return FeedForward(block.layer_norm, block.w_1, block.activation, block.w_2)
