import batches
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmt_admix.core import noise

OPERATIONS = [noise.replace, noise.swap, noise.drop]


def changed(side, mix):
    return (mix.ids[:, :, 0, 0] != side.ids[..., 0]) | (mix.weights[..., 0] != side.real)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(("length", "gamma"), [(4, 0.1), (15, 0.1), (20, 0.35), (10, 1), (10, 0)])
def test_a_share_gamma_of_the_words_changes_evenly_over_positions(operation, length, gamma):
    side = batches.pairs([(length, 1)] * 8000).src
    rates = changed(side, operation(side, gamma, np.random.default_rng(0))).mean(0)
    assert rates == pytest.approx(np.full(length, gamma), abs=0.02)
    assert rates.mean() == pytest.approx(gamma, abs=0.008)


def test_replace_changes_gamma_l_words_in_every_sentence_and_draws_uniformly():
    side = batches.side([[0] * 20] * 3000, size=15)
    mix = noise.replace(side, 0.25, np.random.default_rng(0))
    assert (changed(side, mix).sum(1) == 5).all()
    counts = np.bincount(mix.ids[mix.ids != 0], minlength=15)
    assert not counts[: batches.FIRST_WORD].any()
    assert counts[batches.FIRST_WORD :] == pytest.approx(np.full(10, 1500), rel=0.1)


@given(
    st.lists(st.lists(st.integers(2, 12), min_size=1, max_size=12), min_size=1, max_size=5),
    st.floats(0, 1),
    st.tuples(st.integers(0, 2), st.integers(0, 2)),
    st.sampled_from(OPERATIONS),
)
def test_control_tokens_tags_and_padding_are_never_touched(sentences, gamma, margins, operation):
    side = batches.side(sentences, 13, margins)
    before = side.ids.copy()
    mix = operation(side, gamma, np.random.default_rng(0))
    assert (side.ids == before).all()
    for row, position in zip(*np.nonzero(changed(side, mix)), strict=True):
        assert margins[0] <= position < len(sentences[row]) - margins[1]
        assert sentences[row][position] >= batches.FIRST_WORD
        assert mix.ids[row, position, 0, 0] >= batches.FIRST_WORD
    if operation is noise.swap:
        assert (np.sort(mix.ids[:, :, 0, 0]) == np.sort(side.ids[..., 0])).all()
