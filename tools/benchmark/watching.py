"""Watching a training process from outside, through its log, which all the trainers write alike."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

_STEP = re.compile(r"Step +\d+.*bsz: +(\d+)/ *(\d+)/")


@dataclass(frozen=True)
class Step:
    seconds: float  # since the process was started
    src_tokens: int
    tgt_tokens: int  # without padding, with the end token
    peak_mb: float = 0  # so far, summed over the process and its children


class Watched:
    def __init__(self, command: list[str], environment: dict[str, str]):
        self._command, self._start = command, time.perf_counter()
        self._process = subprocess.Popen(
            command,
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.pid, self.steps = self._process.pid, self._read()

    def _read(self) -> Iterator[Step]:
        log = []
        for line in self._process.stdout or ():
            log.append(line)
            if match := _STEP.search(line):
                now = time.perf_counter() - self._start
                yield Step(now, int(match[1]), int(match[2]))
        raise SystemExit(f"{self._command[0]} ended early:\n{''.join(log[-20:])}")

    def suspend(self) -> None:
        os.killpg(self.pid, signal.SIGSTOP)

    def resume(self) -> float:
        """Returns the time, as steps have it."""
        os.killpg(self.pid, signal.SIGCONT)
        return time.perf_counter() - self._start

    def close(self) -> None:
        if self._process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self._process.communicate()


def watch(
    command: list[str], environment: dict[str, str], enough: Callable[[list[Step]], bool]
) -> list[Step]:
    steps: list[Step] = []
    with closing(Watched(command, environment)) as process:
        while not (steps and enough(steps)):
            step = next(process.steps)
            steps.append(replace(step, peak_mb=peak_mb(process.pid)))
    return steps


def peak_mb(pid: int) -> float:
    pids = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    lines = (line for p in pids for line in Path(f"/proc/{p}/status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def tokens_per_second(steps: list[Step]) -> float:
    """The first step is left out: it pays for allocations and kernel set-up."""
    return sum(step.tgt_tokens for step in steps[1:]) / (steps[-1].seconds - steps[0].seconds)


def src_per_tgt(steps: list[Step]) -> float:
    return sum(step.src_tokens for step in steps[1:]) / sum(step.tgt_tokens for step in steps[1:])
