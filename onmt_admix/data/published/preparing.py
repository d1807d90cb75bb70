"""Preparing a published corpus by its recipe."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import batched, chain
from pathlib import Path

import pooch

from onmt_admix.data import subwords
from onmt_admix.data.cleaning import LeftOut
from onmt_admix.data.prepared.builder import Prepared, building
from onmt_admix.data.prepared.configs import Options, has_gpu
from onmt_admix.data.published import download
from onmt_admix.data.published.recipes import Recipe
from onmt_admix.data.readers.aligned import Row, read_aligned, read_text
from onmt_admix.data.readers.pairs import Pair
from onmt_admix.util.workers import map_ahead, progress

TED_METADATA = re.compile("<(?:url|talkid|keywords)>")
TED_TAGS = re.compile("</?(?:title|description)>")


def prepare_recipe(
    recipe: Recipe,
    method: Options,
    out: Path,
    raw: Path | None = None,
    mirror: str | None = None,
    reverse: bool = False,
    codes: Sequence[str] | None = None,
) -> Prepared:
    """Read the raw files from the folder `raw`, or else download them."""
    src, tgt = recipe.langs
    with building(out, (tgt, src) if reverse else (src, tgt), subwords.PRETOKENIZED) as builder:
        cache = pooch.os_cache("onmt-admix") / recipe.name
        available = (
            download.list_folder(raw) if raw else download.download(recipe.sources, cache, mirror)
        )
        paths = download.locate(recipe.sources, available, builder.scratch)

        def write(name: str, rows: Iterable[Row]) -> None:
            builder.write_split(name, ((r[1], r[0]) for r in rows) if reverse else rows)

        # The small sets come first, so that a fault in one shows before the long work.
        for name in recipe.splits:
            if name != "train":
                write(name, _tokenized(recipe, name, paths, builder.pool))
        rows = progress(_tokenized(recipe, "train", paths, builder.pool), "Tokenising")
        rows = _within_limits(rows, recipe, builder.left_out)
        if recipe.valid_every:
            valid: list[Row] = []
            write("train", _setting_aside(rows, recipe.valid_every, valid))
            write("valid", valid)
        else:
            write("train", rows)
        shared = recipe.shared_vocabulary
        models = [codes] * 2 if codes else builder.learn_merges(shared, recipe.merges)
        builder.write_subwords(shared, models)
        return builder.finish(
            recipe.name, recipe.training, method, has_gpu(), recipe.words.lowercase
        )


def _tokenized(
    recipe: Recipe, split: str, paths: Mapping[str, Path], pool: Executor
) -> Iterator[Row]:
    # The standard test sets were cut out of their XML with sed, so they keep its entities.
    rows: Iterable[Row] = chain.from_iterable(
        read_aligned(files, [read_text(path, unescape=False) for path in files])
        for files in ([paths[name] for name in names] for names in recipe.splits[split])
    )
    if recipe.ted and split == "train":
        rows = (
            tuple(TED_TAGS.sub("", line) for line in row)
            for row in rows
            if not TED_METADATA.search(row[0])
        )
    elif recipe.ted:
        rows = (tuple(line.replace("’", "'") for line in row) for row in rows)
    tokenize = partial(recipe.words.split_rows, recipe.langs)
    return chain.from_iterable(map_ahead(pool, tokenize, batched(rows, 1000)))


def _within_limits(rows: Iterable[Row], recipe: Recipe, left_out: LeftOut) -> Iterator[Row]:
    """The rules of Moses's clean-corpus-n.perl. Pairs are counted through all training files."""
    for number, row in enumerate(rows, 1):
        short, long = sorted(len(line.split()) for line in row)
        if not short:
            reason = "with an empty side"
        elif recipe.max_words and long > recipe.max_words:
            reason = f"longer than {recipe.max_words} words"
        elif recipe.max_ratio and long > recipe.max_ratio * short:
            reason = f"with one side over {recipe.max_ratio} times as long"
        else:
            yield row
            continue
        left_out.add("train", Pair(row[0], row[1], recipe.name, number), reason)


def _setting_aside(rows: Iterable[Row], every: int, aside: list[Row]) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        if number % every:
            yield row
        else:
            aside.append(row)
