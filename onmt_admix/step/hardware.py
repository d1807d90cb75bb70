"""What the device is good at, and how to keep its memory warm."""

import ctypes
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import torch

from onmt_admix.core.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # A torch that is too old to tell is also too slow in bf16.
    tests = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, test, bool)() for test in tests)


def lacks_for_fusing(device: torch.device) -> str | None:
    """What the fused step needs and this machine does not have."""
    if device.type != "cuda" or torch.version.hip or not has_native_bf16(device):
        return "an NVIDIA GPU of compute capability 8.0 or more"
    if torch.__version__ < "2.11" or not find_spec("triton"):
        return "torch 2.11 or later with Triton"
    if not any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang"))):
        return "a C compiler"
    return None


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
    """oneDNN keeps 1,024 kernels, half a gigabyte, though a step reuses only its last few dozen.

    It reads these variables at its first bf16 product.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
