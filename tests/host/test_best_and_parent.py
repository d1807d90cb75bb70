"""The best checkpoint, and starting from another model."""

import shutil

import pytest
import synthetic
import torch
from projects import ADMIX

from onmt_admix.util.checkpoint_names import saved_steps

TABLE = "encoder.embeddings.make_embedding.emb_luts.0.weight"


@pytest.fixture
def worsening(project):
    """What it learns makes it worse on this validation set."""
    project.config["data"]["valid"] = project.corpus(
        "valid", [(t, s) for s, t in project.pairs[:9]]
    )
    project.config.update(valid_steps=4, save_checkpoint_steps=4, keep_checkpoint=1)
    project.config.update(early_stopping=3, early_stopping_criteria=["ppl"], train_steps=200)
    return project


@pytest.mark.parametrize("transforms", [ADMIX, None], ids=["plugin", "stock trainer"])
def test_keep_checkpoint_spares_early_stoppings_best(worsening, transforms):
    best = int(worsening.train(transforms=transforms).output.split("found at step ")[1].split()[0])
    assert saved_steps("model") == [best, best + 12]
    if transforms:
        assert worsening.weights("model_best.pt").equal(worsening.weights(f"model_step_{best}.pt"))


def test_patience_starts_afresh_with_another_validation_set(worsening):
    worsening.train()
    last = saved_steps("model")[-1]
    assert "Nothing to train" in worsening.train(train_from=f"model_step_{last}.pt").output
    worsening.corpus("valid", worsening.pairs[:9])
    worsening.train(train_from=f"model_step_{last}.pt", train_steps=last + 20)
    assert worsening.weights("model_best.pt").equal(worsening.weights(f"model_step_{last + 20}.pt"))


def test_the_last_checkpoint_stands_in_for_the_best_and_competes_with_it(project):
    project.train()
    project.run("onmt_translate", "-model", "model_best.pt", "-src", "valid.src").ok()
    project.train(save_model="b", valid_steps=2, train_steps=3)
    assert [record["step"] for record in project.metrics("b", "valid_ce")] == [2, 3]


@pytest.mark.parametrize("transforms", [ADMIX, None], ids=["plugin", "stock trainer"])
def test_a_finished_run_with_new_data_is_refused(project, transforms):
    project.train(transforms=transforms)
    project.corpus("train", synthetic.pairs(120, seed=5))
    project.try_train(transforms=transforms, train_from="model_step_4.pt").refused(
        "train_steps", "--parent"
    )


def test_embeddings_start_normal_unless_the_config_asks_for_another_start(project):
    def spread(name, rows=slice(None), **changes):
        project.train(save_model=name, learning_rate=0, **changes)
        return project.checkpoint(f"{name}_step_4.pt")["model"][TABLE][rows].std().item()

    project.write(
        "vocab",
        (project / "vocab").read_text() + "".join(f"{chr(0x4E00 + n)}\t1\n" for n in range(400)),
    )
    assert spread("auto") == pytest.approx(0.25, rel=0.05)
    assert spread("xavier", admix_normal_embeddings=False) < 0.08
    assert spread("uniform", param_init=0.01) < 0.01
    project.write(
        "vocab",
        (project / "vocab").read_text() + "".join(f"{chr(0x5E00 + n)}\t1\n" for n in range(99)),
    )
    grown = {"train_from": "xavier_step_4.pt", "update_vocab": True, "reset_optim": "all"}
    assert spread("grown", slice(-90, None), **grown) == pytest.approx(0.25, rel=0.1)


def test_a_blend_with_the_parent_wins_where_training_has_done_harm(trained, project):
    config = {**trained.config, "admix_parent": str(trained / "model_step_300.pt")}
    project.config.update({key: v for key, v in config.items() if key != "data"})
    shutil.copy(trained / "vocab", project / "vocab")
    project.corpus("train", [(source, "the cat") for source, _ in project.pairs])
    project.train(train_steps=20, valid_steps=20, warmup_steps=2)
    [last] = project.metrics(key="valid_accuracy")
    best = project.checkpoint("model_best.pt")["onmt_admix"]["facts"]["scores"]
    assert best["validation accuracy"] > last["valid_accuracy"] + 10
    assert not project.weights("model_best.pt").equal(project.weights("model_step_20.pt"))


def test_the_shortlist_holds_all_that_a_model_was_taught_to_write(project):
    def shortlist(name):
        return project.checkpoint(name)["onmt_admix"]["shortlist"]

    project.train()
    first = set(shortlist("model_step_4.pt"))
    assert first == {"<s>", "</s>", *(word for _, tgt in project.pairs for word in tgt.split())}
    project.corpus("train", [(tgt, src) for src, tgt in project.pairs])
    project.train(save_model="child", admix_parent="model_step_4.pt")
    sources = {word for src, _ in project.pairs for word in src.split()}
    assert set(shortlist("child_step_4.pt")) == first | sources != first
    models = ["model_step_4.pt", "child_step_4.pt"]
    project.run("onmt_average_models", "-models", *models, "-output", "mean.pt").ok()
    project.train(save_model="next", admix_parent="mean.pt")
    assert shortlist("mean.pt") is shortlist("next_step_4.pt") is None


def test_a_parents_subwords_grow_and_its_embeddings_are_kept(trained, project):
    project.corpus("train", [(f"{s} жираф", f"{t} giraffe") for s, t in project.pairs])
    own = [
        "prepare",
        "own",
        "--langs",
        "xx",
        "en",
        "--train",
        "train.src",
        "train.tgt",
        "--steps",
        6,
    ]
    project.run("onmt_admix", *own, "--out", "unrelated").ok()
    wrong = ["-config", "unrelated/train.yaml", "-train_from", trained / "model_step_300.pt"]
    project.run("onmt_train", *wrong, "-reset_optim", "all").refused("model_step_300.pt")

    project.run("onmt_admix", *own, "--parent", trained / "model_step_300.pt", "--out", "new").ok()
    config = ["-config", "new/train.yaml", "-learning_rate", 0]
    project.run("onmt_train", *config).ok()
    parent, child = (
        trained.checkpoint("model_step_300.pt"),
        project.checkpoint("new/run/model_step_6.pt"),
    )
    old, new = parent["vocab"]["src"], child["vocab"]["src"]
    assert {"жираф", "giraffe"} <= set(new)
    kept = [token for token in old if "averyunlikely" not in token]
    rows = [[tokens.index(token) for token in kept] for tokens in (old, new)]
    assert torch.equal(parent["model"][TABLE][rows[0]], child["model"][TABLE][rows[1]])
    name = "decoder.transformer_layers.0.feed_forward.w_1.weight"
    assert torch.equal(parent["model"][name], child["model"][name])
    resumed = project.run(
        "onmt_train", *config, "-train_from", "new/run/model_step_6.pt", "-train_steps", 7
    )
    assert "model_step_7.pt" in resumed.ok().output
