"""What lets a checkpoint load on current torch, and convert to CTranslate2."""

from argparse import Namespace
from typing import Any


def allow_checkpoint_types() -> None:
    """Let torch 2.6 and later load a checkpoint, while it still refuses to run pickled code."""
    import torch

    if hasattr(torch.serialization, "add_safe_globals"):
        torch.serialization.add_safe_globals([Namespace, set])


def portable_attention(opt: Namespace) -> None:
    """The host's default attention computes the same as the only one that the converter takes."""
    if getattr(opt, "self_attn_type", None) == "scaled-dot-flash":
        opt.self_attn_type = "scaled-dot"


def mend_converter(converter: Any) -> None:
    """CTranslate2 reads checkpoints without importing the host, so it is mended apart."""
    load, check = converter.OpenNMTPyConverter._load, converter.check_opt

    def safe_load(self: Any) -> Any:
        allow_checkpoint_types()
        return load(self)

    def check_opt(opt: Namespace, **others: Any) -> None:
        portable_attention(opt)
        check(opt, **others)

    converter.OpenNMTPyConverter._load, converter.check_opt = safe_load, check_opt
