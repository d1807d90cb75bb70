"""The package as pip installs it, outside the checkout. These need the package index."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from shared_data import ROOT


def call(*command, check=True):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def source(tmp_path):
    """A git repository of the files that a build needs."""
    folder = tmp_path / "source"
    for name in ("onmt_admix", "tools"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".python-version", "pyproject.toml", "MANIFEST.in", "README.md"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
        call(*git, *step)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git", "editable"])
def test_onmt_train_finds_the_transforms_until_uninstalled(project, source, way):
    """The new environment sees this one's host as a plain folder, whose .pth files do not run."""
    venv.create(project / "env")
    python = project / "env/bin/python"
    site = Path(sysconfig.get_path("purelib", vars={"base": project / "env"}))
    (site / "host.pth").write_text(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "--python", python]
    target = {"git": [f"git+{source.as_uri()}"], "editable": ["-e", source]}.get(way)
    if way == "wheel":
        call(*pip, "wheel", "--no-deps", "-w", "wheels", source)
        target = list((project / "wheels").iterdir())
    call(*pip, "install", "--no-deps", "--ignore-installed", *target)

    train = [python, Path(sys.executable).with_name("onmt_train"), *project.save_config()]
    assert "step: packed" in call(*train).stderr
    call(*pip, "uninstall", "-y", "onmt-admix")
    assert [path.name for path in site.iterdir() if path.name != "__pycache__"] == ["host.pth"]
    assert "invalid choice: 'admix_replace'" in call(*train, check=False).stderr


def test_a_build_beside_another_setuptools_plugin_has_the_hook(project, source):
    """As on a cluster with no network, where the build cannot have an environment of its own."""
    venv.create(project / "env")
    pip = [sys.executable, "-m", "pip", "--python", project / "env/bin/python"]
    call(*pip, "install", "setuptools", "scikit-build-core")
    call(*pip, "wheel", "--no-deps", "--no-build-isolation", source)
    [wheel] = Path().glob("*.whl")
    assert "onmt_admix.pth" in zipfile.ZipFile(wheel).namelist()


def test_the_documented_install_for_translating_needs_no_torch(trained, project, source):
    project.run("onmt_admix", "export", trained / "model_step_300.pt", "--out", "neural").ok()
    files = ["--train", "train.src", "train.tgt", "--valid", "valid.src", "valid.tgt"]
    project.run("onmt_admix", "smt", "train", *files, "--rounds", 0, "--out", "phrases").ok()
    page = (ROOT / "docs/translate.md").read_text()
    [command] = re.findall(r"^printf .*uv pip install.*$", page, re.MULTILINE)
    venv.create(home := project / "env")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    call("env", "-C", source, f"VIRTUAL_ENV={home}", f"PATH={path}", "sh", "-c", command)
    assert "No module" in call(home / "bin/python", "-c", "import torch", check=False).stderr
    project.write("input", "taco ga godo seeso\n")
    for model in ("neural", "phrases"):
        done = call(home / "bin/onmt_admix", "translate", model, "--src", "input")
        assert done.stdout == "the cat sees the dog\n"
    done = call(
        home / "bin/onmt_admix", "export", trained / "model_step_300.pt", "--out", "x", check=False
    )
    assert done.stderr.startswith("error: ") and "translating only" in done.stderr


def test_setup_refuses_an_unsupported_python_before_installing(source, monkeypatch):
    python = source / "python3.13"
    python.write_text("#!/bin/sh\necho 3.13\n")
    python.chmod(0o755)
    monkeypatch.setenv("PYTHON", str(python))
    done = call(source / "tools/setup", check=False)
    assert done.returncode == 1 and "is Python 3.13" in done.stderr
    assert not (source / ".venv").exists()


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="downloads 5 GB, so only with CI=true")
def test_plain_pip_install_trains_and_translates_on_the_hosts_own_torch(project, source):
    """The environment is kept between runs; the plugin in it is installed anew."""
    home = ROOT / ".venv-plain"
    if not (home / "bin/pip").exists():
        venv.create(home, with_pip=True)
    call(home / "bin/pip", "install", source)
    doctor = call(home / "bin/onmt_admix", "doctor").stdout
    assert "torch 2.2." in doctor and "numpy 1." in doctor

    project.train(train_steps=2)  # on current torch, to be resumed on the old one
    config = project.save_config(train_from="model_step_2.pt", num_workers=2, train_steps=30)
    call(home / "bin/onmt_build_vocab", *config, "-overwrite")
    assert "step: packed" in call(home / "bin/onmt_train", *config).stderr
    assert project.metrics()[-1]["ce"] < project.metrics()[0]["ce"] - 0.5
    call(home / "bin/onmt_translate", "-model", "model_step_30.pt", "-src", "valid.src")
    assert len(project.lines("pred.txt")) == 20

    project.use_subwords("onmt_tokenize")
    config = project.save_config(optim="muon", save_model="muon", train_steps=30)
    call(home / "bin/onmt_train", *config)
    call(home / "bin/onmt_admix", "export", "muon_step_30.pt", "--out", "exported")
    translated = call(home / "bin/onmt_admix", "translate", "exported", "--src", "valid.src")
    assert len(translated.stdout.splitlines()) == 20
