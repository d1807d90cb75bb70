"""The training loop for configs that name a method. The host builds and validates the model."""

import math
import secrets
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from onmt.trainer import build_trainer
from onmt.utils import optimizers
from onmt.utils.logging import logger
from onmt.utils.misc import set_random_seed

from onmt_admix.data.line_index import line_index
from onmt_admix.host.config import resuming
from onmt_admix.host.config.earlier_model import vocabularies
from onmt_admix.host.config.run_setup import Setup
from onmt_admix.host.model.building import blends, start_model
from onmt_admix.host.model.checkpoints import SHORTLIST
from onmt_admix.host.portability import Checkpoint, load
from onmt_admix.host.training import teacher
from onmt_admix.host.training.deadline import Deadline
from onmt_admix.host.training.early_stopping import restore_stopping, stopping_state
from onmt_admix.host.training.length import fit_best
from onmt_admix.host.training.loader import Loader, Position
from onmt_admix.host.training.metrics import merit
from onmt_admix.host.training.optimiser import build_optimiser
from onmt_admix.host.training.reporting import Reporter, keep_tensorboard_folder
from onmt_admix.host.training.saving import save_best, save_step, snapshot
from onmt_admix.host.training.shortlist import shortlist
from onmt_admix.host.training.updater import Updater
from onmt_admix.host.training.validation import validation_batches
from onmt_admix.methods.no_augment import NoAugment
from onmt_admix.util.checkpoint_names import best_path
from onmt_admix.util.errors import UserError
from onmt_admix.util.processes import on_stop_signal


class Trainer:
    def __init__(self, setup: Setup, device_id: int, first_rank: bool):
        opt = self._opt = setup.opt
        self._options = setup.options
        self._deadline = Deadline(setup.options.minutes, opt.train_steps)
        checkpoint, setup.checkpoint = setup.checkpoint, None
        state = resuming.saved_state(opt, checkpoint)
        self._first_rank, self._saves = first_rank, first_rank and opt.keep_checkpoint != 0
        self._seed = _from_first_rank(
            opt.seed if opt.seed >= 0 else state.get("seed", secrets.randbits(31))
        )
        set_random_seed(self._seed, device_id >= 0)

        self._vocabs = vocabularies(opt, checkpoint)
        normal = bool(setup.options.normal_embeddings)
        self._model = start_model(opt, self._vocabs, checkpoint, normal, device_id)
        self._model.count_parameters(log=logger.info)
        self._device = self._model.generator.weight.device
        self._optimiser = build_optimiser(self._model, opt, checkpoint, setup.dtype)
        self._saved_step = self._optimiser.training_step - 1
        taught = teacher.with_lessons(opt)
        methods = {
            **setup.methods,
            **dict.fromkeys(taught.data.keys() - opt.data.keys(), NoAugment()),
        }
        self._loader = Loader(taught, self._vocabs, methods, self._seed)
        self._shortlist = shortlist(opt, self._loader, self._vocabs, checkpoint)
        self._position, self._best, self._data = Position(), -math.inf, resuming.data_digests(opt)
        self._facts = {
            "pairs": sum(len(line_index(opt.data[c]["path_src"])) for c in setup.methods)
        }

        opt.tensorboard &= first_rank
        if checkpoint and state:
            keep_tensorboard_folder(opt, checkpoint["opt"])
        self._host = build_trainer(opt, device_id, self._model, self._vocabs, self._optimiser)
        self._reporter = Reporter(opt, self._host.report_manager, self._saved_step + 1, first_rank)
        self._updater = Updater(setup, self._model, self._optimiser, self._reporter.add)
        self._valid = validation_batches(opt, self._vocabs, device_id)
        if checkpoint and state:
            self._restore(state, resuming.changed_data(opt, checkpoint))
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
        if self._options.minutes and self._deadline.due(step):
            self._keep_to_time(step)
        if opt.average_decay > 0 and (step - 1) % opt.average_every == 0:
            if self._host.moving_average is None:
                self._host.moving_average = [p.detach().clone() for p in self._model.parameters()]
            else:
                self._host._update_average(step)
        stopper = self._host.earlystopper
        if step % opt.report_every == 0:
            self._updater.settle()
            self._reporter.training(step, rate, stopper and stopper.current_tolerance)
        # The last step competes for the best checkpoint too, once there is one.
        last = step == opt.train_steps and (self._best > -math.inf or self._options.fit_length)
        if self._valid and (step % opt.valid_steps == 0 or last):
            self._validate(step, rate)
        if self._finished() and self._best > -math.inf and self._saves:
            self._polish_best()
        if opt.save_checkpoint_steps and step % opt.save_checkpoint_steps == 0:
            self._save()

    def _keep_to_time(self, step: int) -> None:
        self._opt.train_steps = _from_first_rank(self._deadline.last_step(step))
        self._optimiser._learning_rate_decay_fn = optimizers.make_learning_rate_decay_fn(self._opt)

    def _validate(self, step: int, rate: float) -> None:
        stopper, average = self._host.earlystopper, self._host.moving_average
        stats = _from_first_rank(self._first_rank and self._host.validate(self._valid, average))
        self._reporter.validation(step, rate, stopper and stopper.current_tolerance, stats)
        if stopper:
            stopper(stats, step)
        if stopper.current_step_best == step if stopper else merit(stats) > self._best:
            self._keep_as_best(stats)

    def _keep_as_best(self, stats: Any) -> None:
        self._best = merit(stats)
        if not self._updater.failing and self._saves:
            scores = {"accuracy": stats.accuracy(), **stats.computed_metrics}
            scores = {f"validation {name}": round(x, 2) for name, x in scores.items()}
            save_best(self._snapshot({**self._facts, "scores": scores}))

    def _polish_best(self) -> None:
        parent = Path(self._options.parent)
        if parent.is_file() and not self._host.moving_average:
            best = load(best_path(self._opt.save_model))
            for share in blends(self._model, self._vocabs, best, load(parent)):
                stats = self._host.validate(self._valid)
                logger.info(f"A blend with {share:.0%} of the parent scores {merit(stats):.2f}.")
                if merit(stats) > self._best:
                    self._keep_as_best(stats)
        if self._options.fit_length:
            fit_best(self._opt, self._vocabs, self._model)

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
        if self._saves:
            stopper = self._host.earlystopper
            save_step(self._snapshot(self._facts), step, stopper and stopper.current_step_best)

    def _snapshot(self, facts: dict[str, Any]) -> Checkpoint:
        gradients, stopper = self._updater.gradients, self._host.earlystopper
        loss_scale = [gradients.loss_scale.item(), gradients.calm.item()]
        state = {
            "seed": self._seed,
            "layout": self._loader.layout,
            "position": list(self._position),
            "sums": self._reporter.sums,
            "loss_scale": loss_scale if gradients.dynamic else None,
            "early_stopping": stopper and stopping_state(stopper),
            "best": self._best,
            "data": self._data,
            "facts": facts,
            SHORTLIST: self._shortlist,
            "time": self._deadline.state() if self._options.minutes else None,
        }
        average = self._host.moving_average
        return snapshot(self._opt, self._model, self._vocabs, self._optimiser, average, state)

    def _restore(self, state: dict[str, Any], changed: set[str]) -> None:
        """Scores and patience hold only for the text that they were measured with."""
        if "valid" not in changed and best_path(self._opt.save_model).exists():
            self._best = state.get("best", self._best)
        self._position = Position(*state["position"])
        if state["layout"] != self._loader.layout:
            self._position = Position(0 if self._opt.single_pass else self._position.round + 1)
            logger.info("The corpora, the seed or the batching changed: a new pass starts.")
        self._reporter.restore(state["sums"])
        if self._options.minutes and state.get("time"):
            self._deadline.restore(*state["time"])
            self._keep_to_time(self._saved_step)
        gradients, stopper = self._updater.gradients, self._host.earlystopper
        if gradients.dynamic and state["loss_scale"]:
            gradients.restore(*state["loss_scale"])
        if stopper and state["early_stopping"] and not changed:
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
