import json
import signal
import subprocess
from statistics import mean, stdev

import psutil
import pytest
import synthetic
import yaml
from projects import ADMIX, BIN, alive, wait_for
from shared_data import ROOT

from onmt_admix.methods.presets import METHOD_OPTIONS
from onmt_admix.pipeline.experiment.grid import read_grid, reversed_direction
from onmt_admix.pipeline.experiment.runner import Runner
from onmt_admix.pipeline.identity import fingerprint
from onmt_admix.pipeline.machine import Machine

BASE = {
    "enc_layers": 1,
    "dec_layers": 1,
    "hidden_size": 32,
    "word_vec_size": 32,
    "batch_size": 300,
    "learning_rate": 0.02,
    "preset": "paper",
}


@pytest.fixture
def experiment(project):
    project.corpus("train", synthetic.pairs(400, seed=1))
    files = ["--train", "train.src", "train.tgt", "--valid", "valid.src", "valid.tgt"]
    prepare = ["prepare", "own", "--langs", "xx", "en", *files, "--steps", 60, "--out", "corpus"]
    project.run("onmt_admix", *prepare).ok()

    def write(systems, **others):
        grid = {"corpus": "corpus", "base": BASE, "translate": {"beam_size": 1}, **others}
        project.write("grid.yaml", yaml.safe_dump({**grid, "systems": systems}, sort_keys=False))
        return ["experiment", "grid.yaml", "--out", "out", "--cores", "2"]

    return write


def results(project):
    return json.loads((project / "out/grid.json").read_text())


def test_a_failed_run_loses_no_other_and_only_changes_are_run_again(project, experiment):
    systems = {
        "plain": {"method": ["no_augment"], "seeds": [1, 2], "published": {"own xx-en": 12.34}},
        "mixed": {"heads": 5},
    }
    project.run("onmt_admix", *experiment(systems)).refused("mixed, seed 1", "heads 5")
    plain = results(project)["systems"]["plain"]["runs"]
    assert plain[0]["valid_ce"] != plain[1]["valid_ce"] and len(plain[0]["valid_ce"]) == 10
    files = {
        p: p.stat().st_mtime_ns for p in (project / "out/runs" / plain[0]["folder"]).glob("*.*")
    }

    systems["mixed"] = {"admix_lambda": 1}
    project.run("onmt_admix", *experiment(systems)).ok()
    assert files == {path: path.stat().st_mtime_ns for path in files}
    assert results(project)["systems"]["plain"]["runs"] == plain
    assert 0 < results(project)["systems"]["mixed"]["p_value"]["valid"] <= 1
    report = (project / "out/grid.md").read_text()
    scores = [run["bleu"]["valid"] for run in plain]
    assert f"| plain | 2 | {mean(scores):.2f} ± {stdev(scores):.2f} |" in report
    assert results(project)["valid_bleu"]["plain"] == scores
    assert min(scores) > 5 and "| 12.34 |" in report
    assert (project / "out/grid.png").read_bytes().startswith(b"\x89PNG")

    [output] = (path for path in files if path.suffix == ".hyp")
    assert len(set(project.lines(output))) > 5
    scored = project.run("onmt_admix", "score", output, "--ref", "corpus/valid.en", "--json").ok()
    assert round(json.loads(scored.output)["bleu"], 2) == plain[0]["bleu"]["valid"]


def test_a_stopped_experiment_goes_on_to_the_same_result(project, experiment):
    systems = {"a": {"train_steps": 240, "save_checkpoint_steps": 100, "keep_checkpoint": 1}}
    command = [*experiment(systems, average=3), "--cores", "1"]
    with subprocess.Popen([BIN / "onmt_admix", *command]) as process:
        wait_for(lambda: any(p.stat().st_size for p in project.folder.glob("out/runs/*/*.jsonl")))
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert results(project)["missing"] == ["a, seed 1: stopped"]
    project.run("onmt_admix", *command).ok()
    project.run("onmt_admix", *command, "--out", "unbroken").ok()
    [resumed], [unbroken] = (list(project.folder.glob(f"{d}/runs/*")) for d in ("out", "unbroken"))
    assert "train_from" in (resumed / "train.yaml").read_text()
    assert project.weights(resumed / "average_3.pt").equal(
        project.weights(unbroken / "average_3.pt")
    )


def test_robustness_and_backtranslation(project, experiment):
    project.write("mono", "".join(tgt + "\n" for _, tgt in synthetic.pairs(50, seed=3)))
    systems = {"more": {"method": ["no_augment"], "backtranslate": True}}
    command = experiment(systems, robustness=True)
    project.run("onmt_admix", *command).refused("--monolingual")
    project.run("onmt_admix", *command, "--monolingual", "mono", "--cores", 1).ok()
    [run] = results(project)["systems"]["more"]["runs"]
    assert len(run["noisy_bleu"]) == 4 and run["noisy_bleu"][0] == pytest.approx(
        run["bleu"]["valid"], abs=1
    )
    config = yaml.safe_load((project / "out/runs" / run["folder"] / "train.yaml").read_text())
    corpus = config["data"]
    assert project.lines(corpus["synthetic"]["path_tgt"]) == project.lines("mono")
    assert not any("the" in line.split() for line in project.lines(corpus["synthetic"]["path_src"]))

    project.write("out/experiment.json", '{"format": 2, "defaults": {}}')
    project.run("onmt_admix", *command, "--monolingual", "mono", "--cores", 1).ok()
    [old] = results(project)["systems"]["more"]["runs"]
    same = yaml.safe_load((project / "out/runs" / old["folder"] / "train.yaml").read_text())
    assert same["data"] == corpus and same["train_steps"] < config["train_steps"]


def test_a_combined_system_shares_its_neural_run_and_beats_it(project, experiment):
    project.run("onmt_admix", *experiment({"neural": {}, "both": {"combine": True}})).ok()
    scores = results(project)["valid_bleu"]
    assert scores["both"][0] > scores["neural"][0] + 10
    assert len(list(project.folder.glob("out/runs/*/trained"))) == 1


def test_killing_the_experiment_ends_its_trainers(project, experiment):
    with subprocess.Popen(
        [BIN / "onmt_admix", *experiment({"a": {"train_steps": 10**6}})]
    ) as process:
        wait_for(lambda: any(project.folder.glob("out/runs/*/*.jsonl")))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert children
    wait_for(lambda: not any(map(alive, children)))


def test_names_are_text_and_a_preset_undoes_the_recipe(project, experiment):
    grid = (
        "corpus: corpus\nsystems:\n  1.1: {}\n  1.10: {preset: paper}\n  no: {preset: baseline}\n"
    )
    project.write("grid.yaml", grid)
    recipe, paper, baseline = read_grid(project / "grid.yaml", None, None, False).systems
    assert [recipe.name, paper.name, baseline.name] == ["1.1", "1.10", "no"]
    assert "admix_splice" in recipe.config["transforms"]
    assert paper.config["transforms"][2:] == ADMIX and paper.config["admix_lambda"] == 10
    assert baseline.config["transforms"][2:] == ["no_augment"]
    assert not METHOD_OPTIONS & baseline.config.keys()
    project.write("grid.yaml", grid.replace("{}", "{label_smoothing:0.2}"))
    project.run("onmt_admix", "experiment", "grid.yaml").refused("line 3", "space")


def test_only_a_path_counts_by_its_content(project):
    def names():
        return [fingerprint({key: "vocab"}, {}) for key in ("src_vocab", "src_prefix")]

    before = names()
    project.write("vocab", "changed")
    assert [a == b for a, b in zip(before, names(), strict=True)] == [False, True]


def test_reversing_exchanges_the_sides():
    config = {"src_vocab": "a", "tgt_vocab": "b", "data": {"c": {"path_src": "x", "path_tgt": "y"}}}
    flipped = {
        "src_vocab": "b",
        "tgt_vocab": "a",
        "data": {"c": {"path_src": "y", "path_tgt": "x"}},
    }
    assert reversed_direction(config) == flipped


@pytest.mark.parametrize(
    ("systems", "others", "words"),
    [
        ({"a": {}, "b": {"dropuot": [0]}}, {}, ["system b", "mean dropout?"]),
        ({"a": {"method": ["r_drop"]}}, {}, ["mean rdrop?"]),
        ({"a": {"seed": 3}}, {}, ["seeds"]),
        ({"../a": {}}, {}, ["a name may hold"]),
        ({"a": {"preset": "recipy"}}, {}, ["mean recipe?"]),
        ({"a": {}}, {"splits": ["test"]}, ["no test set"]),
        ({"a": {}}, {"seeds": 3}, ["seeds must be a list"]),
        ({"a": {}}, {"translate": {"beamsize": 2}}, ["translate", "beam_size"]),
    ],
    ids=str,
)
def test_mistakes_stop_a_grid_before_any_run(project, experiment, systems, others, words):
    project.run("onmt_admix", *experiment(systems, **others)).refused(*words)
    assert not (project / "out").exists()


def test_the_shipped_grids_fit_any_prepared_corpus(project, experiment, monkeypatch):
    paths = sorted((ROOT / "yaml_configs/experiments").rglob("*.yaml"))
    assert {"table1", "table2", "table3", "table4", "figure2"} <= {path.stem for path in paths}
    for path in paths:
        with monkeypatch.context() as patch:
            patch.chdir(ROOT)
            grid = read_grid(path, project / "corpus", project / "train.tgt", False)
        Runner(grid, project / "out", Machine(1, [], 1), print).check_options()
        kinds = {(str(s.config), s.backtranslate, s.phrase_based, s.combined) for s in grid.systems}
        assert len(kinds) == len(grid.systems) > 1
