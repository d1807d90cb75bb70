import batches
import numpy as np
import pytest

from onmt_admix.core.divergences import JS
from onmt_admix.methods.admix import AdMix

PAIRS = batches.pairs([(6, 5)] * 20_000)


def plan(**options):
    return AdMix(**options).plan(PAIRS, np.random.default_rng(0))


def shares(mix):
    """[sentences, views], read at the target's start token, which no noise touches."""
    return mix.weights[:, 0]


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (0.3, 4), (5, 0.2)])
def test_weights_have_the_moments_of_dirichlet_and_beta(alpha, beta):
    weights = shares(plan(alpha=alpha, beta=beta).branches[1].tgt)
    m = weights[:, 1:].sum(1)
    w = weights[m > 0, 1:] / m[m > 0, None]
    assert weights.sum(1) == pytest.approx(1, abs=1e-6)
    assert (m.mean(), m.var()) == pytest.approx((1 / 2, 1 / (8 * beta + 4)), rel=0.04)
    assert w.mean(0) == pytest.approx(1 / 3, rel=0.03)
    assert w.var(0) == pytest.approx(2 / 9 / (3 * alpha + 1), rel=0.05)


def test_tiny_alpha_and_beta_give_proper_weights():
    assert shares(plan(alpha=1e-4, beta=1e-4).branches[1].tgt).sum(1) == pytest.approx(1, abs=1e-6)


def test_sides_share_the_weights_but_not_the_noise():
    mixed = plan(gamma=0.5).branches[1]
    assert (mixed.src.weights[:, 0, :3] == shares(mixed.tgt)[:, :3]).all()
    dropped = mixed.src.weights[:, 1, 3] == 0, mixed.tgt.weights[:, 1, 3] == 0
    assert abs(np.corrcoef(*dropped)[0, 1]) < 0.03


def test_loss_is_clean_cross_entropy_plus_lambda_js():
    made = plan(lambda_=7)
    clean, mixed = made.branches
    assert (made.divergence, made.weight, mixed.labels) == (JS, 7, None)
    for mix, side in ((clean.src, PAIRS.src), (clean.tgt, PAIRS.tgt), (clean.labels, PAIRS.tgt)):
        assert (mix.ids[:, :, 0] == side.ids).all() and (mix.weights == 1).all()


@pytest.mark.parametrize(("sides", "views"), [("both", (4, 4)), ("src", (4, 1)), ("tgt", (1, 4))])
def test_sides(sides, views):
    mixed = plan(sides=sides).branches[1]
    assert (mixed.src.ids.shape[2], mixed.tgt.ids.shape[2]) == views


def test_no_residual_gives_the_clean_view_no_weight():
    assert not shares(plan(residual=False).branches[1].tgt)[:, 0].any()


def test_leaving_out_an_operation_leaves_out_its_view():
    mixed = plan(operations=("admix_swap", "admix_drop"), gamma=0.5).branches[1].src
    assert mixed.ids.shape[2] == 3
    assert (np.sort(mixed.ids[..., 0], axis=1) == np.sort(PAIRS.src.ids, axis=1)).all()


def test_mixed_ce_trains_the_mixed_branch_on_the_clean_labels():
    clean, mixed = plan(mixed_ce=True).branches
    assert mixed.labels is clean.labels
