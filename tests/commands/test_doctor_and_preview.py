import os
import re
import subprocess

import pytest
from projects import BIN

from onmt_admix.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(project, name):
    assert f"  onmt_admix {name} " in project.run("onmt_admix", name, "--help").ok().output


def test_doctor_says_what_a_run_would_get_and_trains_nothing(project):
    project.save_config(layer_norm="rms", admix_precision="fp32")
    before = set(project.folder.iterdir())
    output = project.run("onmt_admix", "doctor", "config.yaml").ok().output
    for words in ("is active", "OpenNMT-py 3.5.1", "because of layer_norm: rms", "Precision: fp32"):
        assert words in output
    assert set(project.folder.iterdir()) == before
    project.write("train.tgt", "one line\n")
    project.run("onmt_admix", "doctor", "config.yaml").refused("120", "train.tgt has 1")


def test_doctor_notices_that_the_plugin_is_off():
    environment = {**os.environ, "ONMT_ADMIX": "off"}
    done = subprocess.run([BIN / "onmt_admix", "doctor"], env=environment, capture_output=True)
    assert done.returncode == 1 and b"ONMT_ADMIX=off" in done.stderr


def test_preview_shows_real_pairs_with_their_views_and_weights(project):
    project.save_config(admix_gamma=0.5, gpu_ranks=[0])
    output = project.run("onmt_admix", "preview", "config.yaml", "--pairs", 4).ok().output
    pairs = list(
        zip(re.findall("src: (.*)", output), re.findall("tgt: <s> (.*) </s>", output), strict=True)
    )
    assert len(pairs) == 4 and set(pairs) <= set(project.pairs)
    views = re.findall(r"([\d.]+) × (\w+) +(.*)", output)
    assert [name for _, name, _ in views] == ["clean", "replace", "swap", "drop"] * 8
    assert sum(float(weight) for weight, _, _ in views[:4]) == pytest.approx(1, abs=0.02)
    for before, after in zip(views[0][2].split(), views[2][2].split(), strict=True):
        assert after == before or (after[0] == "[" and after[1:-1] != before)
    assert "[" in views[2][2] and "[_]" in "".join(text for _, _, text in views[3::4])
