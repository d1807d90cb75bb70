"""Two ranks on the CPU, over gloo."""

import socket
import subprocess
import sys

import pytest
import torch
from projects import ADMIX

from onmt_admix.util.checkpoint_names import saved_steps


@pytest.fixture
def ranks():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return {"world_size": 2, "gpu_backend": "gloo", "master_ip": "127.0.0.1", "master_port": port}


def test_two_ranks_make_the_updates_of_one_that_accumulates(project, ranks):
    """With noise and dropout on: each batch has its own, whichever rank it falls to."""
    project.config["data"]["main"] = project.corpus("train", project.pairs * 40)
    project.config.update(optim="sgd", learning_rate=0.3, admix_precision="fp32", train_steps=6)
    project.config.update(bucket_size=10_000)
    project.train(**ranks, accum_count=[2], save_model="two", seed=None)
    seed = project.checkpoint("two_step_6.pt")["onmt_admix"]["seed"]
    project.train(accum_count=[4], save_model="one", seed=seed)
    torch.testing.assert_close(project.weights("two_step_6.pt"), project.weights("one_step_6.pt"))
    for key in ("tokens", "ce", "divergence"):
        one, two = ([record[key] for record in project.metrics(name)] for name in ("one", "two"))
        assert two == pytest.approx(one, rel=1e-4)


def test_ranks_stop_early_together(project, ranks):
    project.train(**ranks, learning_rate=0, valid_steps=2, early_stopping=2, train_steps=100)
    assert saved_steps("model") == [6]


def test_an_error_on_the_ranks_fails_the_command(project, ranks):
    result = project.try_train(**ranks, optim="sgd", learning_rate=1e30, train_steps=50)
    result.refused("not finite")


def test_ranks_started_apart_share_seed_and_vocabulary(project, ranks):
    """As on two machines. The command needs GPUs for that, so each rank is started directly."""
    tags = {"src_prefix": "<a> <b> <c> <d>", "tgt_suffix": "<e> <f>"}
    project.config["data"]["main"].update(tags)
    project.config.update(
        transforms=["prefix", "suffix", *ADMIX], optim="sgd", admix_precision="fp32"
    )
    start = (
        "import sys; from onmt_admix.host.training import launch;"
        "from onmt_admix.host.config import parsing, run_setup;"
        "setup = run_setup.check_run(parsing.parse_training(sys.argv[2:]));"
        "launch._train(setup, 0, int(sys.argv[1]))"
    )
    config = project.save_config(**ranks, seed=None, timeout=100)
    nodes = [subprocess.Popen([sys.executable, "-c", start, rank, *config]) for rank in "01"]
    assert [node.wait(120) for node in nodes] == [0, 0]
    seed = project.checkpoint("model_step_4.pt")["onmt_admix"]["seed"]
    project.train(accum_count=[2], save_model="one", seed=seed)
    torch.testing.assert_close(project.weights("model_step_4.pt"), project.weights("one_step_4.pt"))
