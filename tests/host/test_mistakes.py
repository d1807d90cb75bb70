"""Each mistake ends in one message that names it, before any training."""

import pytest
import torch
from projects import ADMIX

no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")


def assert_refused(project, words, *arguments, **changes):
    project.try_train(*arguments, **changes).refused(*words)
    assert not list(project.folder.glob("model*"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tranforms": ["filtertoolong"]}, ["config.yaml", "tranforms", "mean transforms?"]),
        ({"admix_lamda": 5}, ["mean admix_lambda?"]),
        ({"rnn_size": 5}, ["older versions", "Use hidden_size."]),
        ({"queue_size": 5}, ["older versions", "remove it"]),
        ({"optim": "muon"}, ["optim", "no transform"]),
        ({"train_step": 5}, ["mean train_steps?"]),
        ({"transforms": ["admix_swop"]}, ["mean admix_swap?"]),
        ({"admix_gamma": 0.2}, ["admix_gamma", "no transform"]),
        ({"src_vocab": "nowhere"}, ["src_vocab", "nowhere", "onmt_build_vocab"]),
        ({"train_from": "nowhere.pt"}, ["train_from", "nowhere.pt"]),
        ({"train_from": "vocab"}, ["vocab is not a whole checkpoint"]),
        ({"transforms": ["bpe"], "src_subword_model": "gone"}, ["src_subword_model", "gone"]),
        (
            {"transforms": ["sentencepiece"], "src_subword_model": "vocab"},
            ["sentencepiece", "vocab"],
        ),
        ({"transforms": ["onmt_tokenize"], "src_onmttok_kwargs": {"mode": "odd"}}, ["mode"]),
        pytest.param({"gpu_ranks": [0]}, ["gpu_ranks", "finds 0"], marks=no_gpu),
        ({"world_size": 2}, ["world_size", "gpu_ranks"]),
        ({"world_size": 2, "gpu_backend": "gloo"}, ["world_size", "no_augment"]),
        ({"batch_size": 0}, ["batch_size"]),
        ({"batch_size": "many"}, ["batch_size", "many"]),
        ({"dropout": [1.5]}, ["dropout"]),
        ({"dropout": [0.1, 0.2]}, ["dropout"]),
        ({"valid_metrics": ["bleu4"]}, ["valid_metrics", "bleu4"]),
        ({"data": "train.src"}, ["data"]),
    ],
    ids=str,
)
def test_mistakes_in_any_config(project, changes, words):
    assert_refused(project, words, **{"transforms": None, **changes})


@pytest.mark.parametrize(
    "changes",
    [
        {"admix_gamma": 1.01},
        {"admix_gamma": -0.1},
        {"admix_alpha": 0},
        {"admix_beta": float("inf")},
        {"admix_lambda": float("nan")},
        {"admix_sides": "left"},
        {"admix_residual": "maybe"},
        {"admix_precision": "fp8"},
        {"copy_attn": True},
        {"encoder_type": "cnn"},
        {"generator_function": "sparsemax"},
        {"truncated_decoder": 5},
        {"lora_layers": ["w_1"]},
        {"optim": "sparseadam"},
        {"save_format": "safetensors"},
        {"heads": 3},
        {"transforms": [*ADMIX, "no_augment"]},
        {"admix_bidirectional_steps": 5, "transforms": ["prefix", *ADMIX]},
    ],
    ids=str,
)
def test_options_that_the_plugin_cannot_honour(project, changes):
    assert_refused(project, [next(iter(changes))], **changes)


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("main", {"path_tgt": None, "path_trg": "train.tgt"}, ["path_trg", "mean path_tgt?"]),
        ("main", {"path_tgt": None}, ["corpus main, path_tgt"]),
        ("main", {"path_src": "gone.src"}, ["corpus main", "gone.src"]),
        ("main", {"path_tgt": "valid.tgt"}, ["train.src has 120", "valid.tgt has 20"]),
        ("main", {"transforms": ["filtertoolong"]}, ["no training corpus uses the method"]),
        ("main", {"weight": 0.5}, ["weight"]),
        ("dev", {}, ["corpus dev", "valid"]),
        ("Validation_1", {}, ["corpus Validation_1"]),
    ],
    ids=str,
)
def test_mistakes_in_a_corpus(project, name, changes, words):
    project.config["data"][name] = {**project.config["data"]["main"], **changes}
    assert_refused(project, words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a\ncafé\n".encode("latin-1"), ["train.tgt, line 2", "UTF-8"]),
        ("a\nb\n".encode("utf-16"), ["train.tgt, line 1", "UTF-8"]),
        ("a\nb\n".encode("utf-16-le"), ["train.tgt, line 1", "UTF-8"]),
        (b"a\rb\r", ["train.tgt", "lone CR"]),
    ],
)
def test_files_that_are_not_utf8_lines(project, content, words):
    project.write("train.src", "a\nb\n")
    project.write("train.tgt", content)
    assert_refused(project, words, transforms=None)
    project.build_vocab().refused(*words)


def test_a_name_that_only_hints_at_validation_is_refused_when_there_is_no_valid(project):
    project.config["data"]["talks_dev"] = dict(project.config["data"]["valid"])
    project.train(save_model="fine")
    del project.config["data"]["valid"]
    assert_refused(project, ["corpus talks_dev"])


def test_a_damaged_vocabulary_is_not_read_as_one_without_counts(project):
    project.write("vocab", "# my words\n" + (project / "vocab").read_text())
    assert_refused(project, ["vocab, line 1"])


def test_mistakes_on_the_command_line_and_in_yaml(project):
    assert_refused(project, ["mean admix_lambda?"], "-admix_lamda", "5")
    project.write("twice.yaml", "seed: 1\nlayers: 2\nseed: 2\n")
    project.run("onmt_train", "-config", "twice.yaml").refused("twice.yaml, line 3", "seed")
    project.run("onmt_train", "-config", "gone.yaml").refused("gone.yaml")
    project.run("onmt_build_vocab", *project.save_config()).refused("vocab exists", "-overwrite")


def test_without_the_plugin_a_config_fails_loudly(project):
    result = project.try_train(stock=True)
    assert result.status != 0 and "admix_replace" in result.output
