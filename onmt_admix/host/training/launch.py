"""Starting the trainer: in this process, or in one process per rank."""

import multiprocessing
import os
import sys
from argparse import Namespace
from datetime import timedelta
from multiprocessing.connection import wait
from pathlib import Path

import torch
import torch.distributed as dist
from onmt.bin import train as host_command
from onmt.models.model_saver import load_checkpoint
from onmt.utils.logging import init_logger

from onmt_admix.host.config.parsing import parse_training
from onmt_admix.host.config.run_setup import Setup, start_of
from onmt_admix.host.training.teacher import with_lessons
from onmt_admix.host.training.trainer import Trainer
from onmt_admix.step.hardware import keep_freed_memory, limit_kernel_caches, naming_options_to_lower
from onmt_admix.util.errors import UserError, exit_on_user_error
from onmt_admix.util.processes import end_with_parent, on_stop_signal


def train_from_config(path: Path) -> None:
    host_command.train(parse_training(["-config", str(path)]))


def train(setup: Setup) -> None:
    """A run that a signal stops exits with 128 plus its number, as shells report it."""
    opt = setup.opt
    status = _train_ranks(setup) if opt.world_size > 1 else _train(setup, 0, 0)
    if status:
        sys.exit(status)


def _train(setup: Setup, local: int, rank: int) -> int:
    opt = setup.opt
    logger = init_logger(opt.log_file if rank == 0 else None)
    logger.disabled = rank != 0
    keep_freed_memory()
    limit_kernel_caches()
    if opt.gpu_ranks:
        torch.cuda.set_device(local)
    if opt.world_size > 1:
        _join_ranks(opt, rank)
    with naming_options_to_lower(
        "batch_size (and raise accum_count to keep the tokens per update), or valid_batch_size if "
        "it happened in validation"
    ):
        signal = Trainer(setup, local if opt.gpu_ranks else -1, rank == 0).train()
    if opt.world_size > 1:
        dist.barrier()
        dist.destroy_process_group()
    return 128 + signal if signal else 0


def _join_ranks(opt: Namespace, rank: int) -> None:
    address, timeout = f"tcp://{opt.master_ip}:{opt.master_port}", timedelta(seconds=opt.timeout)
    try:
        dist.init_process_group(opt.gpu_backend, address, timeout, opt.world_size, rank)
    except (RuntimeError, ValueError) as error:
        raise UserError(
            f"rank {rank} cannot join the others at {address}. Check master_ip, master_port and "
            f"gpu_backend. {str(error).splitlines()[0]}"
        ) from None


def _train_rank(setup: Setup, local: int, rank: int, threads: int) -> None:
    end_with_parent()
    torch.set_num_threads(threads)
    with exit_on_user_error():
        setup.checkpoint = load_checkpoint(start_of(setup.opt))
        sys.exit(_train(setup, local, rank))


def _train_ranks(setup: Setup) -> int:
    init_logger(setup.opt.log_file)
    with_lessons(setup.opt)  # once, and with all cores
    ranks = setup.opt.gpu_ranks or range(setup.opt.world_size)
    threads = max(1, torch.get_num_threads() // len(ranks))
    # Sent tensors would be shared between the ranks, so each reads its own.
    setup.checkpoint = None
    context = multiprocessing.get_context("spawn")
    running = [
        context.Process(target=_train_rank, args=(setup, local, rank, threads))
        for local, rank in enumerate(ranks)
    ]

    def forward(signal: int) -> None:
        for process in running:
            if process.pid and process.is_alive():
                os.kill(process.pid, signal)

    status = 0
    with on_stop_signal(forward):
        try:
            for process in running:
                process.start()
            while running and not status:
                ended = wait([process.sentinel for process in running])
                process = next(p for p in running if p.sentinel in ended)
                process.join()
                running.remove(process)
                status = process.exitcode or 0
        finally:
            # A rank that ended well has passed the last barrier. One that failed is waited for
            # in vain by the others.
            for process in running:
                if process.pid:
                    process.join(2)
                    process.kill()
                    process.join()
    return 128 - status if status < 0 else status
