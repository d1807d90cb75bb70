"""The host's inference engine, line by line."""

import copy
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any

from onmt.constants import ModelTask
from onmt.inference_engine import InferenceEnginePY

from onmt_admix.host.translation.fitting import SAMPLE, fit_to_model
from onmt_admix.host.translation.lines import LineTranslator
from onmt_admix.util.lines import clean, read_lines


def infer_file(original: Callable[..., Any], engine: Any) -> Any:
    if not _is_line_by_line(engine):
        return original(engine)
    return _write(engine, engine.opt.src, read_lines(engine.opt.src))


def infer_list(original: Callable[..., Any], engine: Any, src: list[str]) -> Any:
    if not _is_line_by_line(engine):
        return original(engine, src)
    return _write(engine, "input", map(clean, src))


def _is_line_by_line(engine: Any) -> bool:
    return (
        engine.opt.world_size <= 1
        and engine.vocabs["data_task"] == ModelTask.SEQ2SEQ
        and "docify" not in engine.opt.transforms
        and isinstance(engine, InferenceEnginePY)
    )


def _write(engine: Any, name: str, sources: Iterable[str]) -> tuple[list[Any], list[list[str]]]:
    if not hasattr(engine.opt, "_text"):  # a program has built the engine, and not the command
        sample = list(islice(sources := iter(sources), SAMPLE))
        sources, engine.opt = chain(sample, sources), copy.copy(engine.opt)
        fit_to_model(engine.opt, name, sample)
    opt, out_file = engine.opt, engine.translator.out_file
    all_scores, all_texts = [], []
    targets = read_lines(opt.tgt) if opt.tgt else None
    for scores, texts in LineTranslator(engine.translator, opt)(name, sources, targets):
        for score, text in zip(scores, texts, strict=True):
            out_file.write(f"{text}\t{float(score)}\n" if opt.with_score else f"{text}\n")
        all_scores.append(scores)
        all_texts.append(texts)
    out_file.flush()
    return all_scores, all_texts
