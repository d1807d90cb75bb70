import gzip
import json
import re
import shutil
import signal
import subprocess

import pytest
import synthetic
import yaml
from projects import BIN, Project, started

from onmt_admix.smt.model import Model

FILES = ["--train", "train.src", "train.tgt", "--valid", "valid.src", "valid.tgt"]
TRAIN = ["onmt_admix", "smt", "train", *FILES, "--out", "model", "--cores", "2"]
TRANSLATE = ["onmt_admix", "smt", "translate", "model", "--src", "in", "--output", "out"]
MARK_UP = {"bar": "|||", "open": "<s>", "close": "</s>", "odd": "<unk>", "less": "&lt;"}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("smt"))
    marked = [pair for word, mark in MARK_UP.items() for pair in ((word, mark), (mark, word))]
    project.corpus("more", [*marked * 3, ("", "blank"), ("long " * 300, "long " * 300)])
    project.write("mono", f"the zebra\n\n{project.lines('valid.tgt')[0]}\n")
    more = ["--train", "more.src", "more.tgt", "--monolingual", "mono", "--rounds", 2]
    project.log = started(project, *TRAIN, *more).ok().output
    return project


@pytest.fixture
def model(made, project):
    return shutil.copytree(made / "model", project / "model")


def translate(project, text, *options):
    project.write("in", text)
    started(project, *TRANSLATE, *options).ok()
    return project.lines("out")


def test_it_learns_the_synthetic_language_with_its_word_order(project, model):
    sources, targets = zip(*synthetic.pairs(100, seed=3), strict=True)

    def right(lines):
        return sum(line == target for line, target in zip(lines, targets, strict=True))

    lines = translate(project, "\n".join(sources), "--cores", 2)
    assert lines == translate(project, "\n".join(sources), "--cores", 1)
    assert right(lines) > 2 * right(translate(project, "\n".join(sources), "--distortion", 0)) + 10


def test_training_says_what_it_left_out_and_uses_the_monolingual_text(made):
    assert "train: 150 pairs; left out 1 with an empty side; left out 1 longer than" in made.log
    assert "monolingual: 1 lines; left out 1 in the validation or test set" in made.log
    assert "zebra" in Model.read(made / "model").tables.models[2].vocabulary
    assert made.lines("model/left-out.tsv")[1] == "train\tmore.src\t31\twith an empty side\t\tblank"


def test_the_stored_weights_score_what_the_best_round_reported(made, project, model):
    reported = list(map(float, re.findall(r"tuning: BLEU ([\d.]+)", made.log)))
    translate(project, (project / "valid.src").read_text())
    scored = project.run(
        "onmt_admix", "score", "out", "--ref", "valid.tgt", "--tokenized", "--json"
    )
    assert round(json.loads(scored.output)["bleu"], 2) == reported[-1] >= reported[0]
    assert len(reported) == 3


def test_one_line_for_each_line_and_unknown_words_and_mark_up_stay_text(project, model):
    long = " ".join(f"w{n}" for n in range(3000))
    expected = {
        **MARK_UP,
        **{mark: word for word, mark in MARK_UP.items()},
        "": "",
        " \t\r": "",
        "a|b\u2028<UNK2>\x85&amp;": "a|b <UNK2> &amp;",
        long: long,
    }
    lines = translate(project, "\ufeff" + "\n".join(expected), "--distortion", 0)
    assert lines == list(expected.values())
    [reordered] = translate(project, long[:2000], "--beam", 5)
    assert sorted(reordered.split()) == sorted(long[:2000].split())
    assert translate(project, "") == []


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({"train.tgt": "one\n"}, [], ["train.src has 120", "train.tgt has 1"]),
        ({"train.tgt": b"a\n\xe9\n"}, [], ["train.tgt, line 2", "UTF-8"]),
        ({"train.src": "a\n", "train.tgt": "\n"}, [], ["train set has no pairs"]),
        ({"valid.src": "", "valid.tgt": ""}, [], ["valid set has no pairs"]),
        ({"train.src": "\x01\n", "train.tgt": "\x01\n"}, ["--raw"], ["no training pair has words"]),
        ({"m.gz": gzip.compress(b"a\n")[:-5]}, ["--monolingual", "m.gz"], ["m.gz", "gzip"]),
        ({}, ["--monolingual", "absent"], ["absent"]),
        ({}, ["--train", "valid.src", "valid.src"], ["both the source and the target"]),
        ({}, ["--order", 7], ["--order 7", "2 to 6"]),
        ({}, ["--out", "."], ["not an empty folder"]),
        ({}, ["--out", "vocab"], ["not an empty folder"]),
    ],
)
def test_a_refused_training_leaves_all_as_it_was(project, files, options, words):
    for name, content in files.items():
        project.write(name, content)
    before = {path: path.read_bytes() for path in project.folder.iterdir()}
    project.run(*TRAIN, *options).refused(*words)
    assert {path: path.read_bytes() for path in project.folder.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("model/model.json", b'"format": 2', b'"format": 3', ["model.json", "another version"]),
        ("model/model.json", b'"beam": 100', b'"beam": 0', ["model.json", "damaged"]),
        ("model/model.json", b'"rarity"', b'"rare"', ["model.json", "damaged"]),
        ("model/tables.npz", b"zebra", b"horse", ["tables.npz has changed"]),
        ("in", b"last", b"\xff", ["in, line 101", "UTF-8"]),
    ],
)
def test_a_refused_translation_keeps_the_old_output(project, model, name, old, new, words):
    project.write("in", "taco\n" * 100 + "last\n")
    project.write("out", "old\n")
    project.write(name, (project / name).read_bytes().replace(old, new))
    started(project, *TRANSLATE).refused(*words)
    assert project.lines("out") == ["old"]


@pytest.mark.parametrize("output", ["in", "model/lm.arpa", "model"])
def test_the_output_never_replaces_an_input(project, model, output):
    project.write("in", "taco\n")
    project.run(*TRANSLATE, "--output", output).refused("--output")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_training_leaves_nothing_that_looks_like_a_model(project, stop):
    command = [BIN / TRAIN[0], *TRAIN[1:], "--rounds", "50"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert any("Validation after" in line for line in process.stdout)
        process.send_signal(stop)
        process.stdout.read()  # ends when the workers have ended too
    assert (project / "model").exists() == (stop == signal.SIGKILL)
    project.run(*TRANSLATE).refused("model has no model.json")


def test_a_seed_fixes_the_model_on_any_number_of_cores(made, project):
    for name, cores in (("a", 1), ("b", 2)):
        started(project, *TRAIN, "--out", name, "--cores", cores, "--rounds", 1).ok()
    for name in ("phrase-table", "lm.arpa"):
        assert project.lines(f"a/{name}") == project.lines(f"b/{name}")
    weights = [json.loads((project / f"{x}/model.json").read_text())["weights"] for x in "ab"]
    assert weights[0] == weights[1]


def test_raw_text_in_a_prepared_folder_needs_no_telling_and_keeps_its_capitals(project):
    pairs = [(f"{s.capitalize()}.", f"{t.capitalize()}.") for s, t in synthetic.pairs(300, seed=1)]
    project.corpus("train", pairs)
    project.write("words.tsv", "xx\ten\narbezo\tzebra\n")
    own = ["own", "--langs", "xx", "en", *FILES[:3], "--dictionary", "words.tsv", "--out", "corpus"]
    started(project, "onmt_admix", "prepare", *own).ok()
    started(project, *TRAIN[:3], "--corpus", "corpus", "--out", "model", "--rounds", 3).ok()
    assert "dero ||| the red |||" in (project / "model/phrase-table").read_text()
    assert "sees." not in (project / "model/lm.arpa").read_text()
    [line] = translate(project, "Taco ga arbezo seeso.")
    assert (
        line[0].isupper()
        and line.endswith(".")
        and {"cat", "zebra", "sees"} <= set(line[:-1].lower().split())
    )


def experiment(project, systems, *options, **others):
    project.write("grid.yaml", yaml.safe_dump({"systems": systems, **others}, sort_keys=False))
    return project.run("onmt_admix", "experiment", "grid.yaml", "--corpus", "corpus", *options)


def test_an_experiment_scores_raw_chinese_and_runs_only_once(project):
    words = f"the {synthetic.NOUNS} {synthetic.ADJECTIVES} {synthetic.VERBS}".split()
    han = {word: chr(0x4E00 + n) for n, word in enumerate(words)}
    for name, count, seed in (("train", 120, 1), ("valid", 10, 2), ("test", 20, 3)):
        targets = [target for _, target in synthetic.pairs(count, seed)]
        project.corpus(name, [(f"{t}.", "".join(map(han.get, t.split())) + "。") for t in targets])
    files = [*FILES, "--test", "test.src", "test.tgt"]
    started(
        project, "onmt_admix", "prepare", "own", "--langs", "en", "zh", *files, "--out", "corpus"
    ).ok()
    smt = {"phrases": {"method": ["smt"]}}
    experiment(project, smt, splits=["valid", "test"]).ok()
    out = project / "corpus/experiments"
    results = json.loads((out / "grid.json").read_text())
    [run] = results["systems"]["phrases"]["runs"]
    assert "tok:zh" in results["signature"] and run["bleu"]["test"] > 90
    [output] = out.glob("runs/*/test.*.hyp")
    assert " " not in output.read_text()

    log = (output.parent / "log").read_text()
    experiment(project, smt, splits=["test"], base={"train_steps": 7}).ok()
    assert list(out.glob("runs/*")) == [output.parent]
    assert (output.parent / "log").read_text() == log

    experiment(project, smt, robustness=True).refused("neural system listed first")
    experiment(project, {"a": {"method": ["smt"], "dropout": [0]}}).refused("system a", "alone")
