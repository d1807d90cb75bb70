"""Mends to the host's own transforms."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

Original = Callable[..., Any]


def filter_pairs_only(original: Original, self: Any, example: Any, *args: Any, **kw: Any) -> Any:
    translating = example["tgt"] is None or kw.get("corpus_name") == "infer"
    return example if translating else original(self, example, *args, **kw)


def tags_in_order(original: Original, opt: Namespace) -> list[list[str]]:
    """They come as sets, so each process, and each rank, would give them other ids."""
    return [sorted(tags) for tags in original(opt)]
