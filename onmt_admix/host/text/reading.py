"""How corpora and vocabularies are read, for every config."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import Any

from onmt.constants import CorpusTask, ModelTask
from onmt.inputters import text_corpus
from onmt.inputters.text_utils import parse_features
from onmt.utils.logging import logger

from onmt_admix.host.text.tokenisers import text_in
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import escape, read_lines, read_raw_lines

Example = dict[str, Any]

# The host's position table ends at 5,000.
LONGEST_SENTENCE = 4096
_LONGEST_TOKEN = 64


def surely_longer(text: str, limit: int) -> bool:
    """Whether a line is past `limit` tokens, judged without the cost of tokenising it."""
    return len(text) > limit and (text.count(" ") >= limit or len(text) > limit * _LONGEST_TOKEN)


class Corpus(text_corpus.ParallelCorpus):
    """A parallel corpus of cleaned lines, without the pairs that cannot be trained on."""

    def __init__(self, stock: text_corpus.ParallelCorpus, opt: Namespace):
        self.__dict__ = dict(vars(stock))
        self.text = text_in(opt)
        self.limit = min(max(1024, opt.src_seq_length, opt.tgt_seq_length), LONGEST_SENTENCE)
        self.too_long = f"longer than {self.limit} tokens"

    def example(self, line: int, src: str, tgt: str, skipped: Counter[str]) -> Example | None:
        """The host's example for a pair, counted from 0, or None after counting it as skipped."""
        if not src or not tgt:
            skipped["with a blank side"] += 1
            return None
        if surely_longer(src, self.limit) or surely_longer(tgt, self.limit):
            skipped[self.too_long] += 1
            return None
        return make_example(src, tgt, self, f"{self.src}, line {line + 1}")

    def load(self, offset: int = 0, stride: int = 1) -> Iterator[Example]:
        skipped: Counter[str] = Counter()
        aligns = read_lines(self.align) if self.align else repeat(None)
        lines = enumerate(zip(read_lines(self.src), read_lines(self.tgt), aligns, strict=False))
        for line, (src, tgt, align) in islice(lines, offset, None, stride):
            if example := self.example(line, src, tgt, skipped):
                yield example if align is None else {**example, "align": align}
        log_skipped(self.id, skipped)


def make_example(src: str, tgt: str | None, corpus: Any, where: str) -> Example:
    features = {}
    if corpus.n_src_feats:
        try:
            src, features["src_feats"] = parse_features(
                src, corpus.n_src_feats, corpus.src_feats_defaults
            )
        except AssertionError:
            raise UserError(
                f"{where}: every word needs {corpus.n_src_feats} feature(s), each after a ￨."
            ) from None
    src, tgt = escape(corpus.text.normalise(src)), tgt and escape(corpus.text.normalise(tgt))
    return {"src": src, "tgt": tgt, "src_original": src, "tgt_original": tgt, **features}


def log_skipped(corpus: str, skipped: Counter[str]) -> None:
    if skipped:
        reasons = ", ".join(f"{count} {reason}" for reason, count in sorted(skipped.items()))
        logger.warning(f"Corpus {corpus}: skipped {skipped.total()} pairs: {reasons}.")


def get_corpora(
    original: Callable[..., Any], opt: Namespace, task: str = CorpusTask.TRAIN, **sources: Any
) -> Any:
    corpora = original(opt, task, **sources)
    # A language model's text holds control tokens on purpose.
    if not corpora or task == CorpusTask.INFER or opt.data_task != ModelTask.SEQ2SEQ:
        return corpora
    return {name: Corpus(corpus, opt) for name, corpus in corpora.items()}


def process_bucket(original: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Example]:
    return original(*args, **kwargs) or []


def encode_bucket(original: Callable[..., Any], self: Any, bucket: list[Any]) -> list[Example]:
    """The stock loader crashes on a sentence past the position table, and on an empty bucket."""
    examples = original(self, bucket)
    if self.task == CorpusTask.INFER:
        return examples
    kept, skipped = [], {name: Counter[str]() for name in self.corpora}
    for example in examples:
        corpus = self.corpora[example["cid"]]
        if isinstance(corpus, Corpus) and corpus.limit < max(
            len(example["src"]["src_ids"]), len(example["tgt"]["tgt_ids"]) - 2
        ):
            skipped[corpus.id][corpus.too_long] += 1
        else:
            kept.append(example)
    for name, counts in skipped.items():
        log_skipped(name, counts)
    if not kept and self.task == CorpusTask.TRAIN:
        raise nothing_left(", ".join(self.corpora))
    return kept


def nothing_left(corpus: str) -> UserError:
    return UserError(
        f"corpus {corpus}: every pair was skipped or filtered out. "
        "Check its files, src_seq_length and tgt_seq_length."
    )


def read_vocabulary_file(_: object, path: str, min_count: int) -> list[str]:
    return read_vocabulary(path, min_count)


def read_vocabulary(path: str, min_count: int = 0) -> list[str]:
    """The host splits at no-break spaces, and loses a last line that has no line end."""
    lines = [line.lstrip("\ufeff").rstrip("\r\n") for line in read_raw_lines(path)]
    rows = [line.replace("\t", " ").rstrip(" ").rpartition(" ") for line in lines]
    if not any(lines):
        raise UserError(f"{path} is empty. Run onmt_build_vocab.")
    if not any(space and count.isdigit() for _, space, count in rows):
        return lines
    for number, (line, (_, space, count)) in enumerate(zip(lines, rows, strict=True), 1):
        if line.strip() and not (space and count.isdigit()):
            raise UserError(f"{path}, line {number}: expected a token and its count.")
    return [token.rstrip(" ") for token, _, count in rows if count and int(count) >= min_count]
