import math

import pytest
import torch

from onmt_admix.core.divergences import JS, KL, SYMMETRIC_KL

# p = (3/4, 1/4) and q = (1/4, 3/4), so M = (1/2, 1/2).
LOGITS = torch.tensor([[[0.75, 0.25]], [[0.25, 0.75]]]).log()
LN3 = math.log(3)


def by_autograd(divergence, logits):
    logits = logits.clone().requires_grad_()
    value = divergence.value(*logits.log_softmax(-1))
    return value.detach(), torch.autograd.grad(value.sum(), logits)[0]


def by_slope(divergence, logits):
    logs, probs = logits.log_softmax(-1), logits.softmax(-1)
    sums, value = divergence.slope(logs, probs)
    return value, logs - probs * sums[..., None]


@pytest.mark.parametrize("way", [by_autograd, by_slope])
@pytest.mark.parametrize(
    ("divergence", "value", "first", "second"),
    [
        # ∂/∂z of p's first logit is p₁p₂ times the difference of the two ∂D/∂pᵢ.
        (JS, 0.75 * math.log(1.5) + 0.25 * math.log(0.5), 3 / 32 * LN3, -3 / 32 * LN3),
        (KL, LN3 / 2, 3 / 8 * LN3, -1 / 2),
        (SYMMETRIC_KL, LN3 / 2, 3 / 16 * LN3 + 1 / 4, -3 / 16 * LN3 - 1 / 4),
    ],
)
def test_values_and_gradients_worked_by_hand(way, divergence, value, first, second):
    got, gradient = way(divergence, LOGITS)
    assert got.item() == pytest.approx(value, abs=1e-6)
    assert gradient.flatten().tolist() == pytest.approx([first, -first, second, -second], abs=1e-6)


@pytest.mark.parametrize("way", [by_autograd, by_slope])
def test_js_is_ln_2_with_finite_gradients_for_extreme_logits(way):
    value, gradient = way(JS, torch.tensor([[[1e4, -1e4, 0]], [[-1e4, 1e4, 0]]]))
    assert value.item() == pytest.approx(math.log(2))
    assert gradient.isfinite().all()
