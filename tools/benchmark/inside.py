"""Measurements that need the trainer in this process: the loader alone, and a profile."""

import time
from collections import Counter
from contextlib import closing
from itertools import islice
from typing import Any
from unittest.mock import patch

import torch
from torch.utils.benchmark import Timer

from onmt_admix.host.config.earlier_model import vocabularies
from onmt_admix.host.config.parsing import parse_training
from onmt_admix.host.config.run_setup import Setup, check_run
from onmt_admix.host.training.loader import Loader, Position
from onmt_admix.host.training.trainer import Trainer
from onmt_admix.step.chunked_loss import ChunkedLoss
from onmt_admix.step.hardware import keep_freed_memory

PARTS = ("linear layers", "attention products", "loss, element-wise", "dropout masks", "optimiser")
_OPERATORS = {
    "aten::mm": PARTS[0],
    "aten::addmm": PARTS[0],
    "aten::bmm": PARTS[1],
    "loss": PARTS[2],
    "aten::random_": PARTS[3],
    "aten::ge_": PARTS[3],
    "aten::_fused_adam_": PARTS[4],
}


def _setup(command: list[str]) -> Setup:
    setup = check_run(parse_training(command[1:]))
    assert setup
    return setup


def loader_speed(command: list[str], rounds: int = 5) -> float:
    """Target tokens per second, from the files to plans with their noise, in one process."""
    setup = _setup(command)
    loader = Loader(setup.opt, vocabularies(setup.opt, None), setup.methods, 1)
    tokens, start = 0, time.perf_counter()
    with closing(loader.batches(Position())) as batches:
        for batch in batches:
            tokens += int((batch.plan().pairs.tgt.length - 1).sum())
            if batch.position.round == rounds:
                break
    return tokens / (time.perf_counter() - start)


def _profiled(command: list[str], steps: int, warm_up: int) -> tuple[Any, float]:
    """The profiler's events for some updates, and their microseconds."""
    keep_freed_memory()
    setup = _setup(command)
    trainer = Trainer(setup, 0 if setup.opt.gpu_ranks else -1, True)
    with closing(trainer._loader.batches(Position())) as stream:
        batches = list(islice(stream, max(steps, warm_up)))
    for batch in batches[:warm_up]:
        trainer._updater([batch])
    with torch.profiler.profile() as profiler:
        start = time.perf_counter()
        for batch in batches[:steps]:
            trainer._updater([batch])
        microseconds = (time.perf_counter() - start) * 1e6
    return profiler.key_averages(), microseconds


def profile(command: list[str], steps: int) -> dict[str, float]:
    """Each part's share of the time of whole updates."""
    marked = torch.profiler.record_function("loss")(ChunkedLoss._differentiate)
    with patch.object(ChunkedLoss, "_differentiate", marked):
        events, microseconds = _profiled(command, steps, 1)
    shares = Counter[str]()
    for event in events:
        if event.key in _OPERATORS:
            shares[_OPERATORS[event.key]] += event.cpu_time_total / microseconds
    return shares


def kernels(command: list[str], steps: int) -> Counter[str]:
    """Microseconds per update. The batches have been seen before, so few graphs are recorded."""
    events, _ = _profiled(command, steps, steps)
    on_card = {e.key: e.self_device_time_total for e in events if e.device_type.name == "CUDA"}
    times = on_card or {event.key: event.self_cpu_time_total for event in events}
    return Counter({name: round(total / steps) for name, total in times.items()})


def matmul_rate(device: str = "cpu", size: int = 2048) -> float:
    """The best bf16 FLOP/s of ten products of square matrices."""
    x = torch.randn(size, size, device=device).bfloat16()
    names = {"x": x, "out": torch.empty_like(x)}
    timer = Timer("torch.mm(x, x.T, out=out)", globals=names, num_threads=torch.get_num_threads())
    return 2 * size**3 / min(timer.timeit(1 if x.is_cpu else 10).mean for _ in range(10))
