"""What the plugin has no part in keeps working while it is installed."""

import pytest
import torch


def test_a_plain_config_gives_the_weights_that_the_stock_host_does(project):
    project.config.update(transforms=["filtertoolong"], num_workers=1, prefetch_factor=2)
    project.train(save_model="with")
    project.train(save_model="without", stock=True)
    assert torch.equal(project.weights("with_step_4.pt"), project.weights("without_step_4.pt"))


@pytest.mark.parametrize(
    "changes",
    [
        {"truncated_decoder": 50, "encoder_type": "rnn", "decoder_type": "rnn"},
        {"model_task": "lm", "encoder_type": "transformer_lm", "decoder_type": "transformer_lm"},
    ],
    ids=["truncated decoder", "language model"],
)
def test_models_that_only_the_stock_trainer_takes(project, changes):
    if "model_task" in changes:
        project.config["data"] = {"text": {"path_src": "train.tgt"}}
    project.train(transforms=None, share_decoder_embeddings=False, **changes)
    arguments = ["-model", "model_step_4.pt", "-src", "valid.tgt", "-max_length", 12]
    project.run("onmt_translate", *arguments).ok()
    assert len(project.lines("pred.txt")) == 20


@pytest.mark.parametrize(
    ("arguments", "logged"),
    [
        (["-tgt", "valid.tgt", "-verbose"], "GOLD SCORE"),
        (["-random_sampling_topk", 3, "-beam_size", 1, "-seed", 1], "PRED SCORE"),
        (["-replace_unk", "-report_time", "-attn_debug"], "Tokens per second"),
    ],
    ids=str,
)
def test_decoding_options(trained, project, arguments, logged):
    models = [trained / f"model_step_{step}.pt" for step in (150, 300)]
    for chosen in (models[1:], models) if "-seed" in arguments else (models[1:],):
        result = project.run("onmt_translate", "-model", *chosen, "-src", "valid.src", *arguments)
        assert logged in result.ok().output
        assert len(project.lines("pred.txt")) == 20
