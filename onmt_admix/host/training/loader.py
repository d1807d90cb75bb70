"""The stream of training batches.

It is a function of the seed, the corpora and the batch size alone. Every rank walks the same
stream and builds only its own batches, and a position in it is three numbers.
"""

from argparse import Namespace
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from dataclasses import astuple, dataclass
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from onmt_admix.core.batching import BatchSize, Sentences, Vocabulary, both_directions
from onmt_admix.core.order import BucketSizes, Order, Stream
from onmt_admix.core.pairs import Pairs
from onmt_admix.core.plan import Plan
from onmt_admix.host.text.encoding import Encoder, describe_vocabulary
from onmt_admix.host.text.reading import log_skipped, nothing_left
from onmt_admix.host.training.buckets import Bucket, BucketReader
from onmt_admix.methods.base import Method


class Position(NamedTuple):
    round: int = 0
    bucket: int = 0
    batch: int = 0


@dataclass
class Batch:
    """Pairs that share a method. Their arrays are built only when a rank asks for the plan."""

    method: Method
    src: Sentences
    tgt: Sentences
    rows: np.ndarray
    vocabularies: tuple[Vocabulary, Vocabulary]
    seed: int
    position: Position

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, *self.position])

    def lengths(self, bidirectional: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's source and target words, without start and end tokens."""
        src, tgt = self.src.lengths[self.rows], self.tgt.lengths[self.rows] - 2
        flipped = self._flipped() if bidirectional else False
        return np.where(flipped, tgt, src), np.where(flipped, src, tgt)

    def plan(self, bidirectional: bool = False) -> Plan:
        src, tgt = self.vocabularies
        pairs = Pairs(self.src.padded(self.rows, src), self.tgt.padded(self.rows, tgt))
        if bidirectional:
            pairs = both_directions(pairs, self._flipped(), tgt)
        return self.method.plan(pairs, self.random(Stream.NOISE))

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
        cuts: list[tuple[Method, Sentences, Sentences, np.ndarray]] = []
        for method in dict.fromkeys(self._methods):
            shares = (parts for parts, m in zip(bucket, self._methods, strict=True) if m == method)
            if parts := [part for parts in shares for part in parts]:
                src = Sentences.join([part.src for part in parts])
                tgt = Sentences.join([part.tgt for part in parts])
                # Pairs of equal length would otherwise be grouped by corpus.
                mixed = rng.permutation(len(src.lengths))
                for rows in self._size.cut(src.lengths[mixed], tgt.lengths[mixed]):
                    cuts.append((method, src, tgt, mixed[rows]))
        shuffled = (cuts[i] for i in rng.permutation(len(cuts)).tolist())
        return [
            Batch(method, src, tgt, rows, self._vocabularies, self._seed, at._replace(batch=index))
            for index, (method, src, tgt, rows) in enumerate(shuffled)
        ]
