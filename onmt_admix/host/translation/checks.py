"""What translating on the host checks before any work is done."""

from argparse import Namespace
from importlib.util import find_spec
from itertools import islice

from onmt.utils.parse import ArgumentParser

from onmt_admix.data.line_index import line_index, parallel_length
from onmt_admix.host.config import checks
from onmt_admix.host.config.parsing import is_chosen
from onmt_admix.host.text import reading
from onmt_admix.host.translation.fitting import SAMPLE, fit_to_model
from onmt_admix.host.translation.lines import too_long
from onmt_admix.util.checkpoint_names import best_or_last
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import refuse_as_output, require_file
from onmt_admix.util.lines import read_lines

_BROKEN = ("report_align", "align_debug", "gold_align", "dump_beam")


def check_translation(opt: Namespace) -> None:
    check_options(opt)
    for option in ("src", "tgt") if opt.tgt else ("src",):
        require_file(getattr(opt, option), option)
    refuse_as_output(opt.output, filter(None, (opt.src, opt.tgt, *opt.models)))
    for number, line in enumerate(read_lines(opt.src), 1):
        if reading.surely_longer(line, reading.LONGEST_SENTENCE):
            raise too_long(opt.src, number)
    if opt.tgt:
        parallel_length(line_index(opt.src), line_index(opt.tgt))
    fit_to_model(opt, opt.src, list(islice(read_lines(opt.src), SAMPLE)))


def check_options(opt: Namespace) -> None:
    checks.check_devices(opt)
    opt.models = list(map(best_or_last, opt.models))
    for model in opt.models:
        require_file(model, "model")
    for name in _BROKEN:
        if getattr(opt, name):
            raise UserError(f"{name} does not work in OpenNMT-py 3.5.1. Remove the option.")
    for name in ("beam_size", "n_best", "batch_size", "max_length"):
        if getattr(opt, name) < 1:
            raise UserError(f"{name} must be 1 or more, not {getattr(opt, name)}.")
    if opt.n_best > opt.beam_size:
        raise UserError(f"n_best is {opt.n_best}, so beam_size must be at least that.")
    if opt.min_length > opt.max_length and is_chosen(opt, "max_length"):
        raise UserError(f"min_length is {opt.min_length}, so max_length must be at least that.")
    if opt.data_type != "text":
        raise UserError(f"data_type must be text, not {opt.data_type}.")
    if opt.quant_layers and not find_spec("bitsandbytes") and opt.quant_type.startswith("bnb"):
        raise UserError("quant_layers needs the package bitsandbytes. Install it.")
    if opt.phrase_table:
        require_file(opt.phrase_table, "phrase_table")
        if not opt.replace_unk:
            raise UserError("phrase_table has no effect without replace_unk.")
        for number, line in enumerate(read_lines(opt.phrase_table), 1):
            if line.count("|||") != 1:
                raise UserError(f"{opt.phrase_table}, line {number}: expected source|||target.")
    with checks.host_complaints():
        ArgumentParser.validate_translate_opts(opt)
        ArgumentParser._get_all_transform_translate(opt)
        ArgumentParser._validate_transforms_opts(opt)
        ArgumentParser.validate_translate_opts_dynamic(opt)
