"""The stream of training batches.

It is a function of the seed, the corpora and the batch size alone. Every rank walks the same
stream and builds only its own batches, and a position in it is three numbers.
"""

from argparse import Namespace
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
from onmt.utils.logging import logger

from onmt_admix.core.batching import BatchSize, Sentences, Vocabulary, both_directions
from onmt_admix.core.order import BucketSizes, Order, Stream
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Plan
from onmt_admix.core.splicing import Splicer
from onmt_admix.host.text.encoding import Encoded, Encoder, describe_vocabulary
from onmt_admix.host.text.reading import log_skipped, nothing_left
from onmt_admix.host.text.tokenisers import without_sampling
from onmt_admix.host.training.buckets import Bucket, BucketReader
from onmt_admix.host.training.phrases import build_splicer
from onmt_admix.methods.base import Method
from onmt_admix.methods.new_pairs import Splice


class Position(NamedTuple):
    round: int = 0
    bucket: int = 0
    batch: int = 0


@dataclass
class Pool:
    """A bucket's pairs that share a method."""

    method: Method
    src: Sentences
    tgt: Sentences
    vocabularies: tuple[Vocabulary, Vocabulary]
    splicer: Splicer | None
    spliceable: np.ndarray  # [pairs]: each one's number in the splicer, or -1


@dataclass
class Batch:
    """Its padded arrays are built only when a rank asks for the plan."""

    pool: Pool
    rows: np.ndarray
    seed: int
    position: Position

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, *self.position])

    def spliced(self, share: float) -> "Batch":
        pool, numbers = self.pool, self.pool.spliceable[self.rows]
        if not (pool.splicer and share):
            return self
        rng = self.random(Stream.SPLICES)
        chosen = (rng.random(len(numbers)) < share) & (numbers >= 0)
        if not chosen.any():
            return self
        sides = zip((pool.src, pool.tgt), pool.splicer(numbers[chosen], rng), strict=True)
        src, tgt = (Sentences.join([old.take(self.rows[~chosen]), new]) for old, new in sides)
        rows = np.argsort(-src.lengths, kind="stable")
        return replace(self, pool=replace(pool, src=src, tgt=tgt, splicer=None), rows=rows)

    def lengths(self, bidirectional: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's source and target words, without start and end tokens."""
        src, tgt = self.pool.src.lengths[self.rows], self.pool.tgt.lengths[self.rows] - 2
        flipped = self._flipped() if bidirectional else False
        return np.where(flipped, tgt, src), np.where(flipped, src, tgt)

    def plan(self, bidirectional: bool = False) -> Plan:
        pool, (src, tgt) = self.pool, self.pool.vocabularies
        pairs = Pairs(pool.src.padded(self.rows, src), pool.tgt.padded(self.rows, tgt))
        if bidirectional:
            pairs = both_directions(pairs, self._flipped(), tgt)
        return pool.method.plan(pairs, self.random(Stream.NOISE))

    def _flipped(self) -> np.ndarray:
        return self.random(Stream.DIRECTION).random(len(self.rows)) < 0.5


class Loader:
    def __init__(
        self, opt: Namespace, vocabs: dict[str, Any], methods: Mapping[str, Method], seed: int
    ):
        self._opt, self._seed, self._methods = opt, seed, list(methods.values())
        self._encoders = [Encoder(name, opt, vocabs) for name in methods]
        src, tgt = (describe_vocabulary(side, opt, vocabs) for side in ("src", "tgt"))
        self._vocabularies = src, tgt
        self._size = BatchSize(opt.batch_size, opt.batch_type == "tokens", opt.batch_size_multiple)
        buckets = BucketSizes(opt.bucket_size, opt.bucket_size_init, opt.bucket_size_increment)
        sizes, weights = [e.size for e in self._encoders], [e.weight for e in self._encoders]
        self._order = Order(sizes, weights, seed, buckets)
        groups = [self._methods.index(method) for method in self._methods]
        self._numbers: dict[int, np.ndarray] = {}  # by corpus and line: the pair in the splicer
        self._target_ids: dict[int, np.ndarray] = {}  # by corpus
        self._splicer = self._build_splicer(vocabs)
        # A saved position means the same only while this does.
        self.layout = [seed, sizes, weights, groups, *astuple(buckets), *astuple(self._size)]

    def batches(self, start: Position) -> Generator[Batch, None, None]:
        """From `start` on, without end unless `single_pass` is set. Close it to end the workers."""
        reader = BucketReader(self._encoders, self._order, self._seed, self._opt.num_workers)
        try:
            kept = Counter[int]()
            for (at, collect), _ in pairwise(self._requests(reader, start)):
                bucket = collect()
                self._account(bucket, at, kept, start)
                batches = self._cut(bucket, at)
                yield from batches[start.batch :] if at[:2] == start[:2] else batches
        finally:
            reader.close()

    def target_ids(self, most_pairs: int) -> np.ndarray | None:
        """Those of all corpora. None if they are too large to read, or their subwords are drawn."""
        encoders = self._encoders
        if sum(e.size for e in encoders) > most_pairs or not all(e.repeats for e in encoders):
            return None
        for corpus, encoder in enumerate(encoders):
            if corpus not in self._target_ids:
                self._encode_all(corpus, encoder)
        return np.unique(np.concatenate(list(self._target_ids.values())))

    def _encode_all(self, corpus: int, encoder: Encoder) -> Encoded:
        encoded = encoder(np.arange(encoder.size), 1)
        self._target_ids[corpus] = np.unique(encoded.tgt.ids)
        return encoded

    def _requests(self, reader: BucketReader, start: Position) -> Iterator[Any]:
        for round_ in range(start.round, 1) if self._opt.single_pass else count(start.round):
            for index, span in enumerate(self._order.buckets(round_)):
                if (round_, index) >= start[:2]:
                    yield Position(round_, index), reader.request(span)
        yield None

    def _account(self, bucket: Bucket, at: Position, kept: Counter[int], start: Position) -> None:
        """Log what the first round skips, and stop if a whole round of a corpus gave nothing."""
        if at.round > start.round + 1:
            return
        last = at.bucket == len(self._order.buckets(at.round)) - 1
        for corpus, (encoder, parts) in enumerate(zip(self._encoders, bucket, strict=True)):
            if at.round == start.round:
                log_skipped(encoder.name, sum((part.skipped for part in parts), Counter()))
            kept[corpus] += sum(len(part.src.lengths) for part in parts)
            if last and not kept[corpus] and (at.round, 0) >= start[:2]:
                raise nothing_left(encoder.name)

    def _cut(self, bucket: Bucket, at: Position) -> list[Batch]:
        rng = np.random.default_rng([self._seed, Stream.BATCHES, *at])
        cuts: list[tuple[Pool, np.ndarray]] = []
        for method in dict.fromkeys(self._methods):
            members = [n for n, other in enumerate(self._methods) if other == method]
            if parts := [(n, part) for n in members for part in bucket[n]]:
                src = Sentences.join([part.src for _, part in parts])
                tgt = Sentences.join([part.tgt for _, part in parts])
                numbers = np.concatenate([self._spliceable(n, part.lines) for n, part in parts])
                pool = Pool(method, src, tgt, self._vocabularies, self._splicer, numbers)
                # Pairs of equal length would otherwise be grouped by corpus.
                mixed = rng.permutation(len(src.lengths))
                for rows in self._size.cut(src.lengths[mixed], tgt.lengths[mixed]):
                    cuts.append((pool, mixed[rows]))
        shuffled = (cuts[i] for i in rng.permutation(len(cuts)).tolist())
        return [
            Batch(pool, rows, self._seed, at._replace(batch=index))
            for index, (pool, rows) in enumerate(shuffled)
        ]

    def _spliceable(self, corpus: int, lines: np.ndarray) -> np.ndarray:
        return self._numbers[corpus][lines] if corpus in self._numbers else np.full(len(lines), -1)

    def _build_splicer(self, vocabs: dict[str, Any]) -> Splicer | None:
        """One for all corpora that ask for it, so that they share alignments and phrases."""
        parts: list[Encoded] = []
        for corpus, name in enumerate(encoder.name for encoder in self._encoders):
            if Splice.prefix in self._opt.data[name]["transforms"]:
                encoder = Encoder(name, without_sampling(self._opt), vocabs)
                part, before = self._encode_all(corpus, encoder), sum(len(p.lines) for p in parts)
                self._numbers[corpus] = np.full(encoder.size, -1)
                self._numbers[corpus][part.lines] = before + np.arange(len(part.lines))
                parts += [part] * bool(len(part.lines))
        if not parts:
            return None
        logger.info("Aligning words, for admix_splice.")
        src, tgt = Sentences.join([p.src for p in parts]), Sentences.join([p.tgt for p in parts])
        return build_splicer(src, tgt, self._opt, vocabs)
