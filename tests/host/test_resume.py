"""Stopping, resuming, and what may be saved."""

import os
import signal

import psutil
import pytest
import torch
from projects import ADMIX, alive, assert_same_run, wait_for

from onmt_admix.host.model import checkpoints
from onmt_admix.util.checkpoint_names import saved_steps

BOTH_TRAINERS = pytest.mark.parametrize(
    "transforms", [ADMIX, None], ids=["plugin", "stock trainer"]
)


def interrupt(project, send, **changes):
    """Start a long run, `send` it a signal, and see every process end. Returns its status."""
    process = project.start_training(train_steps=10**6, num_workers=2, **changes)
    try:
        wait_for(
            lambda: process.poll() is not None or "Step  4" in (project / "train.log").read_text()
        )
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) >= 2
        send(process.pid)
        status = process.wait(60)
    finally:
        process.kill()
    wait_for(lambda: not any(map(alive, children)))
    assert "Traceback" not in (project / "train.log").read_text()
    return status


@pytest.mark.parametrize(
    ("send", "number", "changes"),
    [
        (os.kill, signal.SIGTERM, {}),
        (os.killpg, signal.SIGINT, {}),
        (os.kill, signal.SIGTERM, {"world_size": 2, "gpu_backend": "gloo", "master_port": 29611}),
    ],
    ids=["SIGTERM", "Ctrl-C", "two ranks"],
)
def test_a_signal_saves_and_the_run_resumes_bit_for_bit(project, send, number, changes):
    project.config.update(changes)
    assert interrupt(project, lambda pid: send(pid, number)) == 128 + number
    [step] = saved_steps("model")
    project.train(train_from=f"model_step_{step}.pt", train_steps=step + 9)
    project.train(save_model="whole", train_steps=step + 9)
    assert_same_run(project, step + 9)


def test_a_kill_leaves_whole_checkpoints_and_no_process(project):
    interrupt(project, lambda pid: os.kill(pid, signal.SIGKILL), save_checkpoint_steps=1)
    steps = saved_steps("model")
    assert steps and all(project.weights(f"model_step_{s}.pt").isfinite().all() for s in steps)
    project.train(train_from=f"model_step_{steps[-1]}.pt", train_steps=steps[-1] + 3)
    project.train(save_model="whole", train_steps=steps[-1] + 3)
    assert_same_run(project, steps[-1] + 3)


def test_a_second_run_cannot_start_beside_one_that_has_not_saved_yet(project):
    def second_run_then_kill(pid):
        project.try_train().refused("another run", "model_step_")
        os.kill(pid, signal.SIGKILL)

    interrupt(project, second_run_then_kill, save_checkpoint_steps=0)
    project.train()


def test_a_save_that_fails_midway_leaves_the_old_file(project):
    checkpoints.save({"opt": 1}, "model.pt")
    with pytest.raises(Exception, match="pickle"):
        checkpoints.save({"opt": 2, "bad": lambda: 0}, "model.pt")
    assert project.checkpoint("model.pt") == {"opt": 1}
    assert not list(project.folder.glob(".*partial"))


@pytest.mark.parametrize(
    "changes",
    [
        {"average_decay": 0.01, "accum_count": [2], "bucket_size": 50, "src_subword_alpha": 0.2},
        {"dropout": [0.3, 0.1], "attention_dropout": [0, 0.2], "dropout_steps": [0, 3]},
        {"admix_step": "reference", "seed": None, "admix_bidirectional_steps": 9},
        {
            "transforms": ["onmt_tokenize", *ADMIX, "admix_splice", "admix_teach"],
            "optim": "muon",
            "admix_weight_decay": 0.1,
        },
    ],
    ids=str,
)
def test_resuming_is_exact(project, changes):
    project.use_subwords("onmt_tokenize")
    project.config.update(changes, train_steps=20, valid_steps=5, report_every=3)
    project.train(save_checkpoint_steps=7)
    (project / "model_step_14.pt").unlink()
    (project / "model_step_20.pt").rename(project / "whole_step_20.pt")
    project.write("whole.metrics.jsonl", (project / "model.metrics.jsonl").read_text())
    project.train(train_from="model_step_7.pt", num_workers=2)
    assert_same_run(project, 20)


def test_changed_options_are_applied_and_saved(project):
    project.train(transforms=["rdrop"])
    start = project.weights("model_step_4.pt")
    changes = {"learning_rate": 0, "dropout": [0], "attention_dropout": [0], "adam_beta1": 0.5}
    output = project.train(
        train_from="model_step_4.pt", train_steps=6, transforms=["rdrop"], batch_size=90, **changes
    ).output
    assert "learning_rate, from 0.01 to 0.0" in output and "a new pass starts" in output
    assert torch.equal(project.weights("model_step_6.pt"), start)
    assert project.metrics()[-1]["divergence"] < 1e-6 < project.metrics()[0]["divergence"]
    checkpoint = project.checkpoint("model_step_6.pt")
    assert {key: getattr(checkpoint["opt"], key) for key in changes} == changes
    assert checkpoint["optim"]["optimizer"]["param_groups"][0]["betas"][0] == 0.5


def test_what_a_model_cannot_change_is_refused_and_what_is_left_out_is_kept(project):
    project.train()
    project.config.update(train_from="model_step_4.pt", train_steps=6)
    for changes in (
        {"heads": 4},
        {"layers": 2},
        {"share_embeddings": False},
        {"optim": "sgd"},
        {"src_vocab_size": 20},
    ):
        project.try_train(**changes).refused(*changes, "model_step_4.pt")
    project.train(save_model="whole")
    left_out = (
        "encoder_type",
        "decoder_type",
        "layers",
        "hidden_size",
        "heads",
        "optim",
        "dropout",
    )
    project.train(**dict.fromkeys((*left_out, "learning_rate", "word_vec_size")))
    assert torch.equal(project.weights("model_step_6.pt"), project.weights("whole_step_6.pt"))
    project.train(optim="sgd", reset_optim="all", save_model="fresh", train_steps=2)
    project.train(src_vocab_size=20, update_vocab=True, reset_optim="states", save_model="small")
    assert len(project.checkpoint("small_step_6.pt")["vocab"]["src"]) == 24


def test_keep_checkpoint_lasts_and_a_finished_run_stays_finished(project):
    project.config.update(keep_checkpoint=2, save_checkpoint_steps=1)
    project.train()
    assert "Nothing to train" in project.train(train_from="model_step_4.pt").output
    project.train(train_from="model_step_4.pt", train_steps=5)
    assert saved_steps("model") == [4, 5]


@BOTH_TRAINERS
def test_another_runs_checkpoints_are_never_overwritten(project, transforms):
    project.config.update(transforms=transforms, save_checkpoint_steps=2)
    project.train()
    before = (project / "model_step_4.pt").read_bytes()
    project.try_train(seed=2).refused("model_step_4.pt")
    project.try_train(train_from="model_step_2.pt").refused("model_step_4.pt")
    project.try_train(train_from="model_step_4.pt", reset_optim="all").refused("model_step_4.pt")
    assert (project / "model_step_4.pt").read_bytes() == before
    if transforms:
        project.try_train(keep_checkpoint=0).refused("model_step_4.pt")
        assert len(project.metrics()) == 2


@BOTH_TRAINERS
def test_a_run_that_blows_up_stops_and_saves_no_such_weights(project, transforms):
    project.config.update(optim="sgd", learning_rate=1e30, train_steps=50, save_checkpoint_steps=3)
    result = project.try_train(transforms=transforms).refused("not finite", "learning_rate")
    assert result.output.count("skipped") == (5 if transforms else 0)
    assert saved_steps("model") == []


def test_early_stopping_on_bleu_keeps_its_patience_across_a_resume(project):
    project.config["data"]["valid"] = project.corpus("valid", project.pairs[:2])
    project.config.update(learning_rate=0, valid_steps=1, early_stopping=3)
    project.config.update(early_stopping_criteria=["BLEU"])
    project.train(train_steps=2)
    project.train(train_from="model_step_2.pt", train_steps=50)
    assert saved_steps("model") == [2, 4]
