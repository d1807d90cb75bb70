"""AdMix wherever users put it, through onmt_train."""

import math

import pytest
import torch
from projects import ADMIX
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from onmt_admix.host.training.trainer import Trainer
from onmt_admix.methods import METHODS

RNN = {"encoder_type": "brnn", "decoder_type": "rnn", "position_encoding": False}


def assert_trains_and_translates(project, *translate, **changes):
    result = project.train(**{"train_steps": 12, "report_every": 6, "valid_steps": 12, **changes})
    first, last = project.metrics()
    assert last["ce"] < first["ce"] and last["divergence"] > 0
    assert math.isfinite(project.metrics(key="valid_ce")[0]["valid_ce"])
    model = ["-model", "model_step_12.pt", "-max_length", 5]
    project.run("onmt_translate", *model, "-src", "valid.src", *translate).ok()
    assert len(project.lines("pred.txt")) == 20
    return result


@pytest.mark.parametrize(
    ("changes", "logged"),
    [
        ({"accum_count": [2, 3], "accum_steps": [0, 4]}, "step: packed"),
        ({"num_workers": 2, "batch_type": "sents", "batch_size": 16}, "step: packed"),
        ({"admix_precision": "bf16", "average_decay": 0.01}, "Precision: bf16"),
        ({"model_dtype": "fp32", "optim": "adagrad", "learning_rate": 0.05}, "Precision: fp32"),
        ({"model_dtype": "fp16"}, "GPU only"),
        ({"admix_step": "reference"}, "reference, because of admix_step"),
        ({"admix_sides": "src", "admix_residual": False}, "sides='src', residual=False"),
        ({"transforms": ADMIX[:2], "admix_gamma": 1}, "('admix_replace', 'admix_swap'), gamma=1.0"),
        ({"admix_bidirectional_steps": 6}, "step: packed"),
        ({**RNN, "optim": "muon", "transforms": [*ADMIX, "admix_splice"]}, "for admix_splice"),
        (RNN, "because of encoder_type: brnn"),
        ({**RNN, "rnn_type": "GRU", "input_feed": 0, "layers": 2}, "because of encoder_type"),
        (
            {**RNN, "encoder_type": "mean"},
            "because of encoder_type: mean",
        ),
        (
            {"pos_ffn_activation_fn": "silu", "layer_norm": "rms"},
            "because of pos_ffn_activation_fn",
        ),
        ({"position_encoding": False, "max_relative_positions": -1}, "because of max_relative"),
    ],
    ids=str,
)
def test_configurations(project, changes, logged):
    assert logged in assert_trains_and_translates(project, **changes).output


@pytest.mark.parametrize("transform", ["onmt_tokenize", "sentencepiece", "bpe"])
def test_subword_transforms(project, transform):
    project.use_subwords(transform)
    assert_trains_and_translates(project, "-config", "config.yaml", num_workers=2)


def test_language_tags_with_validation_bleu(project):
    tags = project.use_tags()
    project.build_vocab().ok()
    assert_trains_and_translates(
        project, *tags, valid_metrics=["BLEU"], scoring_debug=True, dump_preds="d"
    )
    assert not any(line.startswith("<to>") for line in project.lines("pred.txt"))
    assert (
        sum(line.startswith("PRED: ") for line in project.lines("d/preds.valid_step_13.txt")) == 20
    )


def test_separate_vocabularies_and_source_features(project):
    for name in ("train.src", "valid.src"):
        lines = [[f"{w}￨{len(w) % 2}" for w in line.split()] for line in project.lines(name)]
        project.write(name, "".join(" ".join(line) + "\n" for line in lines))
    project.config.update(share_vocab=False, share_embeddings=False, tgt_vocab="vocab.tgt")
    project.config.update(n_src_feats=1, feat_merge="sum", transforms=["inferfeats", *ADMIX])
    project.build_vocab().ok()
    assert_trains_and_translates(project, "-config", "config.yaml", valid_metrics=["BLEU"])


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ADMIX])
def test_each_rival_trains_on_the_packed_step(project, name):
    assert "step: packed" in project.train(transforms=[name], train_steps=12, report_every=6).output
    first, last = project.metrics()
    assert last["ce"] < first["ce"]
    assert (last["divergence"] > 0) == (name in ("rdrop", "cutoff", "simcut"))


@pytest.mark.parametrize("normalization", ["tokens", "sents"])
def test_no_augment_updates_the_weights_as_the_stock_trainer_does(project, normalization):
    project.config["data"] = {"main": project.corpus("one", list(dict(project.pairs).items())[:16])}
    project.config.update(dropout=[0], attention_dropout=[0], normalization=normalization)
    project.config.update(batch_type="sents", batch_size=16, bucket_size=16, admix_precision="fp32")
    project.config.update(optim="sgd", learning_rate=0.5, max_grad_norm=2, train_steps=3)
    project.train(stock=True, transforms=None, save_model="stock")
    project.config["admix_normal_embeddings"] = False
    for step in ("reference", "auto"):
        project.train(transforms=["no_augment"], admix_step=step, save_model=step)
        expected = project.weights("stock_step_3.pt")
        torch.testing.assert_close(
            project.weights(f"{step}_step_3.pt"), expected, atol=2e-5, rtol=0
        )


@pytest.mark.parametrize("transform", ["sentencepiece", "bpe"])
def test_sampled_subwords_repeat_too(project, transform):
    project.use_subwords(transform)
    project.config.update(src_subword_alpha=0.3, src_subword_nbest=-1, train_steps=20)
    project.train(save_model="a")
    project.train(save_model="b", num_workers=2)
    assert torch.equal(project.weights("a_step_20.pt"), project.weights("b_step_20.pt"))


def test_the_ramp_raises_the_weight_in_equal_steps_and_then_holds_it(project):
    project.config.update(optim="sgd", learning_rate=0.5, save_checkpoint_steps=1, train_steps=3)
    project.train(admix_lambda=12, admix_ramp=2 / 3)
    for step, weight in enumerate([6, 12, 12], 1):
        start = f"steps_step_{step - 1}.pt" if step > 1 else None
        project.train(save_model="steps", train_from=start, train_steps=step, admix_lambda=weight)
    assert torch.equal(project.weights("model_step_3.pt"), project.weights("steps_step_3.pt"))


def test_weight_decay_shrinks_matrices_by_the_rate_apart_from_the_gradient(project):
    project.config.update(optim="sgd", learning_rate=0.1, train_steps=1)
    runs = {"start": {"learning_rate": 0}, "plain": {}, "decayed": {"admix_weight_decay": 2}}
    for name, changes in runs.items():
        project.train(save_model=name, **changes)
    start, plain, decayed = (project.checkpoint(f"{name}_step_1.pt")["generator"] for name in runs)
    torch.testing.assert_close(plain["weight"] - decayed["weight"], 0.2 * start["weight"])
    assert torch.equal(plain["bias"], decayed["bias"])


def test_the_teachers_pairs_are_new_and_get_their_share(project):
    changes = {
        "admix_teach_share": 0.75,
        "train_steps": 20,
        "report_every": 20,
        "batch_type": "sents",
    }
    output = project.train(
        transforms=["no_augment", "admix_teach"], batch_size=24, **changes
    ).output
    assert "Training the phrase-based teacher" in output
    [sources], [targets] = (
        list(project.folder.glob(f"model.taught.*.{x}")) for x in ("src", "tgt")
    )
    made = list(zip(project.lines(sources), project.lines(targets), strict=True))
    assert len(made) == 400 and len(set(made) - set(project.pairs)) > 300
    assert sum(("taco" in src.split()) == ("cat" in tgt.split()) for src, tgt in made) > 360
    _, sizes, weights, *_ = project.checkpoint("model_step_20.pt")["onmt_admix"]["layout"]
    assert sizes == [120, 400] and weights[1] == 3 * weights[0]


def test_normal_embeddings_and_no_inner_dropout(project):
    changes = {"admix_normal_embeddings": True, "admix_inner_dropout": False, "learning_rate": 0}
    assert "outer=0.1, attention=0.1, inner=0.0" in project.train(**changes).output
    table = project.checkpoint("model_step_4.pt")["generator"]["weight"]
    assert table.std().item() == pytest.approx(16**-0.5, rel=0.08)


@pytest.mark.parametrize("step", ["auto", "reference"])
def test_fp16_finds_its_loss_scale_and_follows_fp32(project, step):
    """The command takes fp16 on a GPU only, so the trainer is started directly."""
    project.config.update(normalization="sents", admix_step=step, train_steps=40, report_every=20)
    project.train(admix_precision="fp32", save_model="exact")
    setup = project.setup()
    setup.precision = "fp16"
    assert Trainer(setup, -1, True).train() == 0
    assert 1 < project.checkpoint("model_step_40.pt")["onmt_admix"]["loss_scale"][0] < 2**16
    assert project.metrics()[1]["ce"] == pytest.approx(project.metrics("exact")[1]["ce"], rel=0.08)


def test_a_seed_repeats_a_run_with_any_number_of_workers(project):
    project.use_subwords("onmt_tokenize")
    project.config.update(src_subword_alpha=0.3, tgt_subword_alpha=0.3, train_steps=20)
    runs = {"a": (0, 0), "b": (0, 2), "c": (1, 0), "d": (None, 0), "e": (None, 0)}
    for name, (seed, workers) in runs.items():
        project.train(save_model=name, seed=seed, num_workers=workers)
    weights = [project.weights(f"{name}_step_20.pt").numpy().tobytes() for name in runs]
    assert weights[0] == weights[1] and len(set(weights)) == 4


def test_validation_sees_no_noise(project):
    project.config.update(learning_rate=0, valid_steps=2)
    project.train(admix_gamma=1, save_model="noisy")
    project.train(transforms=["no_augment"], save_model="plain")
    records = project.metrics("noisy", "valid_ce") + project.metrics("plain", "valid_ce")
    assert len(records) == 4 and len({record["valid_ce"] for record in records}) == 1


def test_log_metrics_and_tensorboard_keep_cross_entropy_and_divergence_apart(project):
    project.config.update(learning_rate=0, admix_gamma=0.5)
    output = project.train(tensorboard=True, log_file="new/folder/log").output
    project.train(admix_lambda=1, save_model="weaker", report_every=1)
    records, singles = project.metrics(), project.metrics("weaker")
    for key in ("ce", "divergence"):  # per token since the last report, and before λ
        total = sum(record[key] * record["tokens"] for record in singles[2:])
        assert records[1][key] == pytest.approx(total / records[1]["tokens"])
    assert f"divergence: {round(records[1]['divergence'], 5)}" in output
    assert "divergence" in (project / "new/folder/log").read_text()
    events = EventAccumulator(str(next((project / "runs/onmt").iterdir()))).Reload()
    for key in ("ce", "divergence"):
        logged = [event.value for event in events.Scalars(f"progress/{key}")]
        assert logged == pytest.approx([record[key] for record in records], abs=1e-5)


def test_linear_decay_and_dropout_schedule(project):
    project.config.update(dropout=[0, 0.3], attention_dropout=[0, 0], dropout_steps=[0, 3])
    project.config.update(decay_method="linear", warmup_steps=2, train_steps=5, report_every=1)
    for step in ("auto", "reference"):
        project.train(transforms=["rdrop"], admix_step=step, save_model=step)
        records = project.metrics(step)
        assert [r["learning_rate"] * 100 for r in records] == pytest.approx(
            [0.5, 1, 0.75, 0.5, 0.25]
        )
        assert [r["divergence"] > 1e-4 for r in records] == [False] * 3 + [True] * 2


def test_single_pass_trains_on_each_token_once(project):
    project.train(single_pass=True, report_every=1, accum_count=[4])
    tokens = sum(len(tgt.split()) + 1 for _, tgt in project.pairs)
    assert sum(record["tokens"] for record in project.metrics()) == tokens


def test_a_stock_checkpoint_trains_on_with_its_own_vocabulary(project):
    project.train(stock=True, transforms=None, train_steps=10)
    project.write("vocab", "".join(line + "\n" for line in reversed(project.lines("vocab"))))
    project.train(train_from="model_step_10.pt", train_steps=12)
    before, after = (project.checkpoint(f"model_step_{step}.pt") for step in (10, 12))
    assert after["vocab"] == before["vocab"]
    assert after["optim"]["optimizer"]["state"][0]["step"] == 12
    assert [record["step"] for record in project.metrics()] == [12]


def test_the_trained_model_has_learnt(trained):
    assert trained.metrics(key="valid_bleu")[0]["valid_bleu"] > 60
