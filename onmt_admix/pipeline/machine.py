"""Running stages side by side, each on its own share of the cores or on a GPU."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from filelock import FileLock

from onmt_admix.util.errors import UserError, final_message


class Stopped(Exception):
    """The command was told to stop."""


@dataclass(frozen=True)
class Slot:
    threads: int
    gpu: str | None


def visible_gpus() -> list[str]:
    """As the driver numbers them, since each run gets its own CUDA_VISIBLE_DEVICES."""
    import torch

    count, chosen = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return chosen.split(",")[:count] if chosen else [str(gpu) for gpu in range(count)]


class Machine:
    def __init__(self, cores: int, gpus: Sequence[str], runs: int):
        """A model that is small enough for a CPU trains fastest as one run per core."""
        self.size = len(gpus) or min(cores, runs)
        self._free = SimpleQueue[Slot]()
        for i in range(self.size):
            self._free.put(Slot(max(1, cores // self.size), gpus[i] if gpus else None))
        self._running: set[subprocess.Popen[bytes]] = set()
        self._guard = threading.RLock()
        self.stopped_by = 0

    @contextmanager
    def slot(self) -> Iterator[Slot]:
        slot = self._free.get()
        try:
            yield slot
        finally:
            self._free.put(slot)

    def call(self, slot: Slot, log: Path, stage: Callable[..., object], *arguments: object) -> None:
        """Run `stage(*arguments)` in a process of its own, adding its output to `log`."""
        environment = {"OMP_NUM_THREADS": str(slot.threads), "CUDA_VISIBLE_DEVICES": slot.gpu or ""}
        command = [sys.executable, "-m", "onmt_admix.pipeline.worker"]
        with self._guard, open(log, "ab") as output:
            if self.stopped_by:
                raise Stopped
            streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, 0, env={**os.environ, **environment}, **streams)  # type: ignore[call-overload]
            self._running.add(process)
        with process.stdin as pipe:
            with suppress(BrokenPipeError):  # it has been stopped already
                pickle.dump((stage, arguments), pipe)
            status = process.wait()
        with self._guard:
            self._running.remove(process)
        if status and (self.stopped_by or status == 128 + signal.SIGINT):
            raise Stopped
        if status:
            last = final_message(log.read_text(errors="replace"))
            raise UserError(f"{last} (status {status}, see {log})")

    def stop(self, number: int) -> None:
        """Training saves a checkpoint on SIGTERM, and the next start goes on from it."""
        with self._guard:
            self.stopped_by = number
            for process in self._running:
                process.terminate()

    @contextmanager
    def holding(self, folder: Path) -> Iterator[None]:
        """Systems and grids with equal configs share a folder, so they take turns in it."""
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        while True:
            try:
                lock.acquire(timeout=0.5)
                break
            except TimeoutError:
                if self.stopped_by:
                    raise Stopped from None
        try:
            yield
        finally:
            lock.release()
