"""What release 0.2.0 stored. The archive was made in another folder, so all of it has moved."""

import json
import tarfile
from pathlib import Path

import pytest

import onmt_admix


@pytest.fixture
def stored(project):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(project.folder, filter="data")
    return project


def test_a_checkpoint_translates_alike_with_its_config_without_and_exported(stored):
    stored.run("onmt_translate", "-config", "corpus/translate.yaml").ok()
    model = "corpus/run/model_step_400.pt"
    stored.run("onmt_translate", "-model", model, "-src", "test.src").ok()
    stored.run("onmt_admix", "export", model, "--out", "model").ok()
    expected = stored.lines("neural.hyp")
    assert stored.lines("corpus/run/test.hyp.en") == stored.lines("pred.txt") == expected
    exported = onmt_admix.load("model").translate(stored.lines("test.src"))
    # CTranslate2 has a search of its own, and 8-bit weights.
    assert sum(map(str.__eq__, exported, expected)) >= 0.8 * len(expected)


def test_a_checkpoint_without_its_subwords_is_refused(stored):
    command = ["onmt_translate", "-model", "corpus/run/model_step_400.pt", "-src", "test.src"]
    stored.write("corpus/bpe.shared", "#version: 0.2\nx y\n")
    stored.run(*command).refused("bpe.shared", "another model")


def test_a_stopped_run_goes_on_as_it_would_have(stored):
    options = ["-save_model", "half/model", "-train_steps", 30, "-report_every", 5]
    start = ["-train_from", "half/model_step_15.pt"]
    stored.run("onmt_train", "-config", "corpus/train.yaml", *options, *start).ok()
    ours, whole = ([r["ce"] for r in stored.metrics(name)] for name in ("half/model", "whole"))
    assert len(ours) == 6 and ours == pytest.approx(whole, rel=1e-3)


def test_a_phrase_based_model_translates_alike_and_exported(stored):
    stored.run(
        "onmt_admix", "smt", "translate", "phrases", "--src", "test.src", "--output", "out"
    ).ok()
    stored.run("onmt_admix", "export", "phrases", "--out", "model").ok()
    expected = stored.lines("phrases.hyp")
    assert (
        stored.lines("out")
        == onmt_admix.load("model").translate(stored.lines("test.src"))
        == expected
    )


def test_no_finished_run_or_job_is_done_again(stored):
    def made():
        kinds = ("*.pt", "*.hyp", "synthetic.src", "model.json")
        return {p: p.stat().st_mtime_ns for kind in kinds for p in stored.folder.rglob(kind)}

    report = stored / "corpus/experiments/grid.json"
    before, results = made(), json.loads(report.read_text())
    stored.run("onmt_admix", "experiment", "grid.yaml").ok()
    reverse = "corpus/experiments/runs/d8c41f44c89e/average_1.pt"
    job = ["--model", reverse, "--text", "mono", "--config", "corpus/train.yaml", "--out", "bt"]
    assert "20 synthetic pairs" in stored.run("onmt_admix", "backtranslate", *job).ok().output
    assert made() == before
    for name, system in json.loads(report.read_text())["systems"].items():
        assert system["runs"] == results["systems"][name]["runs"]


def test_an_old_experiment_folder_keeps_the_default_that_its_runs_had(stored):
    grid = (stored / "grid.yaml").read_text().split("  more:")[0]
    stored.write(
        "grid.yaml", grid.replace("admix_normal_embeddings: false", "admix_normal_embeddings: null")
    )
    assert "runs/16228de09c41" in stored.run("onmt_admix", "experiment", "grid.yaml").ok().output
