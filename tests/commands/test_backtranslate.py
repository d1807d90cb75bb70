"""`trained` serves as the reverse model, so its source language is the target here."""

import pytest
import synthetic
import yaml

from onmt_admix.util.files import locked


@pytest.fixture
def backtranslate(trained, project):
    for name in ("main", "valid"):
        corpus = project.config["data"][name]
        corpus["path_src"], corpus["path_tgt"] = corpus["path_tgt"], corpus["path_src"]
    project.save_config()
    model = trained / "model_step_300.pt"
    command = ["backtranslate", "--model", model, "--text", "mono", "--config", "config.yaml"]
    return lambda *more: project.run("onmt_admix", *command, "--out", "bt", *more)


def test_pairs_are_aligned_and_the_config_trains_on_both(project, backtranslate):
    pairs = synthetic.pairs(60, seed=3)
    lines = ["", project.lines("valid.src")[0], "ga " * 300, *(src for src, _ in pairs)]
    project.write("mono", "\ufeff" + "\r\n".join(lines))
    output = backtranslate().ok().output
    assert "60 synthetic pairs" in output and "1 in the validation or test set" in output
    made = list(
        zip(project.lines("bt/synthetic.tgt"), project.lines("bt/synthetic.src"), strict=True)
    )
    assert [text for text, _ in made] == [src for src, _ in pairs]
    assert sum(a == b for a, b in zip(made, pairs, strict=True)) > 30
    config = yaml.safe_load((project / "bt/train.yaml").read_text())
    assert [config["data"][name]["weight"] for name in ("main", "synthetic")] == [2, 1]
    assert config["train_steps"] == round(project.config["train_steps"] * 1.5**0.5) == 5
    assert (
        "Corpus synthetic: AdMix"
        in project.run("onmt_train", "-config", "bt/train.yaml").ok().output
    )
    backtranslate("--beam", 2).refused("bt holds")


def test_a_stopped_run_goes_on_from_its_last_whole_block(project, backtranslate):
    project.write("mono", "".join(src + "\n" for src, _ in synthetic.pairs(2100, seed=3)))
    backtranslate("--beam", 1).ok()
    whole = project.lines("bt/synthetic.src")
    (project / "bt/synthetic.src").unlink()
    project.write("bt/synthetic.unfinished", "kept\n" * 2000 + "redone\n" * 7 + "tor")
    backtranslate("--beam", 1).ok()
    assert project.lines("bt/synthetic.src") == ["kept"] * 2000 + whole[2000:]


def test_a_model_of_the_wanted_direction_is_refused(project, backtranslate):
    project.config["data"]["main"]["path_src"] = str(project / "train.tgt")
    project.train()
    project.write("mono", "ga\n")
    backtranslate("--model", "model_step_4.pt").refused("same direction")
    assert not (project / "bt").exists()


def test_a_second_command_in_the_folder_is_refused_and_unused_corpora_do_not_count(
    project, backtranslate
):
    project.config["data"]["unused"] = {**project.config["data"]["main"], "weight": 0}
    project.save_config()
    project.write("mono", "".join(src + "\n" for src, _ in synthetic.pairs(60, seed=3)))
    with locked(project / "bt/.lock", ""):
        backtranslate().refused("another backtranslate")
    backtranslate().ok()
    corpora = yaml.safe_load((project / "bt/train.yaml").read_text())["data"]
    assert [corpora[name]["weight"] for name in ("main", "unused", "synthetic")] == [2, 0, 1]
