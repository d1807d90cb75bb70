"""Spreading a stream of work over every core, in order and in bounded memory."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

from onmt_admix.util.processes import end_with_parent

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_pool(workers: int | None = None) -> Executor:
    return ProcessPoolExecutor(workers or cores(), initializer=_start_worker)


def _start_worker() -> None:
    # Ctrl-C reaches the whole group. The parent alone answers it, and then ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()


def chunked(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while chunk := list(islice(stream, size)):
        yield chunk


def map_ahead(pool: Executor, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`pool.map`, except that it does not read the whole input first."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > cores() + 1:
            yield pending.popleft().result()
    for future in pending:
        yield future.result()


def progress(items: Iterable[T], doing: str, unit: str = "pairs") -> Iterable[T]:
    """A progress line on standard error, for work that lasts."""
    return tqdm(items, doing, unit=f" {unit}", unit_scale=True, delay=2, mininterval=1)
