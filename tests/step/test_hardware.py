"""What a user with a GPU is told. The card is described to torch's queries, since CI has none."""

import pytest
import torch
from torch.torch_version import TorchVersion

from onmt_admix.step import hardware
from onmt_admix.util.errors import UserError

CUDA = torch.device("cuda")


@pytest.fixture
def card(monkeypatch):
    def describe(capability, version, built=("sm_80", "sm_86", "sm_90")):
        monkeypatch.setattr(torch, "__version__", TorchVersion(version))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "card")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: list(built))

    return describe


def test_an_old_torch_trains_unfused_and_says_what_to_type(card, project):
    card((8, 9), "2.2.2")
    lines = project.setup(gpu_ranks=[0]).describe()
    assert "Training step: packed. Precision: bf16." in lines
    assert lines[-1].endswith('not 2.2.2. Run: pip install --upgrade "torch>=2.11"')


def test_a_recurrent_model_gets_fp32_on_a_gpu(card, project):
    card((9, 0), "2.2.2")
    assert project.setup(gpu_ranks=[0], encoder_type="brnn", decoder_type="rnn").precision == "fp32"


def test_a_card_that_torch_has_no_kernels_for_is_refused(card, project):
    card((12, 0), "2.2.2")
    with pytest.raises(UserError, match="2.2.2 has no kernels for the card.*pip install"):
        project.setup(gpu_ranks=[0])
    for built in (["sm_120"], ["sm_90a", "compute_90"]):
        card((12, 0), "2.13.0", built)
        hardware.require_kernels(CUDA)
