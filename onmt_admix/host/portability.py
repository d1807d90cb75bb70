"""What lets a checkpoint load on any torch, and convert to CTranslate2. It needs no host."""

import pickle
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import torch

from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import StrPath

Checkpoint = dict[str, Any]

# The values that CTranslate2 computes as the host does. The converter takes others in silence.
_EXACT: dict[str, tuple[Any, ...]] = {
    "encoder_type": ("transformer",),
    "decoder_type": ("transformer",),
    "self_attn_type": ("scaled-dot", "scaled-dot-flash"),
    "pos_ffn_activation_fn": ("relu", "gelu"),
    "layer_norm": ("standard",),
    "generator_function": ("softmax",),
    "copy_attn": (False,),
    "multiquery": (False,),
    "parallel_residual": (False,),
    "relative_positions_buckets": (0,),
    "num_kv": (0,),
    "num_experts": (0,),
    "sliding_window": (0,),
    "lora_layers": ([],),
    "quant_layers": ([],),
}


def load(path: StrPath, map_location: Any = "cpu") -> Checkpoint:
    """From torch 2.6 on, this refuses to run pickled code."""
    if hasattr(torch.serialization, "add_safe_globals"):
        torch.serialization.add_safe_globals([Namespace, set])
    try:
        checkpoint = torch.load(path, map_location=map_location)
    except (FileNotFoundError, IsADirectoryError):
        raise
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise UserError(
            f"{path} is not a whole checkpoint of plain values and tensors "
            f"({type(error).__name__})."
        ) from None
    if not isinstance(checkpoint, dict) or "opt" not in checkpoint:
        raise UserError(f"{path} is not an OpenNMT-py checkpoint.")
    return checkpoint


def weights_of(checkpoint: Checkpoint) -> dict[str, torch.Tensor]:
    """By their names in the model. The host stores the generator's apart."""
    generator = {f"generator.{name}": value for name, value in checkpoint["generator"].items()}
    return {**checkpoint["model"], **generator}


def portable_attention(opt: Namespace) -> None:
    """The host's default attention computes the same as the only one that the converter takes."""
    if getattr(opt, "self_attn_type", None) == "scaled-dot-flash":
        opt.self_attn_type = "scaled-dot"


def obstacle_to_converting(opt: Namespace) -> str | None:
    for name, values in _EXACT.items():
        if getattr(opt, name, values[0]) not in values:
            return f"{name}: {getattr(opt, name)}"
    relative = getattr(opt, "max_relative_positions", 0)
    if relative < 0:
        return f"max_relative_positions: {relative}"
    if opt.position_encoding == bool(relative):
        return f"position_encoding: {opt.position_encoding} with max_relative_positions: {relative}"
    return None


def convert(original: Callable[..., Any], converter: Any) -> Any:
    """The converter's own loading fails on torch 2.2, and it leaves out `norm_eps`."""
    from ctranslate2.converters import opennmt_py

    checkpoint = load(converter._model_path)
    opt = checkpoint["opt"]
    if opt.decoder_type == "transformer_lm":
        return original(converter)
    if obstacle := obstacle_to_converting(opt):
        raise SystemExit(f"error: CTranslate2 cannot run a model with {obstacle}.")
    portable_attention(opt)
    sources, targets = opennmt_py.get_vocabs(checkpoint["vocab"])
    opennmt_py.check_opt(opt, num_source_embeddings=len(sources))
    weights = weights_of(checkpoint)
    spec = opennmt_py._get_model_spec_seq2seq(opt, weights, sources, targets, len(sources))
    spec.config.layer_norm_epsilon = getattr(opt, "norm_eps", 1e-6)
    return spec
