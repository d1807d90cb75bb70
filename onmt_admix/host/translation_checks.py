"""What `onmt_translate` checks before it touches the output file."""

import os
import re
from argparse import Namespace
from itertools import islice
from pathlib import Path

from onmt.constants import ModelTask
from onmt.utils.logging import init_logger
from onmt.utils.parse import ArgumentParser

from onmt_admix.core.errors import UserError
from onmt_admix.core.line_index import parallel_length
from onmt_admix.core.text import read_lines
from onmt_admix.host import checkpoint_files, checks, reading
from onmt_admix.host.tokenisers import TOKENISERS, adopt_transforms, trained_tokenisers
from onmt_admix.host.translation import too_long

_SUBWORD_MARK = re.compile(r"[￭▁]|@@(?= |$)")
_SAMPLE = 10_000


def check_translation(opt: Namespace) -> None:
    checks.check_devices(opt)
    for model in opt.models:
        checks.require_file(model, "model")
    for path in filter(None, (opt.src, opt.tgt)):
        if not os.path.exists(path):
            checks.require_file(path, "src" if path == opt.src else "tgt")
    for path in filter(None, (opt.src, opt.tgt, *opt.models)):
        if os.path.isfile(opt.output) and os.path.samefile(path, opt.output):
            raise UserError(f"output would overwrite {path}. Choose another file.")
    # A pipe can be read only once: it is checked as it is translated.
    sample = []
    if os.path.isfile(opt.src):
        for number, line in enumerate(read_lines(opt.src), 1):
            if reading.surely_longer(line, reading.LONGEST_SENTENCE):
                raise too_long(opt.src, number)
        sample = list(islice(read_lines(opt.src), _SAMPLE))
        if opt.tgt:
            parallel_length(checks.line_index(opt.src), checks.line_index(opt.tgt))
    with checks.host_complaints():
        ArgumentParser.validate_translate_opts(opt)
        ArgumentParser._get_all_transform_translate(opt)
        ArgumentParser._validate_transforms_opts(opt)
        ArgumentParser.validate_translate_opts_dynamic(opt)
    # A config for a shared vocabulary names one subword model, and the host then wants two.
    opt.share_vocab = not opt.tgt_subword_model and bool(opt.src_subword_model)
    if not set(opt.transforms) & set(TOKENISERS) and not any(map(_SUBWORD_MARK.search, sample)):
        _prepare_for_raw_text(opt, sample)
    checks.check_subword_models(opt)
    Path(opt.output).parent.mkdir(parents=True, exist_ok=True)


def _prepare_for_raw_text(opt: Namespace, sample: list[str]) -> None:
    """Split the text as the training run did, or refuse it if the model cannot say how."""
    checkpoint = checkpoint_files.load(opt.models[0])
    training, vocabulary = checkpoint["opt"], set(checkpoint["vocab"]["src"])
    if getattr(training, "model_task", None) == ModelTask.LANGUAGE_MODEL:
        return
    if names := trained_tokenisers(training):
        adopt_transforms(opt, training, [name for name in names if name not in opt.transforms])
        init_logger(opt.log_file).info(f"Applying {', '.join(names)}, as in training.")
        try:
            checks.check_subword_models(opt)
        except UserError as error:
            raise UserError(
                f"{opt.models[0]} was trained on subwords, so translation needs the transform "
                f"{names[0]} and its model. {error}"
            ) from None
    elif sum(bool(_SUBWORD_MARK.search(token)) for token in vocabulary) > len(vocabulary) / 20:
        words = (word for line in sample for word in line.split())
        if word := next((word for word in words if len(word) > 1 and word not in vocabulary), None):
            raise UserError(
                f"{opt.models[0]} was trained on subwords, but {opt.src} is not split into any "
                f"(it holds {word!r}). Split it as the training text was, or add the transform "
                "bpe, sentencepiece or onmt_tokenize with that subword model."
            )
