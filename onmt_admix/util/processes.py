"""Signals and child processes: stop at a safe point, and leave nothing running."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = [n for n in signal.Signals if n.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def cores() -> int:
    """How many this process may use. OMP_NUM_THREADS lowers it, as it does for torch."""
    count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(count, int(limit) or count) if limit.isdecimal() else count


@contextmanager
def on_stop_signal(handle: Callable[[int], None]) -> Iterator[None]:
    """Call `handle` with the signal's number in place of ending the program."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # Under nohup, SIGHUP is ignored, and has to stay so.
    numbers = [
        n for n in STOP_SIGNALS if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN
    ]
    before = [signal.signal(number, lambda n, _: handle(n)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def stop_signals_held() -> Iterator[None]:
    """A stop signal takes effect after the block."""
    held: list[int] = []
    with on_stop_signal(held.append):
        yield
    for number in held[:1]:
        signal.raise_signal(number)


@contextmanager
def exit_on_stop_signal() -> Iterator[None]:
    """As an exception, a signal lets what is half written be removed."""

    def send_again(event: Any) -> None:
        """Python drops an exception that is raised in a finaliser, or in a hook of `fork`."""
        if isinstance(event.exc_value, _Stop):
            threading.Timer(0.05, os.kill, (pid, event.exc_value.code - 128)).start()
        else:
            report(event)

    def stop(number: int) -> None:
        raise _Stop(128 + number)

    pid, report, sys.unraisablehook = os.getpid(), sys.unraisablehook, send_again
    try:
        with on_stop_signal(stop):
            yield
    finally:
        sys.unraisablehook = report


class _Stop(SystemExit):
    code: int


def follow_parent() -> None:
    """In a worker: leave stop signals to the parent, which ends its workers when it has saved."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    end_with_parent()


def end_with_parent() -> None:
    """In a child: end when the parent does, even by SIGKILL."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
