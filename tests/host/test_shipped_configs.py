"""The paper's configs at their real model sizes, on real text."""

import math
import shutil

import pytest
from shared_data import DATA, ROOT, needs_data

CASES = {
    "deen": ("iwslt14-deen", "de", "en", [DATA / f"iwslt14/tok/valid.{x}" for x in ("de", "en")]),
    "ende": ("wmt14-ende", "en", "de", [DATA / f"multi30k/tok/train.{x}" for x in ("en", "de")]),
    "zhen": ("ldc-zhen", "zh", "en", [DATA / "tatoeba/cmn.txt", "--columns", 2, 1]),
}


@needs_data
@pytest.mark.parametrize("name", CASES)
def test_config_trains_with_only_device_batch_size_and_steps_changed(project, name):
    recipe, src, tgt, files = CASES[name]
    prepare = ["prepare", "own", "--langs", src, tgt, "--train", *files, "--out", f"data/{recipe}"]
    project.run("onmt_admix", *prepare).ok()
    config = ["-config", ROOT / f"yaml_configs/{name}_admix.yaml", "-gpu_ranks"]
    result = project.run("onmt_train", *config, "-batch_size", 64, "-train_steps", 2).ok()
    assert "step: packed" in result.output
    checkpoint = project.checkpoint(f"runs/{recipe}/model_step_2.pt")
    assert checkpoint["generator"]["weight"].shape[1] == 512
    assert 0 < checkpoint["onmt_admix"]["sums"][1] < math.inf  # the divergence
    shutil.rmtree(project / "runs")
