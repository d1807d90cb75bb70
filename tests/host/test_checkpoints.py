import os
import subprocess
import sys

import ctranslate2
import pyonmttok
import pytest
import torch


def test_a_checkpoint_translates_alike_on_the_stock_host(trained, project):
    tokeniser = {
        key: value for key, value in trained.config.items() if "subword" in key or "tok" in key
    }
    project.config = {**tokeniser, "transforms": ["onmt_tokenize"]}
    common = [*project.save_config(), "-model", trained / "model_step_300.pt", "-src", "valid.src"]
    project.run("onmt_translate", *common, "-output", "ours", "-admix_full_beam", "false").ok()
    project.run(
        "onmt_translate", *common, "-output", "stock", "-max_length_ratio", 0, stock=True
    ).ok()
    assert project.lines("ours") == project.lines("stock")


def test_the_average_of_tied_models_is_their_mean(trained, project):
    models = [trained / f"model_step_{step}.pt" for step in (150, 300, 300)]
    project.run("onmt_average_models", "-models", *models, "-output", "mean.pt").ok()
    expected = sum(map(project.weights, models)) / 3
    torch.testing.assert_close(project.weights("mean.pt"), expected)
    project.run("onmt_average_models", "-m", *models, "-o", "stock.pt", stock=True).ok()
    assert not torch.allclose(project.weights("stock.pt"), expected, atol=1e-3)
    project.run("onmt_translate", "-model", "mean.pt", "-src", "valid.src").ok()


def test_python_dash_m_is_mended_too(trained, project):
    models = [trained / f"model_step_{step}.pt" for step in (150, 300)]
    command = ["-m", "onmt.bin.average_models", "-m", *models, "-o", "mean.pt"]
    subprocess.run([sys.executable, *command], check=True)
    torch.testing.assert_close(project.weights("mean.pt"), sum(map(project.weights, models)) / 2)


def test_unlike_models_are_not_averaged(trained, project):
    project.train()
    models = [trained / "model_step_300.pt", "model_step_4.pt"]
    project.run("onmt_average_models", "-m", *models, "-o", "mean.pt").refused("model_step_4.pt")


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_pickled_code_in_a_checkpoint_is_not_run(project):
    torch.save({"opt": Payload()}, "bad.pt")
    project.run("onmt_translate", "-model", "bad.pt", "-src", "valid.src").refused("bad.pt")
    assert not (project / "ran").exists()


@pytest.mark.parametrize("converter", ["onmt_release_model", "ct2-opennmt-py-converter"])
def test_ctranslate2_translates_alike(trained, project, converter):
    # The host's default attention type, as the stock trainer saves it.
    checkpoint = trained.checkpoint("model_step_300.pt")
    checkpoint["opt"].self_attn_type = "scaled-dot-flash"
    torch.save(checkpoint, "model.pt")
    arguments = ["--model_path", "model.pt", "--output_dir", "ct2"]
    if converter == "onmt_release_model":
        arguments = ["-m", "model.pt", "-o", "ct2", "--format", "ctranslate2"]
    project.run(converter, *arguments).ok()
    project.run("onmt_translate", "-model", "model.pt", "-src", "valid.src", "-beam_size", 1).ok()
    tokeniser = pyonmttok.Tokenizer(
        "space", bpe_model_path=str(trained / "subwords"), joiner_annotate=True
    )
    sources = [tokeniser(line) for line in project.lines("valid.src")]
    results = ctranslate2.Translator("ct2").translate_batch(sources, beam_size=1)
    assert [tokeniser.detokenize(r.hypotheses[0]) for r in results] == project.lines("pred.txt")
