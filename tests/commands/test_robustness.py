import json

import torch

from onmt_admix.evaluate import robustness


def test_each_level_replaces_one_more_word_by_a_near_neighbour(project):
    project.train()
    checkpoint = project.checkpoint("model_step_4.pt")
    tokens = checkpoint["vocab"]["src"]
    table = checkpoint["model"]["encoder.embeddings.make_embedding.emb_luts.0.weight"]
    words = sorted(set(" ".join(project.lines("valid.src")).split()))
    vectors = torch.nn.functional.normalize(table[[tokens.index(word) for word in words]])
    ranks = (vectors @ vectors.T).argsort(descending=True).argsort()

    def levels(seed):
        robustness.write_noisy(
            project / "model_step_4.pt", project / "valid.src", project / "noisy", seed
        )
        return robustness.split_levels(project.lines("noisy"))

    made = levels(1)
    assert made[0] == project.lines("valid.src") and made == levels(1) != levels(2)
    for count, level in enumerate(made):
        for clean, noisy in zip(made[0], level, strict=True):
            changes = [(a, b) for a, b in zip(clean.split(), noisy.split(), strict=True) if a != b]
            assert len(changes) == count
            assert all(1 <= ranks[words.index(a), words.index(b)] <= 5 for a, b in changes)


def test_models_are_scored_on_the_same_noisy_text(trained, project):
    model = trained / "model_step_300.pt"
    project.write("twin.pt", model.read_bytes())
    arguments = ["robustness", model, "twin.pt", "--src", "valid.src", "--ref", "valid.tgt"]
    output = (
        project.run("onmt_admix", *arguments, "--tokenized", "--json", "--out", "kept").ok().output
    )
    first, second = json.loads(output.splitlines()[-1]).values()
    assert first == second == sorted(first, reverse=True) and first[0] > first[3] + 15
    project.run("onmt_admix", *arguments, "--out", "kept").refused("kept is not empty")
