"""Spreading a stream of work over every core, in order and in bounded memory."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager

from tqdm import tqdm

from onmt_admix.util.processes import cores, follow_parent, stop_signals_held


@contextmanager
def start_pool(workers: int | None = None) -> Iterator[Executor]:
    """Worker processes. An error or a signal in this one ends them at once."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers or cores(), initializer=follow_parent) as pool:
        try:
            with stop_signals_held():
                pool.submit(int).result()  # starts them
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def map_ahead[T, R](pool: Executor, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`pool.map`, except that it does not read the whole input first."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > cores() + 1:
            yield pending.popleft().result()
    for future in pending:
        yield future.result()


def progress[T](
    items: Iterable[T], doing: str, unit: str = "pairs", total: int | None = None
) -> Iterable[T]:
    """A progress line on standard error, for work that lasts."""
    return tqdm(items, doing, total, unit=f" {unit}", delay=2, mininterval=1)
