"""Measurements that need the trainer in this process: the loader alone, and a profile."""

import time
from collections import Counter
from contextlib import closing
from itertools import islice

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


def profile(command: list[str], steps: int) -> dict[str, float]:
    """Each part's share of the time of whole updates."""
    keep_freed_memory()
    trainer = Trainer(_setup(command), -1, True)
    with closing(trainer._loader.batches(Position())) as stream:
        first, *batches = islice(stream, steps + 1)
    trainer._updater([first])
    differentiate = ChunkedLoss._differentiate
    ChunkedLoss._differentiate = torch.profiler.record_function("loss")(differentiate)
    try:
        with torch.profiler.profile() as profiler:
            start = time.perf_counter()
            for batch in batches:
                trainer._updater([batch])
            microseconds = (time.perf_counter() - start) * 1e6
    finally:
        ChunkedLoss._differentiate = differentiate
    shares = Counter[str]()
    for event in profiler.key_averages():
        if event.key in _OPERATORS:
            shares[_OPERATORS[event.key]] += event.cpu_time_total / microseconds
    return shares


def matmul_rate(device: str = "cpu", size: int = 2048) -> float:
    """The best bf16 FLOP/s of ten products of square matrices."""
    x = torch.randn(size, size, device=device).bfloat16()
    names = {"x": x, "out": torch.empty_like(x)}
    timer = Timer("torch.mm(x, x.T, out=out)", globals=names, num_threads=torch.get_num_threads())
    return 2 * size**3 / min(timer.timeit(1 if x.is_cpu else 10).mean for _ in range(10))
