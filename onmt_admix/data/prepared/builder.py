"""Writing a prepared folder, whole or not at all."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from onmt_admix.data import subwords
from onmt_admix.data.formats import Langs, Row
from onmt_admix.data.prepared import configs, manifest
from onmt_admix.data.prepared.configs import Options, Subwords, Training
from onmt_admix.data.prepared.manifest import Manifest, Split
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.staging import STAGE, publish, staging
from onmt_admix.util.workers import chunked, map_ahead, start_pool
from onmt_admix.util.yaml_files import write_mapping

CHUNK_PAIRS = 50_000


@dataclass(frozen=True)
class Prepared:
    folder: Path
    manifest: Manifest
    training: Training
    vocabularies: dict[str, int]  # sizes, by file name
    translation: Path


class Builder:
    """Collects a corpus's files in a hidden folder inside `out`."""

    def __init__(self, out: Path, langs: Langs, tokenizer: dict[str, Any], pool: Executor) -> None:
        self.out, self.langs, self.tokenizer, self.pool = out, langs, tokenizer, pool
        self.stage = out / STAGE
        self.scratch = self.stage / "scratch"
        self.splits: dict[str, Split] = {}
        self.tokens: list[Counter[str]] = [Counter(), Counter()]  # of the training set, by side
        self.vocabularies: dict[str, int] = {}

    def write_split(self, name: str, rows: Iterable[Row], dropped: Counter[str]) -> None:
        """Write `NAME.LANG`. `dropped` is read afterwards, so `rows` may add to it."""
        texts = self._write(name, rows, dropped)
        if name != "train":
            for _ in texts:
                pass
            return
        count = partial(subwords.count_tokens, self.tokenizer)
        for counts in map_ahead(self.pool, count, texts):
            for total, part in zip(self.tokens, counts, strict=True):
                total.update(part)

    def _write(self, name: str, rows: Iterable[Row], dropped: Counter[str]) -> Iterator[list[str]]:
        """Yield each chunk's text, column by column, once it is written."""
        src, tgt = self.langs
        names, pairs = [f"{name}.{src}", f"{name}.{tgt}"], 0
        for chunk in chunked(rows, CHUNK_PAIRS):
            names += [f"{name}.ref{n}.{tgt}" for n in range(len(names), len(chunk[0]))]
            texts = [subwords.without_marks("\n".join(x)) + "\n" for x in zip(*chunk, strict=True)]
            for file_name, text in zip(names, texts, strict=True):
                with open(self.stage / file_name, "ab") as file:
                    file.write(text.encode("utf-8"))
            pairs += len(chunk)
            yield texts
        require_pairs(name, pairs, dropped)
        self.splits[name] = Split(names[0], names[1:], pairs, dict(dropped))

    def make_subwords(
        self, shared: bool, merges: int | Sequence[str], sampled: bool = False
    ) -> list[int]:
        """Write the BPE models and vocabularies. Returns each side's number of subwords.

        `merges` is how many to learn, or the lines of a model.
        """
        self.subwords = Subwords(self.langs, shared, self.tokenizer)
        models = [self.stage / name for name in self.subwords.names("bpe")]
        if isinstance(merges, int):
            corpora = [self.tokens[0] + self.tokens[1]] if shared else self.tokens
            print(f"Learning {merges:,} merges{'' if shared else ' per side'}", file=sys.stderr)
            for tokens, model in zip(corpora, models, strict=False):
                subwords.learn_merges(tokens, merges, model, sampled)
        else:
            for model in models:
                write_lines(model, merges)
        sides = list(self.pool.map(subwords.split_tokens, self.tokens, models))
        vocabularies = [sides[0] + sides[1]] if shared else sides
        for counts, name in zip(vocabularies, self.subwords.names("vocab"), strict=False):
            subwords.write_vocabulary(counts, self.stage / name)
            self.vocabularies[name] = len(counts)
        return [side.total() for side in sides]

    def finish(
        self, recipe: str, training: Training, method: Options, gpu: bool, lowercase: bool = False
    ) -> Prepared:
        """Write the configs, and move everything into place."""
        tokenized = self.tokenizer == subwords.PRETOKENIZED
        record = Manifest(recipe, *self.langs, tokenized, lowercase, self.splits)
        data = self.out.resolve()
        common = (data, data / "run", self.subwords, training)
        train = configs.train_config(*common, method, gpu)
        translate = configs.translate_config(*common, record.scored_split, gpu)
        write_mapping(self.stage / "train.yaml", train)
        write_mapping(self.stage / "translate.yaml", translate)
        record.write(self.stage)
        shutil.rmtree(self.scratch)
        publish(self.stage, manifest.NAME)
        translation = self.out / Path(translate["output"]).relative_to(data)
        return Prepared(self.out, record, training, self.vocabularies, translation)


def require_pairs(split: str, pairs: int, dropped: Counter[str]) -> None:
    if not pairs:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        why = f"every pair was dropped ({reasons})" if dropped else "its input is empty"
        raise UserError(f"the {split} set has no pairs: {why}.")


@contextmanager
def building(out: Path, langs: Langs, tokenizer: dict[str, Any]) -> Iterator[Builder]:
    """A builder for a new or empty folder. Unless it finishes, nothing is left behind."""
    with staging(out, "prepare"), start_pool() as pool:
        builder = Builder(out, langs, tokenizer, pool)
        builder.scratch.mkdir()
        yield builder
