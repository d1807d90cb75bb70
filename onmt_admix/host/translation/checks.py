"""What `onmt_translate` checks before it touches the output file."""

import os
import re
from argparse import Namespace
from itertools import islice
from pathlib import Path

from onmt.constants import ModelTask
from onmt.utils.logging import init_logger
from onmt.utils.parse import ArgumentParser

from onmt_admix.data.line_index import line_index, parallel_length
from onmt_admix.host.config import checks
from onmt_admix.host.config.parsing import given
from onmt_admix.host.model import checkpoints
from onmt_admix.host.text import reading
from onmt_admix.host.text.tokenisers import TOKENISERS, adopt_transforms, trained_tokenisers
from onmt_admix.host.translation.lines import too_long
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import require_file
from onmt_admix.util.lines import read_lines

_SUBWORD_MARK = re.compile(r"[￭▁]|@@$")
_SAMPLE = 10_000


def check_translation(opt: Namespace) -> None:
    checks.check_devices(opt)
    inputs = [("src", opt.src), *(("model", model) for model in opt.models)]
    for option, path in inputs + [("tgt", opt.tgt)] * bool(opt.tgt):
        require_file(path, option)
        if os.path.isfile(opt.output) and os.path.samefile(path, opt.output):
            raise UserError(f"output would overwrite {path}. Choose another file.")
    for number, line in enumerate(read_lines(opt.src), 1):
        if reading.surely_longer(line, reading.LONGEST_SENTENCE):
            raise too_long(opt.src, number)
    if opt.tgt:
        parallel_length(line_index(opt.src), line_index(opt.tgt))
    with checks.host_complaints():
        ArgumentParser.validate_translate_opts(opt)
        ArgumentParser._get_all_transform_translate(opt)
        ArgumentParser._validate_transforms_opts(opt)
        ArgumentParser.validate_translate_opts_dynamic(opt)
    if not set(opt.transforms) & set(TOKENISERS):
        _prepare_for_raw_text(opt)
    elif not given(opt) & {"tgt_subword_model", "tgt_subword_type", "tgt_onmttok_kwargs"}:
        # Training with a shared vocabulary needs the source's tokeniser alone, so this does too.
        opt.share_vocab = checkpoints.load(opt.models[0])["opt"].share_vocab
    checks.check_subword_models(opt)
    Path(opt.output).parent.mkdir(parents=True, exist_ok=True)


def _prepare_for_raw_text(opt: Namespace) -> None:
    """Split raw text as the training run did, or refuse it if the model cannot say how."""
    checkpoint = checkpoints.load(opt.models[0])
    training, vocabulary = checkpoint["opt"], set(checkpoint["vocab"]["src"])
    pieces = set(filter(_SUBWORD_MARK.search, vocabulary))
    lines = islice(read_lines(opt.src), _SAMPLE)
    words = [word.partition("￨")[0] for line in lines for word in line.split()]
    unknown = [word for word in words if len(word) > 1 and word not in vocabulary]
    is_split = sum(word in pieces for word in words) > len(unknown)
    if is_split or getattr(training, "model_task", None) == ModelTask.LANGUAGE_MODEL:
        return
    if names := trained_tokenisers(training, among=opt.transforms):
        added = [name for name in names if name not in opt.transforms]
        ordered = [name for name in opt.transforms if name not in names] + names
        adopt_transforms(opt, training, added)
        opt.transforms = opt._all_transform = ordered
        init_logger(opt.log_file).info(f"Applying {', '.join(added)}, as in training.")
        try:
            checks.check_subword_models(opt)
        except UserError as error:
            raise UserError(
                f"{opt.models[0]} was trained on subwords, so translation needs the transform "
                f"{added[0]} and its model. {error}"
            ) from None
    elif unknown and len(pieces) > len(vocabulary) / 20:
        raise UserError(
            f"{opt.models[0]} was trained on subwords, but {opt.src} is not split into them "
            f"(it holds {unknown[0]!r}). Split it as the training text was, or add the transform "
            "bpe, sentencepiece or onmt_tokenize with that subword model."
        )
