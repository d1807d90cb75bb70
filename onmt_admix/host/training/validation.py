"""Validation batches, and BLEU as the score of `onmt_translate -beam_size 1`."""

import io
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from onmt.constants import CorpusTask
from onmt.inputters.dynamic_iterator import build_dynamic_dataset_iter
from onmt.transforms import get_transforms_cls
from onmt.translate import GNMTGlobalScorer, Translator

from onmt_admix.host.config.parsing import parse_translation
from onmt_admix.host.text.reading import nothing_left
from onmt_admix.host.text.tokenisers import text_in, transform_options, without_sampling
from onmt_admix.host.translation.lines import LineTranslator
from onmt_admix.methods import TRANSFORMS
from onmt_admix.util.lines import read_lines

# They choose among pairs, and a line that is to be translated has no pair.
_FILTERS = ("clean", "filtertoolong")


def validation_batches(opt: Namespace, vocabs: dict[str, Any], device_id: int) -> Any:
    """The host's own iterator, without workers or sampled subwords. None with no valid corpus."""
    if "valid" not in opt.data:
        return None
    opt = without_sampling(opt)
    opt.num_workers = 0
    classes = get_transforms_cls(opt.data["valid"]["transforms"])
    batches = build_dynamic_dataset_iter(
        opt, classes, vocabs, task=CorpusTask.VALID, device_id=device_id
    )
    if next(iter(batches), None) is None:
        raise nothing_left("valid")
    return batches


def translate_valid(
    original: Callable[..., Any], self: Any, model: Any, gpu_rank: int, step: int
) -> tuple[list[str], list[str]]:
    training, valid = self.opt, self.opt.data["valid"]
    if training.data_task != "seq2seq" or "docify" in valid["transforms"]:
        return original(self, model, gpu_rank, step)
    pairs = valid_pairs(training)
    predictions = translated(training, model, self.vocabs, [s for s, _ in pairs], "-beam_size", "1")
    if training.scoring_debug:
        with Path(training.dump_preds, f"preds.valid_step_{step}.txt").open(
            "w", encoding="utf-8"
        ) as f:
            for (src, reference), prediction in zip(pairs, predictions, strict=True):
                f.write(f"SOURCE: {src}\nREF: {reference}\nPRED: {prediction}\n\n")
    return predictions, [reference for _, reference in pairs]


def valid_pairs(opt: Namespace) -> list[tuple[str, str]]:
    sides = (read_lines(opt.data["valid"][key]) for key in ("path_src", "path_tgt"))
    return list(zip(*sides, strict=False))


def translated(
    training: Namespace, model: Any, vocabs: dict[str, Any], sources: list[str], *options: str
) -> list[str]:
    """Validation sentences, as `onmt_translate` would translate them with these options."""
    valid = training.data["valid"]
    opt = parse_translation(["-model", "", "-src", valid["path_src"], *options])
    names = [name for name in valid["transforms"] if name not in (*_FILTERS, *TRANSFORMS)]
    vars(opt).update(transform_options(training, names), transforms=names, _text=text_in(training))
    vars(opt).update({key: value for key, value in valid.items() if key != "transforms"})
    opt.n_src_feats, opt.src_feats_defaults = training.n_src_feats, training.src_feats_defaults
    opt.tgt_file_prefix = "prefix" in opt.transforms and bool(opt.tgt_prefix)
    device = next(model.parameters()).device
    opt.gpu = -1 if device.type == "cpu" else device.index
    scorer = GNMTGlobalScorer.from_opt(opt)
    translator = Translator.from_opt(
        model, vocabs, opt, training, scorer, io.StringIO(), report_score=False
    )
    return [texts[0] for _, texts in LineTranslator(translator, opt)(opt.src, sources)]
