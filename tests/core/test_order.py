import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onmt_admix.core.batching import BatchSize
from onmt_admix.core.order import BucketSizes, Order


@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(1, 5)), min_size=1, max_size=3),
    st.builds(BucketSizes, st.integers(1, 200), st.integers(-1, 20), st.integers(0, 20)),
)
def test_corpora_come_in_complete_passes_and_keep_pace_by_weight(corpora, buckets):
    sizes, weights = zip(*corpora, strict=True)
    order = Order(sizes, weights, 1, buckets)
    streams = [[] for _ in sizes]
    for span in (span for round_ in range(3) for span in order.buckets(round_)):
        for corpus, stream in enumerate(streams):
            stream.extend(order.lines(corpus, span))
        paces = [len(stream) / weight for stream, weight in zip(streams, weights, strict=True)]
        assert max(paces) - min(paces) < 1
    for stream, size in zip(streams, sizes, strict=True):
        assert len(stream) >= 3 * size
        for start in range(0, len(stream) - size + 1, size):
            assert sorted(stream[start : start + size]) == list(range(size))


def test_each_pass_and_each_seed_has_its_own_order():
    def passes(seed):
        order = Order([50], [1], seed, BucketSizes(1000))
        return [tuple(order.lines(0, *order.buckets(round_))) for round_ in range(3)]

    assert passes(0) == passes(0)
    assert len({*passes(0), *passes(1)}) == 6


@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(3, 30)), max_size=60),
    st.builds(BatchSize, st.integers(1, 150), st.booleans(), st.integers(1, 8)),
)
def test_batches_hold_each_pair_once_within_the_limit(lengths, size):
    src, tgt = np.array(lengths, int).reshape(-1, 2).T
    cuts = size.cut(src, tgt)
    assert sorted(row for rows in cuts for row in rows) == list(range(len(lengths)))
    for rows in cuts:
        width = max(src[rows].max(), tgt[rows].max()) if size.in_tokens else 1
        assert len(rows) == 1 or len(rows) * width <= size.limit
    assert all(len(rows) % size.multiple == 0 or len(rows) < size.multiple for rows in cuts[:-1])
