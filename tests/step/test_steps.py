"""The packed step against the reference, and the reference against the formula, on host models."""

from dataclasses import replace

import pytest
import torch
from stepping import (
    ALLOWED_OPTIONS,
    GPU,
    RAGGED,
    assert_agrees,
    assert_close_in_norm,
    host_model,
    make_plan,
    outcome,
    reference,
)

from onmt_admix.core.plan import Branch, Plan
from onmt_admix.host.model import packing
from onmt_admix.methods import METHODS
from onmt_admix.methods.admix import AdMix
from onmt_admix.step.base import Rates
from onmt_admix.step.ops import Dropout
from onmt_admix.step.packed import PackedStep, Sizes

ODD_SIZES = Sizes(slice=50, chunk=23, block=500)


def packed(model, dtype=torch.float32, sizes=ODD_SIZES):
    return PackedStep(packing.describe(model), 0.1, dtype, sizes)


def steps(model):
    found = [reference(model), packed(model, sizes=None)]
    if GPU:
        from onmt_admix.step.gpu.step import FusedStep

        found.append(FusedStep(packing.describe(model), 0.1, torch.float32))
    return found


@pytest.mark.parametrize(
    "changes",
    ALLOWED_OPTIONS,
    ids=str,
)
@pytest.mark.parametrize("lengths", [RAGGED, [(1, 1)], [(16, 15)]], ids=len)
def test_loss_and_every_gradient_agree_for_each_allowed_option(project, changes, lengths):
    model = host_model(project, **changes)
    assert_agrees(packed(model), model, make_plan(model, AdMix(gamma=0.4), lengths))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "gaussian_noise"])
@pytest.mark.parametrize("sizes", [ODD_SIZES, None])
def test_every_method_agrees(project, name, sizes):
    model = host_model(project)
    assert_agrees(packed(model, sizes=sizes), model, make_plan(model, METHODS[name]()))


@pytest.mark.parametrize(("dtype", "error"), [(torch.bfloat16, 0.08), (torch.float16, 0.02)])
def test_low_precision_stays_close(project, dtype, error):
    model = host_model(project, pos_ffn_activation_fn="gelu")
    for step in (packed(model, dtype), reference(model, dtype)):
        assert_close_in_norm(step, model, make_plan(model, AdMix()), error)


def test_the_reference_is_equations_2_to_6(project):
    """One pair, with the mixed embeddings summed by hand and fed past the host's tables."""
    model = host_model(project, gpu=False)
    plan = make_plan(model, AdMix(gamma=0.5), [(6, 5)])
    src, tgt = (torch.tensor(side.ids) for side in (plan.pairs.src, plan.pairs.tgt))

    def probabilities():
        return model.generator(model(src, tgt, torch.tensor([6]))[0][0]).softmax(-1)

    p = probabilities()
    hooks = []
    for side, mix in ((model.encoder, plan.branches[1].src), (model.decoder, plan.branches[1].tgt)):
        table = side.embeddings.word_lut.weight
        mixed = sum(
            torch.tensor(mix.weights[:, :6, k, None]) * table[mix.ids[:, :6, k, 0]]
            for k in range(4)
        )
        hooks.append(side.embeddings.emb_luts.register_forward_hook(lambda *_, x=mixed: x))
    q = probabilities()
    for hook in hooks:
        hook.remove()
    m = (p + q) / 2
    js = (p * (p / m).log() + q * (q / m).log()).sum() / 2
    ce = torch.nn.functional.cross_entropy(
        p.log(), tgt[0, 1:, 0], reduction="sum", label_smoothing=0.1
    )
    (0.25 * (ce + 10 * js)).backward()
    expected = {name: parameter.grad.clone() for name, parameter in model.named_parameters()}

    sums, got = outcome(reference(model), model, plan)
    torch.testing.assert_close(sums[:2], torch.stack([ce, js]), rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(got, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("dropout", [(0, 0, 0), (0.2, 0, 0), (0, 0.2, 0), (0.01, 0, 0.3)])
def test_with_gamma_zero_only_dropout_tells_the_branches_apart(project, dropout):
    model = host_model(project)
    for step in steps(model):
        step.set_dropout(Rates(*dropout))
        divergence = step(make_plan(model, AdMix(gamma=0)), 1)[1].item()
        assert divergence > 0.005 if any(dropout) else abs(divergence) < 1e-5


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("rate", [0.01, 0.1, 0.3, 0.9])
def test_dropout_rate_and_scale(rate, dtype):
    torch.manual_seed(0)
    dropout = Dropout(rate)
    kept = dropout.zero(torch.ones(250_001, 4, dtype=dtype)).float()
    assert set(kept.unique().tolist()) == {0, 1}
    assert kept.mean(0).tolist() == pytest.approx([1 - rate] * 4, abs=0.003)
    assert dropout.scale == pytest.approx(1 / (1 - rate), rel=1e-4)
    assert (torch.corrcoef(kept.T) - torch.eye(4)).abs().max() < 0.01


@pytest.mark.parametrize(
    "noise", [(0.3, 0, 0.3, 0), (0.1, 0, 0, 0), (0, 0.5, 0, 0), (0, 0, 0, 0.2)], ids=str
)
def test_random_noise_is_as_strong_as_the_references(project, noise):
    """A dropout that is missing, misplaced or badly scaled, or a wrong σ, would move these."""
    model = host_model(project, add_ffnbias=True, add_qkvbias=True, param_init=0.6)
    plan = make_plan(model, METHODS["rdrop"](), [(4, 4)] * 4000)
    clean = plan.branches[0]
    noisy = Branch(*(replace(mix, sigma=noise[3]) for mix in (clean.src, clean.tgt)), clean.labels)
    plan = Plan(plan.pairs, [noisy, noisy], plan.divergence)
    sums = []
    for step in steps(model):
        step.set_dropout(Rates(*noise[:3]))
        sums.append(step(plan, 1).tolist())
    for ce, divergence, _ in sums[1:]:
        assert ce == pytest.approx(sums[0][0], rel=0.003)
        assert divergence == pytest.approx(sums[0][1], rel=0.03)
