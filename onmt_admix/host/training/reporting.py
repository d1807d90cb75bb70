"""The log line, TensorBoard and `<save_model>.metrics.jsonl`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from onmt.utils import Statistics

from onmt_admix.util.files import replacing


class Reporter:
    def __init__(self, opt: Namespace, manager: Any, first_step: int, writes: bool):
        self._opt, self._manager, self._writes = opt, manager, writes
        self._path = Path(f"{opt.save_model}.metrics.jsonl")
        self.sums = [0.0] * 7
        self._since = Statistics()
        self._tokens_before = 0.0
        manager.start()
        if writes:
            self._forget_from(first_step)

    def add(self, ce: float, divergence: float, correct: float, *counts: float) -> None:
        """One step's sums; then its batches, sentences, source tokens and target tokens."""
        new = (ce, divergence, correct, *counts)
        self.sums = [total + value for total, value in zip(self.sums, new, strict=True)]

    def restore(self, sums: list[float]) -> None:
        self.sums, self._tokens_before = sums, sums[-1]

    def training(self, step: int, rate: float, patience: int | None) -> None:
        ce, divergence, correct, batches, sentences, src_tokens, tokens = self.sums
        stats, seconds = self._since, self._since.elapsed_time()
        if tokens:
            stats.loss, stats.n_correct, stats.n_words = ce, correct, tokens
            stats.n_batchs, stats.n_sents, stats.n_src_words = batches, sentences, src_tokens
            # The host rounds extra figures to two decimals, which would show most of these as 0.
            stats.computed_metrics = {"divergence": _Precise(divergence / tokens)}
            steps = 0 if self._opt.single_pass else self._opt.train_steps
            self._manager._report_training(step, steps, rate, patience, stats)
            if writer := self._manager.tensorboard_writer:
                writer.add_scalar("progress/ce", ce / tokens, step)
            self._write(
                step=step,
                ce=ce / tokens,
                divergence=divergence / tokens,
                accuracy=stats.accuracy(),
                learning_rate=rate,
                tokens=int(tokens),
                tokens_per_second=(tokens - self._tokens_before) / seconds,
            )
        self.restore([0.0] * len(self.sums))
        self._since = Statistics()

    def validation(self, step: int, rate: float, patience: int | None, stats: Statistics) -> None:
        self._manager.report_step(rate, patience, step, valid_stats=stats)
        scores = {f"valid_{name.lower()}": v for name, v in stats.computed_metrics.items()}
        self._write(
            step=step,
            valid_ce=stats.xent(),
            valid_perplexity=stats.ppl(),
            valid_accuracy=stats.accuracy(),
            **scores,
        )

    def close(self) -> None:
        if writer := self._manager.tensorboard_writer:
            writer.close()

    def _write(self, **record: float) -> None:
        if self._writes:
            with self._path.open("a") as file:
                file.write(json.dumps(record) + "\n")

    def _forget_from(self, step: int) -> None:
        """Drop the records of steps that are about to be trained again, and a torn last line."""
        lines = self._path.read_text().splitlines(keepends=True) if self._path.exists() else []
        kept = [line for line in lines if line.endswith("\n") and json.loads(line)["step"] < step]
        with replacing(self._path) as scratch:
            scratch.write_text("".join(kept))


def keep_tensorboard_folder(opt: Namespace, before: Namespace) -> None:
    """A resumed run's curves go on in the dated folder where they began."""
    dated = getattr(before, "tensorboard_log_dir_dated", None)
    if dated and opt.tensorboard_log_dir == before.tensorboard_log_dir:
        opt.tensorboard_log_dir_dated = dated


class _Precise(float):
    def __round__(self, digits: Any = None) -> Any:
        return round(float(self), 5)
