"""Encoding a bucket's lines: shared out over loader workers and ranks, and ahead of time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch.distributed as dist

from onmt_admix.core.order import Order, Stream
from onmt_admix.host.text.encoding import Encoded, Encoder
from onmt_admix.host.training.id_cache import MOST_PAIRS, Remembered
from onmt_admix.util.processes import follow_parent

# Lines per task. It is fixed, so that the result is the same for any number of processes.
_TASK = 2048

# For each corpus, its share of a bucket.
Bucket = list[list[Encoded]]

_worker_encoders: Sequence[Encoder] = ()


def _start_worker(encoders: Sequence[Encoder]) -> None:
    global _worker_encoders
    _worker_encoders = encoders
    follow_parent()


def _encode_in_worker(corpus: int, lines: np.ndarray, seed: int) -> Encoded:
    return _worker_encoders[corpus](lines, seed)


class BucketReader:
    def __init__(self, encoders: Sequence[Encoder], order: Order, seed: int, workers: int):
        self._encoders, self._order, self._seed = encoders, order, seed
        self._remembered = [
            Remembered(e.size) if e.repeats and e.size <= MOST_PAIRS else None for e in encoders
        ]
        self._pool = (
            ProcessPoolExecutor(workers, None, _start_worker, (encoders,)) if workers else None
        )

    def request(self, span: range) -> Callable[[], Bucket]:
        """Set the workers going. All ranks must call the result at the same point."""
        tasks: list[tuple[int, np.ndarray, int]] = []
        for corpus in range(len(self._encoders)):
            lines = self._order.lines(corpus, span)
            for start in range(0, len(lines), _TASK):
                rng = np.random.default_rng([self._seed, Stream.TRANSFORMS, span.start, len(tasks)])
                tasks.append((corpus, lines[start : start + _TASK], int(rng.integers(1, 2**31))))
        rank, ranks = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        pending = [self._start(*task) for task in tasks[rank::ranks]]

        def collect() -> Bucket:
            shares: list[Any] = [[result() for result in pending]] * ranks
            if ranks > 1:
                dist.all_gather_object(shares, shares[rank])
            bucket: Bucket = [[] for _ in self._encoders]
            for i, (corpus, lines, _) in enumerate(tasks):
                bucket[corpus].append(shares[i % ranks][i // ranks])
                if remembered := self._remembered[corpus]:
                    remembered.add(lines, bucket[corpus][-1])
            return bucket

        return collect

    def _start(self, corpus: int, lines: np.ndarray, seed: int) -> Callable[[], Encoded]:
        if (remembered := self._remembered[corpus]) and remembered.complete:
            return partial(remembered.recall, lines)
        if self._pool:
            return self._pool.submit(_encode_in_worker, corpus, lines, seed).result
        return partial(self._encoders[corpus], lines, seed)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
