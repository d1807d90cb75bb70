"""Translation with one output line per input line, in order, and never cut short."""

import io
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from typing import Any

from onmt import inference_engine
from onmt.constants import CorpusTask, ModelTask
from onmt.inputters.dynamic_iterator import DynamicDatasetIter
from onmt.inputters.text_corpus import ParallelCorpus
from onmt.transforms import get_transforms_cls, make_transforms
from onmt.translate import Translator
from onmt.utils.logging import logger

from onmt_admix.host.config.parsing import given
from onmt_admix.host.patching import wrap
from onmt_admix.host.text import reading
from onmt_admix.host.text.transforms import TranslationOptions
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import clean, read_lines, unescape

# Less than the host's bucket, past which it loses the order.
_BLOCK = 8192
_LONGEST_OUTPUT = 4999
_OUTPUT_PER_INPUT = 4

# For one line: the scores and the texts of its n best translations.
Result = tuple[list[Any], list[str]]


class _Lines(ParallelCorpus):
    """Lines in memory, each with its place in the user's file."""

    def load(self, offset: int = 0, stride: int = 1) -> Iterator[reading.Example]:
        for where, src, tgt in self.src:
            yield reading.make_example(src, tgt, self, where)


class LineTranslator:
    def __init__(self, translator: Translator, opt: Namespace):
        self._translator, self._opt = translator, opt
        classes = get_transforms_cls(opt.transforms)
        self._transforms = make_transforms(opt, classes, translator.vocabs)
        self._cut = 0
        self._stretch = 0 if "max_length" in given(opt) else _OUTPUT_PER_INPUT
        # The host stops when its best beam ends, so no longer one is left for the length penalty
        # to prefer. It does wait for `n_best` of them.
        searching = not (translator.sample_from_topk or translator.sample_from_topp)
        full = searching and TranslationOptions.read(vars(opt)).full_beam
        self._finished_beams = max(opt.n_best, opt.beam_size) if full else opt.n_best
        translator.translate_batch = self._translate_with_room

    def __call__(
        self, name: str, sources: Iterable[str], targets: Iterable[str | None] | None = None
    ) -> Iterator[Result]:
        """A blank line, or one that a transform filters out, gives blank translations."""
        lines = enumerate(zip(sources, targets or repeat(None), strict=False), 1)
        blank = [0.0] * self._opt.n_best, [""] * self._opt.n_best
        while block := list(islice(lines, _BLOCK)):
            done = self._translate_block(name, [(n, src, tgt) for n, (src, tgt) in block if src])
            yield from (done.get(number, blank) for number, _ in block)
        if self._cut:
            logger.warning(f"{self._cut} translation(s) did not end within the length limit.")

    def _translate_block(self, name: str, lines: list[Any]) -> dict[int, Result]:
        translator, opt = self._translator, self._opt
        for number, src, _ in lines:
            if reading.surely_longer(src, reading.LONGEST_SENTENCE):
                raise too_long(name, number)
        placed = [(f"{name}, line {number}", src, tgt) for number, src, tgt in lines]
        corpus = _Lines("infer", placed, None, None, opt.n_src_feats, opt.src_feats_defaults)
        loader = DynamicDatasetIter.from_opt(
            {"infer": corpus},
            self._transforms,
            translator.vocabs,
            opt,
            CorpusTask.INFER,
            translator.copy_attn,
            translator._dev,
        )
        loader.num_workers = 0
        loader._init_datasets(0)
        batches, numbers = list(loader), []
        for batch, _ in batches:
            numbers += [lines[row][0] for row in batch["cid_line_number"]]
            if batch["srclen"].max() > reading.LONGEST_SENTENCE:
                raise too_long(name, lines[batch["cid_line_number"][batch["srclen"].argmax()]][0])
        if len(numbers) < len(lines):
            logger.warning(f"{len(lines) - len(numbers)} line(s) were filtered out, and are blank.")
        if not batches:
            return {}
        # The host writes as it goes, without the blank lines, and crashes on `with_score`.
        out_file, translator.out_file = translator.out_file, io.StringIO()
        translator.with_score = False
        try:
            scores, texts = translator._translate(
                batches, self._transforms, opt.attn_debug, opt.align_debug
            )
        finally:
            translator.out_file = out_file
        return {
            number: (n_scores, [unescape(clean(text)) for text in n_best])
            for number, n_scores, n_best in zip(sorted(numbers), scores, texts, strict=True)
        }

    def _translate_with_room(self, batch: dict[str, Any], attn_debug: bool) -> Any:
        translator = self._translator
        room = max(self._opt.max_length, self._stretch * batch["src"].size(1))
        translator.max_length = min(room, _LONGEST_OUTPUT)
        translator.n_best = self._finished_beams
        result = Translator.translate_batch(translator, batch, attn_debug)
        translator.n_best = self._opt.n_best
        self._cut += sum(
            int(best[0][-1]) != translator._tgt_eos_idx for best in result["predictions"]
        )
        return result


def too_long(name: str, number: int) -> UserError:
    return UserError(
        f"{name}, line {number}: longer than {reading.LONGEST_SENTENCE} tokens. "
        "Put one sentence on each line."
    )


def _is_line_by_line(engine: Any) -> bool:
    return (
        engine.opt.world_size <= 1
        and engine.vocabs["data_task"] == ModelTask.SEQ2SEQ
        and "docify" not in engine.opt.transforms
        and isinstance(engine, inference_engine.InferenceEnginePY)
    )


def _write(engine: Any, name: str, sources: Iterable[str]) -> tuple[list[Any], list[list[str]]]:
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


def _infer_file(original: Callable[..., Any], engine: Any) -> Any:
    if not _is_line_by_line(engine):
        return original(engine)
    return _write(engine, engine.opt.src, read_lines(engine.opt.src))


def _infer_list(original: Callable[..., Any], engine: Any, src: list[str]) -> Any:
    if not _is_line_by_line(engine):
        return original(engine, src)
    return _write(engine, "input", map(clean, src))


def install() -> None:
    wrap(inference_engine.InferenceEngine, "infer_file", _infer_file)
    wrap(inference_engine.InferenceEngine, "infer_list", _infer_list)
