"""A user's files, cleaned and parted into the sets of a prepared folder."""

import pickle
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, chain
from pathlib import Path

from onmt_admix.data.cleaning import MAX_CHARACTERS, LeftOut, essence
from onmt_admix.data.collection import Collections
from onmt_admix.data.prepared.builder import Builder
from onmt_admix.data.prepared.manifest import DICTIONARY, MONOLINGUAL
from onmt_admix.data.readers.formats import read_pairs, read_side
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError
from onmt_admix.util.workers import progress

MAX_VALID_PAIRS, VALID_SHARE = 2000, 20

Files = Sequence[Path]  # one that holds both languages, or two with the source first


@dataclass(frozen=True)
class Inputs:
    layout: Layout
    train: Sequence[Files]
    valid: Files = ()
    test: Files = ()
    dictionary: Sequence[Files] = field(default_factory=list)
    monolingual: Sequence[Path] = field(default_factory=list)


def write_sets(inputs: Inputs, builder: Builder, least_valid: int = 0) -> None:
    """With no validation set, at least `least_valid` pairs are held out, up to a fifth of all."""
    left_out, collections = builder.left_out, Collections(inputs.layout)
    named = {f"train{n + 1 if n else ''}": files for n, files in enumerate(inputs.train)}
    origins = {name: " and ".join(map(str, files)) for name, files in named.items()}
    streams: dict[str, Iterable[Pair]] = {
        name: progress(left_out.usable(name, collections.read(files)), "Reading")
        for name, files in named.items()
    }
    held = {
        name: list(left_out.usable(name, collections.read(files)))
        for name, files in (("valid", inputs.valid), ("test", inputs.test))
        if files
    }
    if not inputs.valid:
        spools = {name: _Spool(pairs, builder.scratch / name) for name, pairs in streams.items()}
        for name, spool in spools.items():
            left_out.require_pairs(name, spool.size)
        held = {"valid": _sample(list(spools.values()), held.get("test", []), least_valid), **held}
        streams = {name: progress(spool, "Writing") for name, spool in spools.items()}
    if inputs.dictionary:
        entries = (pair for files in inputs.dictionary for pair in read_pairs(files, inputs.layout))
        streams[DICTIONARY] = left_out.usable(DICTIONARY, entries)
    for name, pairs in held.items():
        builder.write_split(name, (pair[:2] for pair in pairs))
    secret = list(chain(*held.values()))
    for name, stream in streams.items():
        rows = (pair[:2] for pair in left_out.unseen(name, stream, secret))
        builder.write_split(name, rows, origins.get(name, ""))
    if inputs.monolingual:
        lines = left_out.unseen(MONOLINGUAL, read_monolingual(inputs, left_out), secret)
        builder.write_split(MONOLINGUAL, ((pair.target,) for pair in lines))


def read_monolingual(inputs: Inputs, left_out: LeftOut) -> Iterator[Pair]:
    """As pairs without a source."""
    for path in inputs.monolingual:
        for line, text in enumerate(read_side(path, inputs.layout, 1), 1):
            if len(text) > MAX_CHARACTERS:
                reason = f"longer than {MAX_CHARACTERS:,} characters"
                left_out.add(MONOLINGUAL, Pair("", text, str(path), line), reason)
            elif text:
                yield Pair("", text, str(path), line)


class _Spool:
    """Pairs kept on disk, since the input may be a pipe or slow to parse."""

    def __init__(self, pairs: Iterable[Pair], path: Path):
        self._path, self._chunks, self.size = path, 0, 0
        with open(path, "wb") as file:
            for chunk in batched(pairs, 10_000):
                pickle.dump(list(zip(*chunk, strict=True)), file)
                self._chunks, self.size = self._chunks + 1, self.size + len(chunk)

    def __iter__(self) -> Iterator[Pair]:
        with open(self._path, "rb") as file:
            for _ in range(self._chunks):
                yield from map(Pair, *pickle.load(file))


def _sample(spools: Sequence[_Spool], test: Sequence[Pair], least: int) -> list[Pair]:
    """A validation set, the same at every run, of distinct sources that the test set lacks."""
    pairs = sum(spool.size for spool in spools)
    if pairs < VALID_SHARE:
        raise UserError(
            f"{pairs} usable pairs are too few to split off a validation set. "
            f"Give at least {VALID_SHARE}, or give --valid."
        )
    size = min(MAX_VALID_PAIRS, max(pairs // VALID_SHARE, min(least, pairs // 5)))
    chosen, tested = (
        set(random.Random(1).sample(range(pairs), size)),
        {essence(p.source) for p in test},
    )
    drawn = (pair for number, pair in enumerate(chain(*spools)) if number in chosen)
    valid = {key: pair for pair in drawn if (key := essence(pair.source)) not in tested}
    if not valid:
        raise UserError("the training pairs are in the test set too. Check --train and --test.")
    return list(valid.values())
