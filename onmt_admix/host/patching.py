"""Wrapping a function of the host."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def wrap(owner: Any, name: str, mend: Callable[..., Any]) -> None:
    """Have `owner.name(...)` call `mend(original, ...)`. Wrapping twice changes nothing.

    The host imports functions by name, so each of its modules that holds one gets the wrapper.
    """
    original = getattr(owner, name)
    if getattr(original, "mend", None) is mend:
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return mend(original, *args, **kwargs)

    wrapper.mend = mend  # type: ignore[attr-defined]
    # A class method is bound already.
    setattr(owner, name, staticmethod(wrapper) if inspect.ismethod(original) else wrapper)
    if isinstance(owner, ModuleType):
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("onmt.") and vars(module).get(name) is original:
                setattr(module, name, wrapper)
