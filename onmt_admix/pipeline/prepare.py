"""Preparing a user's own corpus. Raw text stays raw: the host tokenises it, reversibly."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from onmt_admix.data import subwords
from onmt_admix.data.formats import Langs, Row, Table, primary, read_pairs, suffix
from onmt_admix.data.prepared.builder import Prepared, building, require_pairs
from onmt_admix.data.prepared.configs import has_gpu
from onmt_admix.data.scripts import unspaced_script
from onmt_admix.pipeline import sizing
from onmt_admix.util.errors import UserError
from onmt_admix.util.workers import cores, progress

MAX_CHARACTERS = 1000
MAX_RATIO = 9
MAX_VALID_PAIRS, VALID_SHARE = 2000, 20
HAN_LANGUAGES = {"zh", "zho", "chi", "cmn", "yue", "ja", "jpn"}


def prepare_own(
    langs: Langs,
    inputs: Mapping[str, Sequence[Path]],
    out: Path,
    table: Table,
    steps: int | None = None,
    tokenized: bool = False,
    codes: Sequence[str] | None = None,
) -> Prepared:
    """`inputs` gives one or two files for "train" and, if there are any, "valid" and "test"."""
    with building(out, langs, subwords.PRETOKENIZED if tokenized else subwords.RAW) as builder:
        dropped: dict[str, Counter[str]] = {name: Counter() for name in ("train", "valid", "test")}
        streams = {
            name: usable(_read(paths, langs, table), dropped[name], lenient=name == "test")
            for name, paths in inputs.items()
        }
        train = progress(streams.pop("train"), "Reading")
        held = {name: list(rows) for name, rows in streams.items()}
        if "valid" not in held:
            spool = builder.scratch / "train.tsv"
            pairs = _spool(train, spool)
            require_pairs("train", pairs, dropped["train"])
            held = {"valid": _sample(spool, pairs, held.get("test", [])), **held}
            train = progress(_unspool(spool), "Writing")
        for name, rows in held.items():
            builder.write_split(name, rows, dropped[name])
        train = _without(train, list(chain(*held.values())), dropped["train"])
        builder.write_split("train", train, dropped["train"])

        pairs, gpu = builder.splits["train"].pairs, has_gpu()
        shared, merges = _same_alphabet(*builder.tokens), sizing.choose_merges(pairs, gpu)
        sides = builder.make_subwords(shared, codes or merges // (1 if shared else 2), sampled=True)
        training = sizing.choose_training(pairs, max(sides) + pairs, gpu, cores(), steps)
        return builder.finish("own", training, sizing.choose_method(training.steps, shared), gpu)


def _read(paths: Sequence[Path], langs: Langs, table: Table) -> Iterator[Row]:
    """The pairs, unless their file names or their script show that the sides are exchanged."""
    rows = read_pairs(paths, langs, table)
    head = list(islice(rows, 200))
    named = [suffix(path)[1:] for path in paths]
    expected = [primary(lang) in HAN_LANGUAGES for lang in langs]
    found = [unspaced_script(side) in ("chinese", "japanese") for side in zip(*head, strict=True)]
    if named[::-1] == [lang.lower() for lang in langs] or found[::-1] == expected != found:
        remedy = "Exchange the two files" if len(paths) == 2 else "Add --columns 2 1"
        raise UserError(
            f"{' '.join(map(str, paths))}: {langs[1]} comes first and {langs[0]} second, but "
            f"--langs says {langs[0]} {langs[1]}. {remedy} to translate from {langs[0]}."
        )
    return chain(head, rows)


def usable(rows: Iterable[Row], dropped: Counter[str], lenient: bool) -> Iterator[Row]:
    """A test set is `lenient`: leaving out its hard pairs would flatter the score."""
    for row in rows:
        short, long = len(row[0]), len(row[1])
        if short > long:
            short, long = long, short
        if not short:
            dropped["with an empty side"] += 1
        elif lenient:
            yield row
        elif long > MAX_CHARACTERS:
            dropped[f"longer than {MAX_CHARACTERS:,} characters"] += 1
        elif long > MAX_RATIO * (short + 2):  # one or two Han characters can be a whole phrase
            dropped[f"with one side over {MAX_RATIO} times as long"] += 1
        else:
            yield row


def _spool(rows: Iterable[Row], path: Path) -> int:
    """Keep the pairs on disk, since the input may be a pipe or slow to parse. Returns how many."""
    pairs = 0
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        for src, tgt in rows:
            file.write(f"{src}\t{tgt}\n")
            pairs += 1
    return pairs


def _unspool(path: Path, only: set[int] | None = None) -> Iterator[Row]:
    with open(path, encoding="utf-8", newline="\n") as file:
        for number, line in enumerate(file):
            if only is None or number in only:
                yield tuple(line[:-1].split("\t"))


def _sample(spool: Path, pairs: int, test: Sequence[Row]) -> list[Row]:
    """A validation set, the same at every run, of distinct sources that the test set lacks."""
    if pairs < VALID_SHARE:
        raise UserError(
            f"{pairs} usable pairs are too few to split off a validation set. "
            f"Give at least {VALID_SHARE}, or give --valid."
        )
    chosen = random.Random(1).sample(range(pairs), min(MAX_VALID_PAIRS, pairs // VALID_SHARE))
    tested = {row[0] for row in test}
    valid = {row[0]: row for row in _unspool(spool, set(chosen)) if row[0] not in tested}
    if not valid:
        raise UserError("the training pairs are in the test set too. Check --train and --test.")
    return list(valid.values())


def _without(rows: Iterable[Row], held: Sequence[Row], dropped: Counter[str]) -> Iterator[Row]:
    pairs, sources = set(held), {row[0] for row in held}
    for row in rows:
        if row[0] not in sources:
            yield row
        elif row in pairs:
            dropped["in the validation or test set"] += 1
        else:
            dropped["with a validation or test source"] += 1


def _same_alphabet(src: Counter[str], tgt: Counter[str]) -> bool:
    """Whether the sides share most of their letters, so that one vocabulary serves both."""
    shares = []
    for tokens in (src, tgt):
        letters: Counter[str] = Counter()
        for token, count in tokens.most_common(5000):
            for letter in filter(str.isalpha, token):
                letters[letter] += count
        total = letters.total()
        shares.append({letter: count / total for letter, count in letters.items()})
    return sum(min(share, shares[1].get(letter, 0)) for letter, share in shares[0].items()) > 0.4
