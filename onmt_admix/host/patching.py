"""Applying the table of patches."""

import functools
import inspect
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from onmt_admix import _hook
from onmt_admix.host.patches import PATCHES, Patch

HOST_VERSION = "3.5.1"


def install(module: ModuleType) -> None:
    """For a module that the hook has waited for."""
    if module.__name__ == "onmt" and module.__version__ != HOST_VERSION:
        raise SystemExit(
            f"error: onmt-admix works with OpenNMT-py {HOST_VERSION}, not {module.__version__}. "
            "Install that version, or set ONMT_ADMIX=off to run without the plugin."
        )
    for patch in PATCHES:
        home, _, path = patch.target.partition(":")
        if module.__name__ == (home if home in _hook.PATCHED else "onmt"):
            *owners, name = path.split(".")
            start = module if home == module.__name__ else resolve_name(f"{home}:")
            _apply(patch, functools.reduce(getattr, owners, start), name)


def _apply(patch: Patch, owner: Any, name: str) -> None:
    original = getattr(owner, name)
    # Ours is imported at its first use, so that a command loads only what it needs.
    ours: Callable[[], Any] = functools.cache(lambda: resolve_name(f"onmt_admix.host.{patch.by}"))
    if not inspect.isroutine(original):
        setattr(owner, name, ours()(original))
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return ours()(original, *args, **kwargs)

    # A class method is bound already.
    setattr(owner, name, staticmethod(wrapper) if inspect.ismethod(original) else wrapper)
    # The host imports functions by name, so each of its modules that holds one gets the wrapper.
    if isinstance(owner, ModuleType):
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("onmt.") and vars(module).get(name) is original:
                setattr(module, name, wrapper)
