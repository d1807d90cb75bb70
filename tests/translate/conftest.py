import pytest
import synthetic
from projects import Project


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """With the model folders `neural` and `phrases`, of the synthetic language as prose."""
    project = Project(tmp_path_factory.mktemp("models"))
    pairs = []
    for n, (source, target) in enumerate(synthetic.pairs(600, seed=1)):
        number = f" {n * 7 % 199}" * (n % 3 == 0)
        pairs.append((f"{source.capitalize()}{number}.", f"{target.capitalize()}{number}."))
    project.corpus("train", pairs)
    own = ["own", "--langs", "xx", "en", "--train", "train.src", "train.tgt", "--steps", 300]
    project.run("onmt_admix", "prepare", *own, "--out", "corpus").ok()
    small = ["-layers", 1, "-hidden_size", 48, "-word_vec_size", 48, "-batch_size", 512]
    project.run(
        "onmt_train", "-config", "corpus/train.yaml", "-admix_preset", "baseline", *small
    ).ok()
    project.run("onmt_admix", "export", "corpus/run/model_best.pt", "--out", "neural").ok()
    project.run(
        "onmt_admix", "smt", "train", "--corpus", "corpus", "--out", "smt", "--rounds", 3
    ).ok()
    project.run("onmt_admix", "export", "smt", "--out", "phrases").ok()
    return project
