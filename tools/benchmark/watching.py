"""Watching a training process from outside, through its log, which all the trainers write alike."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

_STEP = re.compile(r"Step +\d+.*bsz: +(\d+)/ *(\d+)/")


@dataclass(frozen=True)
class Step:
    seconds: float  # since the process was started
    src_tokens: int
    tgt_tokens: int  # without padding, with the end token
    peak_mb: float  # so far, summed over the process and its children


def watch(
    command: list[str], environment: dict[str, str], enough: Callable[[list[Step]], bool]
) -> list[Step]:
    steps: list[Step] = []
    start, log = time.perf_counter(), []
    with subprocess.Popen(
        command,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            for line in process.stdout or ():
                log.append(line)
                if match := _STEP.search(line):
                    now = time.perf_counter() - start
                    steps.append(Step(now, int(match[1]), int(match[2]), _peak_mb(process.pid)))
                    if enough(steps):
                        return steps
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    raise SystemExit(f"{command[0]} ended early:\n{''.join(log[-20:])}")


def _peak_mb(pid: int) -> float:
    pids = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    lines = (line for p in pids for line in Path(f"/proc/{p}/status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def tokens_per_second(steps: list[Step]) -> float:
    """The first step is left out: it pays for allocations and kernel set-up."""
    return sum(step.tgt_tokens for step in steps[1:]) / (steps[-1].seconds - steps[0].seconds)
