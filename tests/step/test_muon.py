import pytest
import torch

from onmt_admix.step.muon import Muon, orthogonal


@pytest.mark.parametrize("shape", [(3, 16, 40), (3, 40, 16)])
def test_singular_values_come_near_one_and_the_vectors_stay(shape):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 1e-3
    u, _, vh = torch.linalg.svd(x, full_matrices=False)
    values = u.mT @ orthogonal(x) @ vh.mT
    diagonal = values.diagonal(dim1=1, dim2=2)
    assert diagonal.min() > 0.65 and diagonal.max() < 1.2
    torch.testing.assert_close(values, diagonal.diag_embed(), atol=1e-3, rtol=0)


def test_three_steps_follow_torchs_own_muon():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(shape)) for shape in [(8, 24), (24, 8), (8, 24)]]
    theirs = [torch.nn.Parameter(matrix.detach().clone()) for matrix in ours]
    optimisers = [
        Muon(ours, torch.bfloat16),
        torch.optim.Muon(theirs, weight_decay=0, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 1.0
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.05, rtol=0)
