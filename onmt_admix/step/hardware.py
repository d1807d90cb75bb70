"""What the device is good at, and how to keep its memory warm."""

import ctypes
import os
import platform
import re
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import torch

from onmt_admix.util.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_UPGRADE = 'pip install --upgrade "torch>=2.11"'


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # A torch that is too old to tell is also too slow in bf16.
    tests = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, test, bool)() for test in tests)


def lacks_for_fusing(device: torch.device) -> str | None:
    """What the fused step needs and this machine does not have."""
    if device.type != "cuda" or torch.version.hip or not has_native_bf16(device):
        return "an NVIDIA GPU of compute capability 8.0 or more."
    if torch.__version__ < "2.11":
        return f"torch 2.11 or later, not {torch.__version__}. Run: {_UPGRADE}"
    if not find_spec("triton"):
        return "Triton, which exists for Linux. Run: pip install triton"
    compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    if not compiler or not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "a C compiler and Python's headers. On Debian, run: apt install gcc python3-dev"
    return None


def require_kernels(device: torch.device) -> None:
    """An old torch sees a recent card, and then fails at its first kernel."""
    if torch.version.hip:
        return
    major = torch.cuda.get_device_capability(device)[0]
    built = [re.findall(r"([a-z]+)_(\d+)\d", name)[0] for name in torch.cuda.get_arch_list()]
    # Machine code (sm) serves its own generation. PTX (compute) serves later ones too.
    if not any(int(n) == major or (kind == "compute" and int(n) < major) for kind, n in built):
        raise UserError(
            f"torch {torch.__version__} has no kernels for the "
            f"{torch.cuda.get_device_name(device)}. For a recent card, run: {_UPGRADE}"
        )


@contextmanager
def naming_options_to_lower(options: str) -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError:
        raise UserError(f"The GPU ran out of memory. Lower {options}.") from None


class Readout:
    """Numbers on their way from the device. Only `tolist` waits, and only for them."""

    def __init__(self, values: torch.Tensor):
        self._values = values.to("cpu", non_blocking=True)
        self._copied = torch.cuda.current_stream().record_event() if values.is_cuda else None

    def tolist(self) -> list[float]:
        if self._copied:
            self._copied.synchronize()
        return self._values.tolist()


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Fresh pages cost up to half of a small model's step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def limit_kernel_caches() -> None:
    """oneDNN keeps 1,024 kernels, half a gigabyte, though a run reuses a few hundred.

    It reads these variables at its first bf16 product.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "256")
