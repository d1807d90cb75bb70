import gzip
import shutil
import signal
import subprocess
import sys

import pytest
from projects import BIN, started, wait_for

import onmt_admix
from onmt_admix.translate.neural import NeuralTranslator
from onmt_admix.translate.translator import Search

CAT = "Taco ga dribo seeso."


@pytest.fixture
def model(models, project):
    return shutil.copytree(models / "neural", project / "model")


def test_a_model_folder_translates_as_its_checkpoint_does_and_has_a_card(models, project, model):
    files = ["--src", models / "corpus/valid.xx", "--output"]
    project.run("onmt_admix", "translate", "model", *files, "folder").ok()
    project.run("onmt_admix", "translate", models / "corpus/run/model_best.pt", *files, "bare").ok()
    project.run(
        "onmt_translate", "-config", models / "corpus/translate.yaml", "-output", "host"
    ).ok()
    assert project.lines("folder") == project.lines("bare")
    pairs = list(zip(project.lines("folder"), project.lines("host"), strict=True))
    assert sum(a == b for a, b in pairs if not any(map(str.isdigit, a + b))) > len(pairs) / 2
    card = (model / "README.md").read_text()
    assert "xx to en" in card and "| training pairs | 570 |" in card and "validation" in card


def test_the_search_keeps_to_the_shortlist_and_scoring_does_not(model):
    path = model / "neural/vmap.txt"
    usual, *copied = path.read_text().splitlines()
    assert "cat" in usual.split() and "seeso\tseeso" in copied
    path.write_text(" ".join(piece for piece in usual.split(" ") if piece != "cat"))
    translator = NeuralTranslator(model / "neural", Search())
    before = translator.score([CAT], ["The cat."])
    assert "cat" not in translator.split(translator.translate([CAT])[0][0])
    assert translator.score([CAT], ["The cat."]) == before


@pytest.mark.parametrize("name", ["neural", "phrases"])
def test_neither_the_command_nor_load_imports_torch(models, name):
    program = (
        "import sys, onmt_admix, onmt_admix.cli; onmt_admix.load(sys.argv[1]).translate(['Taco.']);"
        "onmt_admix.cli.main(['translate', sys.argv[1]]);"
        "assert not {'torch', 'onmt'} & {*sys.modules}"
    )
    command = [sys.executable, "-c", program, models / name]
    assert "cat" in subprocess.check_output(command, input=CAT, text=True)


def test_a_pipe_gets_each_answer_before_the_next_line(model):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "onmt_admix", "translate", model], **streams) as process:
        for line, word in ((CAT, "cat"), ("Godo ga elppao sekilo.", "apple")):
            print(line, file=process.stdin, flush=True)
            assert word in process.stdout.readline()
    assert process.returncode == 0


def test_files_as_people_save_them(project, model):
    text, [cat] = f" {CAT}\n\n{CAT}", onmt_admix.load(model).translate([CAT])
    for content in (text.replace("\n", "\r\n").encode("utf-16"), text.replace("\n", "\r")):
        project.write("in", content)
        project.run("onmt_admix", "translate", "model", "--src", "in", "--output", "out.gz").ok()
        assert gzip.decompress((project / "out.gz").read_bytes()).decode() == f" {cat}\n\n{cat}\n"
    project.write("in.csv", f"English,xx\n,{CAT}\n")
    assert (
        started(project, "onmt_admix", "translate", "model", "--src", "in.csv").stdout == f"{cat}\n"
    )


def test_a_failed_or_stopped_run_leaves_the_output_as_it_was(project, model):
    project.write("out", "old\n")
    project.write("in", b"Taco.\n\xff\n")
    command = ["onmt_admix", "translate", "model", "--output", "out"]
    project.run(*command, "--src", "in").refused("in, line 2")
    project.run(*command, "--src", "out").refused("overwrite out")
    with subprocess.Popen([BIN / command[0], *command[1:]], stdin=subprocess.PIPE) as process:
        wait_for(lambda: any(project.folder.glob(".out.*")))
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert project.lines("out") == ["old"] and not any(project.folder.glob(".out.*"))
    project.write("model/neural/model.bin", b"cut")
    project.run(*command, "--src", "valid.src").refused("model.bin", "cut short")


def test_a_catalogue_gets_its_empty_entries_filled_and_nothing_else_changes(project, model):
    [one, many] = onmt_admix.load(model).translate(["Taco ga %s seeso.", CAT])
    catalogue = (
        'msgid ""\nmsgstr "Language: en_GB\\n"\n\n\n#: a.c:1\n#, {flag}c-format\n'
        'msgid ""\n"Taco ga "\n"%s seeso."\nmsgstr "{one}"\n\n'
        'msgid "Godo."\nmsgstr   "Kept, as it is."\n\n#~ msgid "Old."\n#~ msgstr ""\n\n'
        '# A note\n{line}msgctxt "x"\nmsgid "Taco ga %s seeso."\nmsgid_plural "{cat}\\n"\n'
        'msgstr[0] "{one}"\nmsgstr[1] "{many}"\n'
    ).replace("\n", "\r\n")
    project.write("in.po", catalogue.format(flag="", line="", one="", many="", cat=CAT))
    project.run("onmt_admix", "translate", "model", "--src", "in.po", "--output", "out.po").ok()
    filled = {
        "flag": "fuzzy, ",
        "line": "#, fuzzy\r\n",
        "one": one,
        "many": f"{many}\\n",
        "cat": CAT,
    }
    assert (project / "out.po").read_bytes().decode() == catalogue.format(**filled)
    project.write("in.po", catalogue.format(**filled).replace("en_GB", "fr"))
    project.run("onmt_admix", "translate", "model", "--src", "in.po").refused("for fr", "into en")


@pytest.mark.parametrize(
    "changes",
    [{"pos_ffn_activation_fn": "silu"}, {"max_relative_positions": -1, "position_encoding": False}],
    ids=str,
)
def test_what_ctranslate2_cannot_run_is_not_exported_and_runs_on_the_host(project, changes):
    project.train(**changes, train_steps=30)
    option = next(iter(changes))
    project.run("onmt_admix", "export", "model_step_30.pt", "--out", "model").refused(option)
    project.run(
        "onmt_release_model", "-m", "model_step_30.pt", "-o", "model", "--format", "ctranslate2"
    ).refused(option)
    assert not (project / "model").exists()
    project.run(
        "onmt_admix", "translate", "model_step_30.pt", "--src", "valid.src", "--output", "out"
    ).ok()
    assert len(project.lines("out")) == 20 and "the" in project.lines("out")[0]


@pytest.mark.parametrize(
    "changes",
    [
        {
            "norm_eps": 0.5,
            "pos_ffn_activation_fn": "gelu",
            "add_qkvbias": True,
            "add_ffnbias": True,
        },
        {"max_relative_positions": 3, "position_encoding": False},
        {"position_encoding_type": "SinusoidalConcat", "share_embeddings": False},
    ],
    ids=str,
)
def test_a_conversion_is_exact(project, changes):
    import ctranslate2

    project.train(**changes, train_steps=20)
    project.run("onmt_admix", "export", "model_step_20.pt", "--out", "model").ok()
    files = ["-model", "model_step_20.pt", "-src", "valid.src", "-tgt", "valid.tgt"]
    log = project.run("onmt_translate", *files, "-verbose", "-beam_size", 1).ok().output
    gold = [float(line.split()[-1]) for line in log.splitlines() if line.startswith("GOLD SCORE")]
    sides = ([line.split() for line in project.lines(f"valid.{x}")] for x in ("src", "tgt"))
    scored = ctranslate2.Translator("model/neural").score_batch(*sides)
    assert [sum(result.log_probs) for result in scored] == pytest.approx(gold, abs=2e-3)
