"""The training loop for configs that name a method. The host builds and validates the model."""

import secrets
from contextlib import closing
from itertools import islice
from typing import Any

import torch
import torch.distributed as dist
from onmt.model_builder import build_model
from onmt.trainer import build_trainer
from onmt.utils.logging import logger
from onmt.utils.misc import set_random_seed

from onmt_admix.host.config import resuming
from onmt_admix.host.config.run_setup import Setup
from onmt_admix.host.model.mixing import start_embeddings_normal
from onmt_admix.host.training.early_stopping import restore_stopping, stopping_state
from onmt_admix.host.training.loader import Loader, Position
from onmt_admix.host.training.optimiser import build_optimiser
from onmt_admix.host.training.reporting import Reporter, keep_tensorboard_folder
from onmt_admix.host.training.saving import save_checkpoint
from onmt_admix.host.training.updater import Updater
from onmt_admix.host.training.validation import validation_batches
from onmt_admix.util.errors import UserError
from onmt_admix.util.processes import on_stop_signal


class Trainer:
    def __init__(self, setup: Setup, device_id: int, first_rank: bool):
        opt = self._opt = setup.opt
        checkpoint, setup.checkpoint = setup.checkpoint, None
        state = resuming.saved_state(opt, checkpoint)
        self._first_rank = first_rank
        self._seed = _from_first_rank(
            opt.seed if opt.seed >= 0 else state.get("seed", secrets.randbits(31))
        )
        set_random_seed(self._seed, device_id >= 0)

        self._vocabs = resuming.vocabularies(opt, checkpoint)
        self._model = build_model(opt, opt, self._vocabs, checkpoint, device_id)
        if setup.options.normal_embeddings and not checkpoint:
            start_embeddings_normal(self._model)
        self._model.count_parameters(log=logger.info)
        self._device = self._model.generator.weight.device
        self._optimiser = build_optimiser(self._model, opt, checkpoint)
        self._saved_step = self._optimiser.training_step - 1
        self._loader = Loader(opt, self._vocabs, setup.methods, self._seed)
        self._position = Position()

        opt.tensorboard &= first_rank
        if checkpoint and state:
            keep_tensorboard_folder(opt, checkpoint["opt"])
        self._host = build_trainer(opt, device_id, self._model, self._vocabs, self._optimiser)
        self._reporter = Reporter(opt, self._host.report_manager, self._saved_step + 1, first_rank)
        self._updater = Updater(setup, self._model, self._optimiser, self._reporter.add)
        self._valid = validation_batches(opt, self._vocabs, device_id)
        if state:
            self._restore(state)
        if dist.is_initialized():
            for parameter in self._model.parameters():
                dist.broadcast(parameter.data, 0)
        for line in (*setup.describe(), f"Seed: {self._seed}."):
            logger.info(line)

    def train(self) -> int:
        """Returns the number of the signal that stopped the run, or 0 if it came to its end."""
        signals = [0]
        stopped_by = 0
        with (
            on_stop_signal(signals.append),
            closing(self._loader.batches(self._position)) as stream,
            closing(self._reporter),
        ):
            if self._finished():
                logger.info(f"Nothing to train: {self._opt.train_from} is the end of its run.")
            while not (stopped_by or self._finished()):
                batches = list(islice(stream, self._updater.batches_wanted()))
                if not batches:
                    break
                self._position = batches[-1].position._replace(batch=batches[-1].position.batch + 1)
                self._take_step(batches)
                stopped_by = self._on_any_rank(signals[-1])
            if self._updater.failing:
                raise UserError("The last gradient was not finite, so the weights were not saved.")
            self._save()
        if stopped_by:
            logger.info(f"Stopped by a signal after step {self._saved_step}. train_from resumes.")
        return stopped_by

    def _take_step(self, batches: list[Any]) -> None:
        opt, step, rate = self._opt, self._optimiser.training_step, self._optimiser.learning_rate()
        self._updater(batches)
        if opt.average_decay > 0 and (step - 1) % opt.average_every == 0:
            if self._host.moving_average is None:
                self._host.moving_average = [p.detach().clone() for p in self._model.parameters()]
            else:
                self._host._update_average(step)
        stopper = self._host.earlystopper
        if step % opt.report_every == 0:
            self._updater.settle()
            self._reporter.training(step, rate, stopper and stopper.current_tolerance)
        if self._valid and step % opt.valid_steps == 0:
            average = self._host.moving_average
            stats = _from_first_rank(self._first_rank and self._host.validate(self._valid, average))
            self._reporter.validation(step, rate, stopper and stopper.current_tolerance, stats)
            if stopper:
                stopper(stats, step)
        if opt.save_checkpoint_steps and step % opt.save_checkpoint_steps == 0:
            self._save()

    def _finished(self) -> bool:
        opt, stopper = self._opt, self._host.earlystopper
        at_end = not opt.single_pass and 0 < opt.train_steps < self._optimiser.training_step
        return at_end or bool(stopper and stopper.has_stopped())

    def _on_any_rank(self, number: int) -> int:
        if not dist.is_initialized():
            return number
        shared = torch.tensor(number, device=self._device)
        dist.all_reduce(shared, dist.ReduceOp.MAX)
        return int(shared)

    def _save(self) -> None:
        step = self._optimiser.training_step - 1
        if step == self._saved_step or self._updater.failing:
            return
        self._saved_step = step
        if not self._first_rank:
            return
        gradients, stopper = self._updater.gradients, self._host.earlystopper
        loss_scale = [gradients.loss_scale.item(), gradients.calm.item()]
        state = {
            "seed": self._seed,
            "layout": self._loader.layout,
            "position": list(self._position),
            "sums": self._reporter.sums,
            "loss_scale": loss_scale if gradients.dynamic else None,
            "early_stopping": stopper and stopping_state(stopper),
        }
        average = self._host.moving_average
        save_checkpoint(self._opt, self._model, self._vocabs, self._optimiser, average, state)

    def _restore(self, state: dict[str, Any]) -> None:
        self._position = Position(*state["position"])
        if state["layout"] != self._loader.layout:
            self._position = Position(0 if self._opt.single_pass else self._position.round + 1)
            logger.info("The corpora, the seed or the batching changed: a new pass starts.")
        self._reporter.restore(state["sums"])
        gradients, stopper = self._updater.gradients, self._host.earlystopper
        if gradients.dynamic and state["loss_scale"]:
            gradients.restore(*state["loss_scale"])
        if stopper and state["early_stopping"]:
            restore_stopping(stopper, state["early_stopping"])
        if "weights" in state and not self._opt.update_vocab:
            parameters = list(self._model.parameters())
            if self._opt.average_decay > 0:
                self._host.moving_average = [p.detach().clone() for p in parameters]
            for parameter, weights in zip(parameters, state["weights"], strict=True):
                parameter.data.copy_(weights)


def _from_first_rank(value: Any) -> Any:
    box = [value]
    if dist.is_initialized():
        dist.broadcast_object_list(box, 0)
    return box[0]
