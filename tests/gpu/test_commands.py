"""The host's commands on a GPU."""

import pytest
from projects import assert_same_run
from stepping import GPU

pytestmark = pytest.mark.skipif(not GPU, reason="no GPU")
SMALL = {"optim": "muon", "position_encoding": False, "max_relative_positions": 8}


@pytest.fixture
def project(project):
    project.config.update(gpu_ranks=[0], train_steps=40, report_every=20)
    return project


@pytest.mark.parametrize("changes", [{}, {"model_dtype": "fp16"}, SMALL], ids=str)
def test_a_run_resumes_bit_for_bit(project, changes):
    project.config.update(changes, average_decay=0.01, valid_steps=10, accum_count=[2])
    project.config.update(dropout=[0.1, 0.2], attention_dropout=[0.1, 0], dropout_steps=[0, 30])
    assert "step: packed and fused" in project.train(save_model="whole").output
    project.train(train_steps=23)
    project.train(train_from="model_step_23.pt")
    assert_same_run(project, 40)


def test_a_checkpoint_goes_on_on_the_cpu_and_back(project):
    project.train(train_steps=20)
    project.train(train_from="model_step_20.pt", gpu_ranks=None)
    project.train(train_from="model_step_40.pt", train_steps=60)
    first, second, third = (record["ce"] for record in project.metrics())
    assert first > second > third


@pytest.mark.parametrize("step", ["auto", "packed", "reference"])
@pytest.mark.parametrize(
    "precision", [{"model_dtype": "fp32"}, {"model_dtype": "fp16"}, {}], ids=str
)
def test_training_follows_the_cpu(project, step, precision):
    project.config.update(dropout=[0], attention_dropout=[0], loss_scale=128)
    project.train(save_model="cpu", gpu_ranks=None, admix_precision="fp32")
    project.train(admix_step=step, **precision)
    assert project.metrics()[1]["ce"] == pytest.approx(project.metrics("cpu")[1]["ce"], rel=0.02)


def test_a_long_reach_trains_without_fusing(project):
    output = project.train(position_encoding=False, max_relative_positions=32).output
    assert "step: packed." in output and "max_relative_positions of 31" in output


def test_weights_that_blow_up_are_not_saved(project):
    project.try_train(learning_rate=1e30).refused("not finite", "learning_rate")
    assert not list(project.folder.glob("*.pt"))


def test_running_out_of_memory_names_the_option(project):
    project.config["data"]["main"] = project.corpus("train", project.pairs * 300)
    huge = {"transformer_ff": 2**19, "batch_size": 400_000, "bucket_size": 50_000}
    project.try_train(**huge).refused("out of memory", "batch_size")
