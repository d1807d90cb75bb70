"""Each method's plan against its definition. tests/step shows that a plan's loss is right."""

import batches
import numpy as np
import pytest

from onmt_admix.core.divergences import JS, KL, SYMMETRIC_KL
from onmt_admix.methods import METHODS

PAIRS = batches.pairs([(10, 10)] * 10_000)


def plan(name, pairs=PAIRS, **options):
    return METHODS[name](**options).plan(pairs, np.random.default_rng(0))


def moved(mix, side):
    return (mix.ids[:, :, 0] != side.ids)[side.noisable].mean()


def zeroed(mix, side):
    return (mix.weights[side.noisable] == 0).mean()


def is_clean(mix, side):
    return mix.ids.shape[2] == 1 and moved(mix, side) == zeroed(mix, side) == mix.sigma == 0


def test_swap_trains_on_the_swapped_pair_alone():
    [branch] = plan("word_swap").branches
    assert moved(branch.src, PAIRS.src) == pytest.approx(0.15, abs=0.005)
    assert moved(branch.tgt, PAIRS.tgt) == pytest.approx(0.15, abs=0.005)
    assert (branch.labels.ids == branch.tgt.ids).all()


def test_word_drop_keeps_the_clean_labels():
    [branch] = plan("word_drop").branches
    assert zeroed(branch.src, PAIRS.src) == pytest.approx(0.15, abs=0.005)
    assert zeroed(branch.tgt, PAIRS.tgt) == pytest.approx(0.15, abs=0.005)
    assert is_clean(branch.labels, PAIRS.tgt)


@pytest.mark.parametrize("tau", [1, 0.1])
def test_switch_out_replaces_n_over_l_with_n_from_a_truncated_exponential(tau):
    [branch] = plan("switch_out", tau=tau).branches
    n = np.arange(11)
    p = np.exp(-tau * n) / np.exp(-tau * n).sum()
    for mix, side in ((branch.src, PAIRS.src), (branch.tgt, PAIRS.tgt)):
        assert moved(mix, side) == pytest.approx(p @ n / 10, rel=0.05)
        untouched = (mix.ids[:, :, 0] == side.ids).all((1, 2)).mean()
        assert untouched == pytest.approx(p @ (1 - n / 10) ** 10, abs=0.015)
    assert (branch.labels.ids == branch.tgt.ids).all()


def test_seqmix_mixes_inputs_and_labels_of_one_partner_with_one_share():
    pairs = batches.pairs([(3, 2), (5, 6)] * 3000, size=10**6)
    [branch] = plan("seqmix", pairs).branches
    share = branch.src.weights[:, 0, 0]
    assert share.min() >= 0.5 and share.mean() == pytest.approx(0.75, abs=0.01)
    assert branch.labels is branch.tgt
    row_of = {tuple(ids[:3, 0]): row for row, ids in enumerate(pairs.src.ids)}
    partner = [row_of[tuple(ids)] for ids in branch.src.ids[:, :3, 1, 0]]
    assert sorted(partner) == list(range(6000)) != partner
    for mix, side in ((branch.src, pairs.src), (branch.tgt, pairs.tgt)):
        assert (mix.ids[:, :, 1] == side.ids[partner]).all()
        assert np.allclose(mix.weights[..., 0], share[:, None] * side.real)
        both_real = side.real & side.real[partner]
        assert np.allclose(mix.weights[..., 1], (1 - share[:, None]) * both_real, atol=1e-6)


def test_gaussian_noise_is_on_both_inputs_and_not_on_the_labels():
    [branch] = plan("gaussian_noise", sigma=0.3).branches
    assert branch.src.sigma == branch.tgt.sigma == 0.3
    assert is_clean(branch.labels, PAIRS.tgt)


@pytest.mark.parametrize(
    ("name", "cut", "labelled", "divergence", "weight"),
    [
        ("rdrop", 0, True, SYMMETRIC_KL, 5),
        ("cutoff", 0.05, True, JS, 5),
        ("simcut", 0.05, False, KL, 3),
    ],
)
def test_two_pass_methods(name, cut, labelled, divergence, weight):
    made = plan(name)
    first, second = made.branches
    assert (made.divergence, made.weight) == (divergence, weight)
    assert is_clean(first.src, PAIRS.src) and is_clean(first.tgt, PAIRS.tgt)
    assert is_clean(first.labels, PAIRS.tgt)
    assert is_clean(second.labels, PAIRS.tgt) if labelled else second.labels is None
    for mix, side in ((second.src, PAIRS.src), (second.tgt, PAIRS.tgt)):
        assert (moved(mix, side), zeroed(mix, side)) == pytest.approx((0, cut), abs=0.003)
