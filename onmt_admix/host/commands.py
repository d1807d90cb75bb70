"""The host's commands: each gets its checks first, and ends a mistake with one message.

Each imports only what it needs, since translating should not wait for the trainer to load.
"""

import os
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onmt_admix.data.text_model import TextModel
from onmt_admix.step.hardware import naming_options_to_lower
from onmt_admix.util.errors import exit_on_user_error
from onmt_admix.util.files import write_lines, writing
from onmt_admix.util.lines import read_lines
from onmt_admix.util.processes import exit_on_stop_signal

Original = Callable[..., Any]


def main(original: Original) -> None:
    with exit_on_user_error(), exit_on_stop_signal():
        original()


def train(original: Original, opt: Namespace) -> None:
    from onmt_admix.host.config.run_setup import check_run
    from onmt_admix.host.model.checkpoints import claimed
    from onmt_admix.host.training import launch

    setup = check_run(opt)
    _make_log_folder(opt)
    # Of several machines that share a folder, only the one with rank 0 saves.
    with claimed(opt.save_model) if 0 in (opt.gpu_ranks or [0]) else nullcontext():
        if setup:
            launch.train(setup)
        else:
            original(opt)


def build_vocab(original: Original, opt: Namespace) -> None:
    from onmt_admix.host.config.checks import check_vocabulary_building

    check_vocabulary_building(opt)
    opt._text = TextModel(normal_form="NFC")
    original(opt)


def translate(original: Original, opt: Namespace) -> None:
    from onmt.inference_engine import InferenceEnginePY
    from onmt.utils.misc import set_random_seed, use_gpu

    from onmt_admix.host.translation.checks import check_translation

    _make_log_folder(opt)
    with TemporaryDirectory() as folder, naming_options_to_lower("batch_size or beam_size"):
        # The text is read twice, to check and to translate it, which a pipe does not allow.
        for side in ("src", "tgt"):
            path = getattr(opt, side)
            if path and os.path.exists(path) and not os.path.isfile(path):
                setattr(opt, side, os.path.join(folder, side))
                write_lines(getattr(opt, side), read_lines(path))
        check_translation(opt)
        if opt.world_size > 1:
            return original(opt)
        set_random_seed(opt.seed, use_gpu(opt))
        with writing(opt.output) as file:
            opt.output = os.devnull
            engine = InferenceEnginePY(opt)
            engine.translator.out_file.close()
            engine.translator.out_file = file
            engine.infer_file()
    return None


def _make_log_folder(opt: Namespace) -> None:
    Path(opt.log_file).parent.mkdir(parents=True, exist_ok=True)
