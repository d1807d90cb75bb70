import pytest
import torch

from onmt_admix.step.gradients import Gradients


def make(**settings):
    parameters = [torch.nn.Parameter(torch.zeros(1)) for _ in range(2)]
    return parameters, Gradients(parameters, **settings)


@pytest.mark.parametrize("fp16", [False, True])
@pytest.mark.parametrize(("max_norm", "expected"), [(0, [3, 4]), (10, [3, 4]), (1, [0.6, 0.8])])
def test_gradients_are_unscaled_and_then_clipped(fp16, max_norm, expected):
    (a, b), gradients = make(max_norm=max_norm, fp16=fp16)
    (gradients.loss_scale * (3 * a + 4 * b)).backward()
    assert gradients.finish()
    assert [a.grad.item(), b.grad.item()] == pytest.approx(expected)


def test_the_loss_scale_halves_on_overflow_down_to_one_and_grows_when_calm():
    (a, _), gradients = make(max_norm=0, fp16=True)
    scales = []
    for _ in range(17):
        a.grad.fill_(torch.inf)
        assert not gradients.finish()
        scales.append(gradients.loss_scale.item())
    assert scales == [2**n for n in range(15, -1, -1)] + [1]
    gradients.zero()
    assert all(gradients.finish() for _ in range(Gradients.CALM_STEPS))
    assert gradients.loss_scale == 2
