import json
import shutil
import signal
import subprocess
import sys

import pytest
import synthetic
from projects import BIN, wait_for

FILES = ["--langs", "xx", "en", "--train", "train.src", "train.tgt", "--out", "out"]
TRANSLATE = (
    "import sys, onmt_admix; print(*onmt_admix.load(sys.argv[1]).translate(sys.argv[2:]));"
    "assert 'torch' not in sys.modules"
)


@pytest.fixture
def build(project):
    project.corpus("train", dict.fromkeys(synthetic.pairs(300, seed=1)))
    return lambda *options: project.run("onmt_admix", "build", *FILES, *options)


def translate(model, text):
    return subprocess.check_output([sys.executable, "-c", TRANSLATE, model, text], text=True)


def test_a_stopped_build_goes_on_and_uses_every_source(project, build):
    project.write("words.csv", "xx,English\nflowo,wolf\n")
    project.write("mono", "".join(f"{target}\n" for _, target in synthetic.pairs(80, seed=5)))
    options = ["--steps", "40", "--dictionary", "words.csv", "--monolingual", "mono"]
    with subprocess.Popen([BIN / "onmt_admix", "build", *FILES, *options]) as process:
        wait_for(lambda: (project / "out/model/translator.json").exists())
        wait_for(lambda: list(project.folder.glob("out/work/runs/*/train.yaml")))
        build(*options).refused("another build")
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert translate("out/model", "taco ga flowo seeso") == "the cat sees the wolf\n"
    tables = {p: p.stat().st_mtime_ns for p in project.folder.glob("out/work/runs/*/model/*.npz")}

    assert "Translating the monolingual text back" in build(*options).ok().output
    assert tables and tables == {path: path.stat().st_mtime_ns for path in tables}
    report = (project / "out/report.md").read_text()
    for row in ("copying the input", "neural", "combination", "dictionary", "validation chrF++"):
        assert f"| {row}" in report.replace("**", "")
    shutil.move(project / "out/model", project / "moved")
    build("--steps", 41).refused("other text or options")
    shutil.rmtree(project / "out")
    assert translate("moved", "taco ga flowo seeso") == "the cat sees the wolf\n"
    facts = json.loads((project / "moved/translator.json").read_text())["facts"]
    assert facts["langs"] == ["xx", "en"] and facts["scores"]["validation BLEU"] > 80


def test_a_parent_competes_with_a_model_from_scratch(trained, project, build):
    build("--steps", 10, "--parent", trained / "model_step_300.pt", "--tokenized").ok()
    assert len(list(project.folder.glob("out/work/runs/*/trained"))) == 2
    assert "parent was left out" not in (project / "out/report.md").read_text()


def test_a_short_budget_and_a_model_that_is_no_better_than_copying(project, build):
    targets = dict.fromkeys(f"{target} <b>*now*</b>" for _, target in synthetic.pairs(200, seed=1))
    project.corpus("train", [(target, target) for target in targets])
    assert "no better than copying" in build("--minutes", 1).ok().output
    report = (project / "out/report.md").read_text()
    assert "neural system was left out" in report and "no better than copying" in report
    assert "now" in report and "<b>" not in report.replace("\\<", "")


def test_refused_input_leaves_nothing_and_a_users_folder_is_not_touched(project, build):
    project.write("train.tgt", "one line\n")
    build().refused("train.tgt")
    assert not (project / "out").exists()
    (project / "out").mkdir()
    project.write("out/notes", "mine")
    build().refused("not an empty folder")
    assert [path.name for path in (project / "out").iterdir()] == ["notes"]
