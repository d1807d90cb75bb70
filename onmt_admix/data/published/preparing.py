"""Preparing a published corpus by its recipe."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from pathlib import Path

import pooch

from onmt_admix.data import subwords
from onmt_admix.data.formats import Row, read_aligned
from onmt_admix.data.prepared.builder import Prepared, building
from onmt_admix.data.prepared.configs import ADMIX, has_gpu
from onmt_admix.data.published import download
from onmt_admix.data.published.recipes import Recipe
from onmt_admix.util.workers import chunked, map_ahead, progress

TED_METADATA = re.compile("<(?:url|talkid|keywords)>")
TED_TAGS = re.compile("</?(?:title|description)>")


def prepare_recipe(
    recipe: Recipe,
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

        def write(name: str, rows: Iterable[Row], dropped: Counter[str]) -> None:
            builder.write_split(name, ((r[1], r[0]) for r in rows) if reverse else rows, dropped)

        # The small sets come first, so that a fault in one shows before the long work.
        for name in recipe.splits:
            if name != "train":
                write(name, _tokenized(recipe, name, paths, builder.pool), Counter())
        dropped: Counter[str] = Counter()
        rows = progress(_tokenized(recipe, "train", paths, builder.pool), "Tokenising")
        rows = _within_limits(rows, recipe, dropped)
        if recipe.valid_every:
            valid: list[Row] = []
            write("train", _setting_aside(rows, recipe.valid_every, valid), dropped)
            write("valid", valid, Counter())
        else:
            write("train", rows, dropped)
        builder.make_subwords(recipe.shared_vocabulary, codes or recipe.merges)
        lowercase = recipe.words.lowercase
        return builder.finish(recipe.name, recipe.training, ADMIX, has_gpu(), lowercase)


def _tokenized(
    recipe: Recipe, split: str, paths: Mapping[str, Path], pool: Executor
) -> Iterator[Row]:
    # The standard test sets were cut out of their XML with sed, so they keep its entities.
    rows: Iterable[Row] = chain.from_iterable(
        read_aligned([paths[name] for name in files], unescape=False)
        for files in recipe.splits[split]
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
    return chain.from_iterable(map_ahead(pool, tokenize, chunked(rows, 1000)))


def _within_limits(rows: Iterable[Row], recipe: Recipe, dropped: Counter[str]) -> Iterator[Row]:
    """The rules of Moses's clean-corpus-n.perl."""
    for row in rows:
        short, long = sorted(len(line.split()) for line in row)
        if not short:
            dropped["with an empty side"] += 1
        elif recipe.max_words and long > recipe.max_words:
            dropped[f"longer than {recipe.max_words} words"] += 1
        elif recipe.max_ratio and long > recipe.max_ratio * short:
            dropped[f"with one side over {recipe.max_ratio} times as long"] += 1
        else:
            yield row


def _setting_aside(rows: Iterable[Row], every: int, aside: list[Row]) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        if number % every:
            yield row
        else:
            aside.append(row)
