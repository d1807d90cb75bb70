"""How long a run takes, and how long its translations are."""

import re

from onmt_admix.util.checkpoint_names import saved_steps


def test_minutes_end_a_run_early_with_its_rate_run_down(project):
    options = {"decay_method": "linear", "warmup_steps": 2, "report_every": 1}
    project.train(train_steps=100_000, admix_minutes=0.05, **options)
    [last] = saved_steps("model")
    rates = [record["learning_rate"] for record in project.metrics()]
    assert len(rates) == last < 100_000
    assert last == 40 or rates[-1] < max(rates) / 5  # 40 steps give the first estimate


def test_fitting_lengthens_the_best_checkpoints_translations(project):
    longer = [(source, f"{target} {target}") for source, target in project.pairs[:20]]
    project.corpus("valid", longer)
    log = project.train(train_steps=60, admix_fit_length=True).output
    lengths = list(map(int, re.findall(r"length is (\d+)%", log)))
    assert len(lengths) > 1 and lengths[-1] > lengths[0]
    assert project.checkpoint("model_best.pt")["onmt_admix"]["facts"]["alpha"] > 1
    sizes = []
    for model in ("model_step_60.pt", "model_best.pt"):
        project.run("onmt_translate", "-model", model, "-src", "valid.src").ok()
        sizes.append((project / "pred.txt").stat().st_size)
    assert sizes[1] > sizes[0]


def test_fitting_turns_a_model_from_copying_to_translating(project):
    copies = [(source, source) for source, _ in project.pairs[:60]]
    project.config["data"]["copies"] = {**project.corpus("copies", copies), "weight": 2}
    project.train(train_steps=300, share_vocab=True, admix_fit_length=True)
    sources, shares = set((project / "valid.src").read_text().split()), []
    for model in ("model_step_300.pt", "model_best.pt"):
        project.run("onmt_translate", "-model", model, "-src", "valid.src").ok()
        words = (project / "pred.txt").read_text().split()
        shares.append(sum(word in sources for word in words) / len(words))
    assert shares[0] > 0.5 > 0.1 > shares[1]
