"""Loads the plugin when OpenNMT-py is imported, since the host has no way to find plugins.

`onmt_admix.pth` runs this at every interpreter start, so it imports next to nothing.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType

# The modules to wait for. `host/patches.py` says what is done to each once it has run.
PATCHED = {
    "onmt",
    "onmt.bin.average_models",
    "onmt.bin.build_vocab",
    "onmt.bin.release_model",
    "onmt.bin.train",
    "onmt.bin.translate",
    "onmt.translate.translation_server",
    "ctranslate2.converters.opennmt_py",
}


def limit_spinning() -> None:
    """Beside one busy program, threads that spin for long starve the one that they wait for.

    OpenMP reads this when torch is imported.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        import warnings

        limit_spinning()
        # The host would open every command with six of these, which no user can act on.
        warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.", FutureWarning, r"onmt\.")
        exec(super().get_code(self.name) or "", vars(module))
        import_module("onmt_admix.host.patching").install(module)

    def get_code(self, fullname: str) -> CodeType:
        """`python -m` asks for the code and runs it by itself, which would bypass the mends."""
        return compile(f"from {fullname} import main; main()", self.path, "exec")


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in PATCHED:
            return None
        # The other finders know where the module is, be it in an editable install.
        specs = (f.find_spec(name, path) for f in sys.meta_path if f is not _Finder)  # type: ignore
        spec = next(filter(None, specs), None)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


ACTIVE = os.environ.get("ONMT_ADMIX") != "off"
if ACTIVE:
    sys.meta_path.insert(0, _Finder)
