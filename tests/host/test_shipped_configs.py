"""The paper's configs at their real model sizes, on real text."""

import math
import shutil

import pytest
from shared_data import DATA, ROOT, needs_data
from stepping import GPU

CASES = {
    "deen": ("iwslt14-deen", "de", "en", [DATA / f"iwslt14/tok/valid.{x}" for x in ("de", "en")]),
    "ende": ("wmt14-ende", "en", "de", [DATA / f"multi30k/tok/train.{x}" for x in ("en", "de")]),
    "zhen": ("ldc-zhen", "zh", "en", [DATA / "tatoeba/cmn.txt", "--columns", 2, 1]),
}


def prepare(project, name):
    recipe, src, tgt, files = CASES[name]
    own = ["own", "--langs", src, tgt, "--train", *files, "--out", f"data/{recipe}"]
    project.run("onmt_admix", "prepare", *own).ok()
    return recipe


@needs_data
@pytest.mark.parametrize("name", CASES)
def test_config_trains_with_only_device_batch_size_and_steps_changed(project, name):
    recipe = prepare(project, name)
    config = ["-config", ROOT / f"yaml_configs/{name}_admix.yaml", "-gpu_ranks"]
    result = project.run("onmt_train", *config, "-batch_size", 64, "-train_steps", 2).ok()
    assert "step: packed" in result.output
    checkpoint = project.checkpoint(f"runs/{recipe}/model_step_2.pt")
    assert checkpoint["generator"]["weight"].shape[1] == 512
    assert 0 < checkpoint["onmt_admix"]["sums"][1] < math.inf  # the divergence
    shutil.rmtree(project / "runs")


@needs_data
@pytest.mark.skipif(not GPU, reason="no GPU")
@pytest.mark.parametrize("name", CASES)
def test_config_trains_on_a_gpu_as_it_is_and_translates_on_the_cpu(project, name):
    recipe = prepare(project, name)
    config = ["-config", ROOT / f"yaml_configs/{name}_admix.yaml"]
    result = project.run("onmt_train", *config, "-train_steps", 20, "-report_every", 10).ok()
    assert "step: packed and fused" in result.output
    first, second = project.metrics(f"runs/{recipe}/model")
    assert second["ce"] < first["ce"]
    project.write("input", "\n".join(project.lines(f"data/{recipe}/valid.{CASES[name][1]}")[:3]))
    config = ["-config", ROOT / f"yaml_configs/{name}_translate.yaml", "-gpu", -1]
    files = ["-model", f"runs/{recipe}/model_step_20.pt", "-src", "input", "-output", "output"]
    project.run("onmt_translate", *config, *files, "-min_length", 1, "-max_length", 4).ok()
    assert [bool(line) for line in project.lines("output")] == [True] * 3
    shutil.rmtree(project / "runs")
