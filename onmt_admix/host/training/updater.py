"""One update of the weights, from one batch per rank and accumulation.

An update's figures are read once the next one is under way, so that a GPU never waits for Python.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
import torch.distributed as dist
from onmt.utils.logging import logger
from torch import Tensor

from onmt_admix.core.order import Stream
from onmt_admix.host.config.run_setup import Setup
from onmt_admix.host.model import packing
from onmt_admix.host.model.mixing import MixingModel
from onmt_admix.host.training.loader import Batch
from onmt_admix.methods.new_pairs import Splice
from onmt_admix.step.base import Rates, Step
from onmt_admix.step.gradients import Gradients
from onmt_admix.step.hardware import Readout
from onmt_admix.step.packed import PackedStep
from onmt_admix.step.reference import ReferenceStep
from onmt_admix.util.errors import UserError

_MOST_FAILURES = 5


def _build_step(setup: Setup, model: Any) -> Step:
    smoothing = setup.opt.label_smoothing
    if setup.obstacle:
        return ReferenceStep(MixingModel(model), smoothing, setup.dtype)
    if setup.fused:
        from onmt_admix.step.gpu.step import FusedStep  # imports Triton

        return FusedStep(packing.describe(model), smoothing, setup.dtype)
    return PackedStep(packing.describe(model), smoothing, setup.dtype)


class Updater:
    """`report` is given the sums and counts of each update that was not skipped."""

    def __init__(self, setup: Setup, model: Any, optimiser: Any, report: Callable[..., None]):
        opt = self._opt = setup.opt
        self._optimiser, self._options, self._report = optimiser, setup.options, report
        self._device = model.generator.weight.device
        self._step = _build_step(setup, model)
        self._unread: tuple[int, Readout, list[int]] | None = None
        fp16 = setup.dtype == torch.float16
        self.gradients = Gradients(model.parameters(), opt.max_grad_norm, fp16, opt.loss_scale)
        self._rates: Rates | None = None
        self._failures, self._splice = 0, Splice.read(vars(opt))
        self._matrices = [p.data for p in model.parameters() if p.requires_grad and p.dim() > 1]

    def batches_wanted(self) -> int:
        """For the next update, over all ranks."""
        opt = self._opt
        return opt.accum_count[self._stage(opt.accum_steps)] * opt.world_size

    def __call__(self, batches: Sequence[Batch]) -> None:
        opt, number = self._opt, self._optimiser.training_step
        self._follow_dropout_schedule()

        bidirectional = number <= self._options.bidirectional_steps
        if not opt.train_steps or opt.single_pass or number <= self._splice.until * opt.train_steps:
            batches = [batch.spliced(self._splice.rate) for batch in batches]
        lengths = [batch.lengths(bidirectional) for batch in batches]
        src_words, tgt_words = (
            sum(int(side.sum()) for side in sides) for sides in zip(*lengths, strict=True)
        )
        sentences = sum(len(batch.rows) for batch in batches)
        loss_scale = self.gradients.loss_scale
        scale = loss_scale / (tgt_words if opt.normalization == "tokens" else sentences)
        ramp = number / max(number, self._options.ramp * opt.train_steps)

        self.gradients.zero()
        sums = torch.zeros(3, device=self._device)
        rank = dist.get_rank() if dist.is_initialized() else 0
        for batch in batches[rank :: opt.world_size]:
            self._seed_dropout(int(batch.random(Stream.DROPOUT).integers(2**63)))
            plan = batch.plan(bidirectional)
            sums += self._step(replace(plan, weight=plan.weight * ramp), scale)
        if dist.is_initialized():
            dist.all_reduce(sums)

        finite = self.gradients.finish()
        figures = Readout(torch.stack([*sums, finite, loss_scale, self.gradients.loss_scale]))
        self._apply(finite)
        self.settle()
        self._unread = number, figures, [len(batches), sentences, src_words, tgt_words + sentences]

    def settle(self) -> None:
        """Wait for the last update, and report it."""
        if self._unread:
            (number, figures, counts), self._unread = self._unread, None
            *sums, finite, loss_scale, new_scale = figures.tolist()
            if finite:
                self._failures = 0
                self._report(*sums, *counts)
            elif new_scale < loss_scale:
                logger.info(f"Step {number} skipped: fp16 loss scale now {new_scale:g}.")
            else:
                self._fail(number)

    def _apply(self, finite: Tensor) -> None:
        optimiser = self._optimiser
        if decay := self._options.weight_decay * optimiser.learning_rate():
            torch._foreach_mul_(self._matrices, 1 - decay * finite)
        if all(group.get("fused") for group in optimiser._optimizer.param_groups):
            optimiser._optimizer.found_inf = (~finite).float()  # the kernel skips by itself
            optimiser.step()
        elif finite:
            optimiser.step()
        else:
            optimiser._training_step += 1
            optimiser._decay_step += 1

    def _follow_dropout_schedule(self) -> None:
        stage = self._stage(self._opt.dropout_steps)
        outer, attention = self._opt.dropout[stage], self._opt.attention_dropout[stage]
        rates = Rates(outer, attention, outer if self._options.inner_dropout else 0.0)
        if rates != self._rates:
            self._rates = rates
            self._step.set_dropout(rates)
            logger.info(f"Dropout from step {self._optimiser.training_step}: {rates}")

    def _seed_dropout(self, seed: int) -> None:
        """By batch, so that neither a resume nor the number of ranks changes a mask."""
        if self._device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.cuda.manual_seed(seed)

    def _stage(self, starts: Sequence[int]) -> int:
        step = self._optimiser.training_step
        return max((i for i, start in enumerate(starts) if step > start), default=0)

    def _fail(self, number: int) -> None:
        self._failures += 1
        logger.warning(f"Step {number} skipped: its gradient is not finite.")
        if self._failures == _MOST_FAILURES:
            raise UserError(
                f"The gradient was not finite for {_MOST_FAILURES} steps in a row, up to step "
                f"{number}. Lower learning_rate, or raise warmup_steps."
            )

    @property
    def failing(self) -> bool:
        """While it is, the weights themselves may be what overflows, and are not worth saving."""
        self.settle()
        return self._failures > 0
