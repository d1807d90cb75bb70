"""The host's commands: each gets its checks first, and ends a mistake with one message."""

import os
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onmt.inference_engine import InferenceEnginePY
from onmt.utils.misc import set_random_seed, use_gpu

from onmt_admix.host.config import checks
from onmt_admix.host.config.parsing import StrictParser
from onmt_admix.host.config.run_setup import check_run
from onmt_admix.host.model import checkpoints
from onmt_admix.host.model.averaging import average
from onmt_admix.host.patching import wrap
from onmt_admix.host.training import launch
from onmt_admix.host.translation.checks import check_translation
from onmt_admix.step.hardware import naming_options_to_lower
from onmt_admix.util.errors import exit_on_user_error
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines

Original = Callable[..., Any]


def _main(original: Original) -> None:
    with exit_on_user_error():
        original()


def _train(original: Original, opt: Namespace) -> None:
    setup = check_run(opt)
    _make_log_folder(opt)
    # Of several machines that share a folder, only the one with rank 0 saves.
    with checkpoints.claimed(opt.save_model) if 0 in (opt.gpu_ranks or [0]) else nullcontext():
        if setup:
            launch.train(setup)
        else:
            original(opt)


def _build_vocab(original: Original, opt: Namespace) -> None:
    checks.check_vocabulary_building(opt)
    original(opt)


def _translate(_: Original, opt: Namespace) -> None:
    _make_log_folder(opt)
    with TemporaryDirectory() as folder:
        # The text is read twice, to check and to translate it, which a pipe does not allow.
        for side in ("src", "tgt"):
            path = getattr(opt, side)
            if path and os.path.exists(path) and not os.path.isfile(path):
                setattr(opt, side, os.path.join(folder, side))
                write_lines(getattr(opt, side), read_lines(path))
        check_translation(opt)
        set_random_seed(opt.seed, use_gpu(opt))
        with naming_options_to_lower("batch_size or beam_size"):
            engine = InferenceEnginePY(opt)
            engine.infer_file()
        engine.terminate()


def _make_log_folder(opt: Namespace) -> None:
    Path(opt.log_file).parent.mkdir(parents=True, exist_ok=True)


def _load_for_release(path: str, map_location: Any) -> checkpoints.Checkpoint:
    checkpoint = checkpoints.load(path, map_location)
    checkpoint.pop(checkpoints.STATE_KEY, None)
    return checkpoint


def _mend_command(command: Any, name: str, mend: Original) -> None:
    command.ArgumentParser = StrictParser
    wrap(command, name, mend)
    wrap(command, "main", _main)


def mend_train(command: Any) -> None:
    _mend_command(command, "train", _train)


def mend_build_vocab(command: Any) -> None:
    _mend_command(command, "build_vocab_main", _build_vocab)


def mend_translate(command: Any) -> None:
    _mend_command(command, "translate", _translate)


def mend_average_models(command: Any) -> None:
    command.average_models, command.torch = average, checkpoints.torch_with()
    wrap(command, "main", _main)


def mend_release_model(command: Any) -> None:
    command.torch = checkpoints.torch_with(load=_load_for_release)
    wrap(command, "main", _main)
