"""Writing a prepared folder, whole or not at all."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from onmt_admix.data import subwords
from onmt_admix.data.cleaning import LeftOut
from onmt_admix.data.languages import Langs
from onmt_admix.data.prepared import configs, manifest
from onmt_admix.data.prepared.configs import Options, Subwords, Training
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL, Manifest, Split
from onmt_admix.data.prepared.reading import STEP_OPTIONS
from onmt_admix.data.readers.aligned import Row
from onmt_admix.util.files import write_lines
from onmt_admix.util.staging import publish, staging
from onmt_admix.util.workers import map_ahead, start_pool
from onmt_admix.util.yaml_files import write_mapping

CHUNK_PAIRS = 50_000
_EXTRAS = ("train", DICTIONARY, MONOLINGUAL)


@dataclass(frozen=True)
class Prepared:
    folder: Path
    manifest: Manifest
    config: Options
    vocabularies: dict[str, int]  # sizes, by file name
    translation: Path


class Builder:
    """Collects a corpus's files in `stage`, a hidden folder inside the one that they are for."""

    def __init__(self, stage: Path, langs: Langs, tokenizer: dict[str, Any], pool: Executor):
        self.stage, self.langs, self.tokenizer, self.pool = stage, langs, tokenizer, pool
        self.scratch, self.folder = stage / "scratch", stage.parent.resolve()
        self.left_out = LeftOut(stage)
        self.splits: dict[str, Split] = {}
        self.tokens: list[Counter[str]] = [Counter(), Counter()]  # that are trained on, by side
        self.vocabularies: dict[str, int] = {}

    def write_split(self, name: str, rows: Iterable[Row], origin: str = "") -> None:
        """Write `NAME.LANG`. Monolingual text has rows of one sentence."""
        texts = self._write(name, rows, origin)
        if not name.startswith(("train", DICTIONARY)):
            for _ in texts:
                pass
            return
        count = partial(subwords.count_tokens, self.tokenizer)
        for counts in map_ahead(self.pool, count, texts):
            for total, part in zip(self.tokens, counts, strict=True):
                total.update(part)

    def _write(self, name: str, rows: Iterable[Row], origin: str) -> Iterator[list[str]]:
        """Yield each chunk's text, column by column, once it is written."""
        (src, tgt), pairs = self.langs, 0
        source, references = f"{name}.{src}" * (name != MONOLINGUAL), [f"{name}.{tgt}"]
        for chunk in batched(rows, CHUNK_PAIRS):
            references[1:] = [f"{name}.ref{n}.{tgt}" for n in range(2, len(chunk[0]))]
            texts = [subwords.without_marks("\n".join(x)) + "\n" for x in zip(*chunk, strict=True)]
            for file_name, text in zip(filter(None, [source, *references]), texts, strict=True):
                with open(self.stage / file_name, "ab") as file:
                    file.write(text.encode("utf-8"))
            pairs += len(chunk)
            yield texts
        self.left_out.require_pairs(name, pairs)
        self.splits[name] = Split(
            source, references, pairs, dict(self.left_out.counts[name]), origin
        )

    def learn_merges(self, shared: bool, merges: int, sampled: bool = False) -> list[list[str]]:
        """A BPE model for each side."""
        corpora = [self.tokens[0] + self.tokens[1]] if shared else self.tokens
        print(f"Learning {merges:,} merges{'' if shared else ' per side'}", file=sys.stderr)
        learnt = [subwords.learn_merges(tokens, merges, sampled) for tokens in corpora]
        return [learnt[0], learnt[-1]]

    def write_subwords(
        self,
        shared: bool,
        models: Sequence[Sequence[str]],
        more: Sequence[Iterable[str]] = ((), ()),
    ) -> list[int]:
        """Write each side's BPE model, and its vocabulary with `more` tokens than the text has.

        Returns each side's number of subwords.
        """
        self.subwords = Subwords(self.langs, shared, self.tokenizer)
        for model, name in zip(models, self.subwords.names("bpe"), strict=True):
            write_lines(self.stage / name, model)
        sides = list(self.pool.map(subwords.split_tokens, self.tokens, models))
        vocabularies = [sides[0] + sides[1]] * 2 if shared else [side.copy() for side in sides]
        for counts, tokens, name in zip(
            vocabularies, more, self.subwords.names("vocab"), strict=True
        ):
            counts.update([token for token in tokens if token not in counts])
            subwords.write_vocabulary(counts, self.stage / name)
            self.vocabularies[name] = len(counts)
        return [side.total() for side in sides]

    def finish(
        self,
        recipe: str,
        training: Training,
        changes: Mapping[str, Any],
        gpu: bool,
        lowercase: bool = False,
    ) -> Prepared:
        """Write the configs, with the method and any other `changes`, and move all into place."""
        common = (self.folder, self.folder / "run", self.subwords, training)
        train = configs.train_config(*common, changes, gpu)
        extras = {k: v for k, v in self.splits.items() if k.startswith(_EXTRAS) and k != "train"}
        record = Manifest(
            recipe,
            *self.langs,
            self.tokenizer == subwords.PRETOKENIZED,
            lowercase,
            {name: split for name, split in self.splits.items() if name not in extras},
            extras,
            self.folder.as_posix(),
            {key: train[key] for key in ("train_steps", *STEP_OPTIONS) if key in train},
        )
        translate = configs.translate_config(*common, record.scored_split, gpu)
        write_mapping(self.stage / "train.yaml", train)
        write_mapping(self.stage / "translate.yaml", translate)
        self.left_out.flush()
        record.write(self.stage)
        shutil.rmtree(self.scratch)
        publish(self.stage, manifest.NAME)
        translation = self.stage.parent / Path(translate["output"]).relative_to(self.folder)
        return Prepared(self.stage.parent, record, train, self.vocabularies, translation)


@contextmanager
def building(out: Path, langs: Langs, tokenizer: dict[str, Any]) -> Iterator[Builder]:
    """A builder for a new or empty folder. Unless it finishes, nothing is left behind."""
    with start_pool() as pool, staging(out) as stage:
        builder = Builder(stage, langs, tokenizer, pool)
        builder.scratch.mkdir()
        yield builder
