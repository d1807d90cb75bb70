"""Translation with one output line per input line, in order, and never cut short."""

import io
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import batched, repeat
from types import SimpleNamespace
from typing import Any

from onmt.constants import CorpusTask, DefaultTokens
from onmt.inputters.dynamic_iterator import DynamicDatasetIter
from onmt.inputters.text_corpus import ParallelCorpus
from onmt.transforms import get_transforms_cls, make_transforms
from onmt.translate import Translator
from onmt.utils.logging import logger

from onmt_admix.host.config.parsing import is_chosen
from onmt_admix.host.text import reading
from onmt_admix.host.text.tokenisers import text_in
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import clean, unescape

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
        self._cut, self._pieces, self._source_tokens = 0, dict[int, str](), list[str]()
        self._stretch = 0 if is_chosen(opt, "max_length") else _OUTPUT_PER_INPUT
        if not is_chosen(opt, "max_length_ratio"):
            translator.max_length_ratio = 0
        translator.tgt_file_prefix = opt.tgt_file_prefix
        # The host stops when its best beam ends, so no longer one is left for the length penalty
        # to prefer. It does wait for `n_best` of them.
        searching = not (translator.sample_from_topk or translator.sample_from_topp)
        full = searching and opt.admix_full_beam
        self._finished_beams = max(opt.n_best, opt.beam_size) if full else opt.n_best
        translator.translate_batch = self._translate_with_room

    def __call__(
        self, name: str, sources: Iterable[str], targets: Iterable[str | None] | None = None
    ) -> Iterator[Result]:
        """A blank line, or one that a transform filters out, gives blank translations."""
        lines = enumerate(zip(sources, targets or repeat(None), strict=False), 1)
        blank = [0.0] * self._opt.n_best, [""] * self._opt.n_best
        for block in batched(lines, _BLOCK):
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
        corpus.text = text_in(opt)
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
        encode, self._pieces = loader._tuple_to_json_with_tokIDs, {}
        loader._tuple_to_json_with_tokIDs = lambda bucket: self._note_pieces(encode(bucket))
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
        translator.with_score, vocabs = False, translator.vocabs
        if opt.replace_unk:
            self._source_tokens = list(vocabs["src"].ids_to_tokens)
            translator.vocabs = {
                **vocabs,
                "src": SimpleNamespace(ids_to_tokens=self._source_tokens),
            }
        try:
            scores, texts = translator._translate(
                batches, self._transforms, opt.attn_debug, opt.align_debug
            )
        finally:
            translator.out_file, translator.vocabs = out_file, vocabs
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
        if self._opt.replace_unk:
            self._name_unknown_sources(batch)
        return result

    def _note_pieces(self, examples: list[reading.Example]) -> list[reading.Example]:
        self._pieces.update((e["cid_line_number"], e["src"]["src"]) for e in examples)
        return examples

    def _name_unknown_sources(self, batch: dict[str, Any]) -> None:
        """`replace_unk` copies a source token by its id, so an unknown one gets its own."""
        ids = batch["src"][:, :, 0]
        for row, position in (
            (ids == self._source_tokens.index(DefaultTokens.UNK)).nonzero().tolist()
        ):
            ids[row, position] = len(self._source_tokens)
            self._source_tokens.append(
                self._pieces[batch["cid_line_number"][row]].split(" ")[position]
            )


def too_long(name: str, number: int) -> UserError:
    return UserError(
        f"{name}, line {number}: longer than {reading.LONGEST_SENTENCE} tokens. "
        "Put one sentence on each line."
    )
