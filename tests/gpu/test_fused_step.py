"""The fused step against the reference. Without a GPU, Triton's interpreter runs the kernels."""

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
)

from onmt_admix.host.model import packing
from onmt_admix.methods import METHODS
from onmt_admix.methods.admix import AdMix
from onmt_admix.step.base import Rates
from onmt_admix.step.gradients import Gradients
from onmt_admix.step.ops import Dropout

pytest.importorskip("triton")
from onmt_admix.step.gpu import loss, step  # noqa: E402
from onmt_admix.step.gpu.attention import FusedAttention  # noqa: E402

needs_gpu = pytest.mark.skipif(not GPU, reason="no GPU")
DEVICE = "cuda" if GPU else "cpu"
SHORT = [(5, 3), (1, 6)]


def interpreted(function, arrays, *_):
    with torch.compiler.set_stance("force_eager"):
        return function(*([torch.as_tensor(array) for array in part] for part in arrays))


def fused(model, dtype=torch.float32):
    torch.compiler.reset()  # or its limit on variants would leave later tests uncompiled
    return step.FusedStep(packing.describe(model), 0.1, dtype, None if GPU else interpreted)


@needs_gpu
@pytest.mark.parametrize("changes", ALLOWED_OPTIONS, ids=str)
def test_each_allowed_option_agrees_when_run_and_when_replayed(project, changes):
    model = host_model(project, **changes)
    graphed = fused(model)
    for seed, lengths in enumerate([RAGGED, RAGGED[::-1], [(1, 1)], RAGGED * 3, RAGGED]):
        assert_agrees(
            graphed, model, make_plan(model, AdMix(gamma=0.4, lambda_=5 + seed), lengths, seed)
        )


@pytest.mark.parametrize("name", ["no_augment", "admix_swap", "seqmix", "rdrop", "simcut"])
def test_each_kind_of_loss_agrees(project, name):
    model = host_model(project, layers=1, heads=1)
    assert_agrees(fused(model), model, make_plan(model, METHODS[name](), SHORT))


@pytest.mark.parametrize("reach", [0, 8, 31])
def test_several_tiles_blocks_and_chunks_agree(project, monkeypatch, reach):
    monkeypatch.setattr(loss, "BLOCK", 32)
    monkeypatch.setattr(step, "_LOGITS", 5000)
    positions = {"position_encoding": not reach, "max_relative_positions": reach}
    model = host_model(project, layers=1, hidden_size=24, word_vec_size=24, **positions)
    plan = make_plan(model, AdMix(mixed_ce=True), [(70, 34), (33, 3), (25, 24)])
    assert_agrees(fused(model), model, plan)


@needs_gpu
@pytest.mark.parametrize(("dtype", "error"), [(torch.bfloat16, 0.08), (torch.float16, 0.02)])
@pytest.mark.parametrize(("heads", "reach"), [(1, 0), (2, 0), (4, 0), (4, 8)])
def test_low_precision_stays_close(project, dtype, error, heads, reach):
    sizes = {"hidden_size": 128, "word_vec_size": 128, "heads": heads, "param_init": 0.1}
    positions = {"position_encoding": not reach, "max_relative_positions": reach}
    model = host_model(project, pos_ffn_activation_fn="gelu", **sizes, **positions)
    graphed = fused(model, dtype)
    for seed in range(2):
        plan = make_plan(model, AdMix(), [*RAGGED, (150, 90), (40, 130)], seed)
        # As in training. With a small scale, fp16 rounds the attention's gradients to zero.
        scale = Gradients.FIRST_SCALE / int(plan.pairs.tgt.length.sum())
        assert_close_in_norm(graphed, model, plan, error, scale)


def test_attention_dropout_has_its_rate_and_one_mask_for_both_passes():
    """With the identity as values, the output shows the mask that the gradient must follow."""
    torch.manual_seed(0)
    count, starts = (torch.tensor(x, dtype=torch.int32, device=DEVICE) for x in ([1], [0, 48]))
    q, k, slope = torch.randn(3, 48, 48, device=DEVICE)
    qkv = torch.cat([q, k, torch.eye(48, device=DEVICE)], 1).requires_grad_()
    out = FusedAttention(count, starts, starts, heads=1)([qkv], None, Dropout(0.3))
    assert (out == 0).float().mean().item() == pytest.approx(0.3, abs=0.03)
    q, k, v = qkv.chunk(3, 1)
    expected = ((q @ k.T / 48**0.5).softmax(1) * (out != 0)) @ v
    torch.testing.assert_close(out, expected)
    grads = [torch.autograd.grad(y, qkv, slope) for y in (out, expected)]
    torch.testing.assert_close(*grads)


@needs_gpu
@pytest.mark.parametrize(
    "noise", [(0.2, 0, 0, 0), (0, 0.2, 0, 0), (0, 0, 0.2, 0), (0, 0, 0, 0.1)], ids=str
)
def test_a_replay_draws_new_noise_and_the_seed_decides_it(project, noise):
    model = host_model(project)
    graphed, plan = fused(model), make_plan(model, METHODS["gaussian_noise"](noise[3]))
    graphed.set_dropout(Rates(*noise[:3]))
    runs = []
    for seed in (1, 2, 1):
        torch.manual_seed(seed)
        runs.append(outcome(graphed, model, plan))
    assert runs[0][0][0] != runs[1][0][0]
    assert outcome(graphed, model, plan)[0][0] != runs[2][0][0]
    torch.testing.assert_close(runs[0], runs[2], rtol=0, atol=0)
    graphed.set_dropout(Rates())
    assert_agrees(graphed, model, make_plan(model, METHODS["no_augment"]()))
