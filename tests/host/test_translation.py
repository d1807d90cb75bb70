import gzip
import resource
import subprocess

import pyonmttok
import pytest
import sacrebleu
from onmt import opts
from onmt.inference_engine import InferenceEnginePY
from onmt.modules import MultiHeadedAttention
from onmt.utils.parse import ArgumentParser
from projects import ADMIX, BIN, started


@pytest.fixture
def translate(trained, project):
    def call(text, *arguments, model=trained / "model_step_300.pt"):
        project.write("input", text)
        return project.run("onmt_translate", "-model", model, "-src", "input", *arguments)

    return call


def test_one_line_out_for_each_line_in_past_the_hosts_bucket(project, translate):
    sources = sorted({src for src, _ in project.pairs}, key=len)[:3]
    quick = ["-beam_size", 1, "-batch_size", 2000, "-max_length", 12]
    translate("\n".join(sources), *quick).ok()
    known = dict(zip(sources, project.lines("pred.txt"), strict=True))
    assert len(set(known.values())) == 3
    lines = [["", *sources, " "][i % 7 % 5] for i in range(29_000)]
    assert sum(line in known for line in lines) > 16_384
    translate(
        "\ufeff" + "\r\n".join(line.replace(" ", "\u2028") for line in lines) + "\n", *quick
    ).ok()
    assert project.lines("pred.txt") == [known.get(line, "") for line in lines]


def test_n_best_scores_and_empty_files(project, translate):
    translate(f"\n{project.pairs[0][0]}\n", "-n_best", 2, "-with_score").ok()
    rows = [line.split("\t") for line in project.lines("pred.txt")]
    assert [text.startswith("the") for text, _ in rows] == [False, False, True, True]
    assert 0 > float(rows[2][1]) >= float(rows[3][1])
    for text in ("", "\n\n"):
        translate(text).ok()
        assert (project / "pred.txt").read_text() == text


def test_a_full_beam_lets_the_length_penalty_choose(project, translate):
    text = "".join(f"{src}\n" for src, _ in project.pairs[:20])
    found = []
    for full in ("false", "auto"):
        translate(text, "-alpha", 8, "-with_score", "-admix_full_beam", full).ok()
        rows = [line.split("\t") for line in project.lines("pred.txt")]
        found.append([(float(score), len(words.split())) for words, score in rows])
    assert all(full[0] >= early[0] for early, full in zip(*found, strict=True))
    assert sum(n for _, n in found[1]) > sum(n for _, n in found[0])


def test_a_long_translation_of_a_short_line_is_whole_and_control_tokens_are_text(
    project, translate
):
    long = "a b c d e f g h </s> i j k l <blank> m n o p"
    project.config["data"] = {"main": project.corpus("train", [("x </s>", long)] * 4)}
    project.build_vocab().ok()
    project.train(train_steps=80, dropout=[0], transforms=["no_augment"], learning_rate=0.02)
    translate("x </s>\n", model="model_step_80.pt").ok()
    assert project.lines("pred.txt") == [long]
    project.write("input", "\nx ＜/s＞\n")
    project.run("onmt_translate", "-model", "model_step_80.pt", "-src", "input", stock=True).ok()
    assert project.lines("pred.txt") == ["a b c d e f g"]  # cut, and a line short
    output = translate("x </s>\n", "-max_length", 3, model="model_step_80.pt").ok().output
    assert project.lines("pred.txt") == ["a b c"] and "did not end" in output


def test_raw_text_is_split_as_in_training(trained, project, translate):
    text = (trained / "valid.src").read_text()
    assert "Applying onmt_tokenize" in translate(text).ok().output
    by_itself = project.lines("pred.txt")
    translate(text, "-config", trained / "config.yaml").ok()
    assert project.lines("pred.txt") == by_itself
    translate(text + "stray￭ mark@@\n", "-transforms", "filtertoolong").ok()
    assert project.lines("pred.txt")[:-1] == by_itself
    command = [
        BIN / "onmt_translate",
        "-model",
        trained / "model_step_300.pt",
        "-src",
        "/dev/stdin",
    ]
    subprocess.run([*command, "-output", "piped"], input=text.encode(), check=True)
    assert project.lines("piped") == by_itself


def test_text_that_is_split_already_is_left_alone(trained, project, translate):
    tokeniser = pyonmttok.Tokenizer(
        "space", bpe_model_path=str(trained / "subwords"), joiner_annotate=True
    )
    text = "".join(" ".join(tokeniser(line)) + "\n" for line in project.lines("valid.src"))
    assert "Applying" not in translate(text).ok().output
    assert "￭" in (project / "pred.txt").read_text()


def test_raw_text_is_refused_where_the_model_cannot_say_how_to_split_it(project, translate):
    project.config["data"] = {"main": project.corpus("train", [("ta@@ co go@@ do", "c@@ at")] * 4)}
    project.build_vocab().ok()
    project.train()
    translate("ta@@ co\n", model="model_step_4.pt").ok()
    translate("taco\n", model="model_step_4.pt").refused("subwords", "input", "taco")


def test_mistakes_leave_an_earlier_output_alone(project, translate):
    project.write("pred.txt", "earlier\n")
    translate(b"ga\n\xe9\n").refused("input, line 2", "UTF-8")
    translate("ga\n" + "ga " * 20_000).refused("input, line 2", "4096")
    translate("ga\n", "-output", "input").refused("overwrite input")
    translate("ga\n", model="gone.pt").refused("gone.pt")
    project.write("wrong.yaml", "beamsize: 4\n")
    translate("ga\n", "-config", "wrong.yaml").refused("mean beam_size?")
    assert project.lines("pred.txt") == ["earlier"] and project.lines("input") == ["ga"]


@pytest.mark.parametrize("method", [ADMIX, []], ids=["plugin", "stock trainer"])
def test_validation_bleu_is_the_score_of_onmt_translate(trained, project, translate, method):
    pairs = [
        (src.replace(" ", "\u2028", 1), tgt.replace(" ", "\x85", 1))
        for src, tgt in project.pairs[:30]
    ]
    pairs[3] = ("", "")
    project.config = {**trained.config, "src_vocab": str(trained / "vocab"), "admix_lambda": None}
    project.config["data"] = {**trained.config["data"], "valid": project.corpus("valid", pairs)}
    output = project.train(
        train_from=str(trained / "model_step_150.pt"),
        transforms=["onmt_tokenize", "filtertoolong", *method],
        reset_optim="all",
        src_seq_length=7,
        train_steps=1,
        valid_steps=1,
        valid_metrics=["BLEU"],
    ).output
    logged = float(output.split("validation BLEU: ")[1].split()[0])
    translate((project / "valid.src").read_bytes(), "-beam_size", 1, model="model_step_1.pt").ok()
    references = [" ".join(tgt.split()) for _, tgt in pairs]
    assert 20 < logged == sacrebleu.corpus_bleu(project.lines("pred.txt"), [references]).score


def test_the_fused_attention_kernel_gets_no_dropout_in_validation():
    attention = MultiHeadedAttention(2, 8, dropout=0.3)
    assert attention.eval().dropout_p == 0
    assert attention.train().dropout_p == 0.3


@pytest.mark.parametrize(
    "options",
    [
        ["-report_align"],
        ["-n_best", 6],
        ["-dump_beam", "x"],
        ["-beam_size", 0],
        ["-min_length", 9, "-max_length", 5],
        ["-data_type", "img"],
        ["-quant_layers", "w_1", "-quant_type", "bnb_8bit"],
    ],
    ids=str,
)
def test_options_that_cannot_work_are_refused_by_name(translate, options):
    translate("ga\n", *options).refused(options[0][1:])


def test_an_unknown_source_word_replaces_unk(project, translate):
    project.config["data"] = {"main": project.corpus("train", [("x", "y z"), ("ga ga", "the")] * 9)}
    project.write("vocab", "ga\t1\nthe\t1\ny\t1\n")
    project.train(train_steps=40, learning_rate=0.02, transforms=["no_augment"])
    translate("Zürich\n", "-replace_unk", model="model_step_40.pt").ok()
    assert project.lines("pred.txt") == ["y Zürich"]
    project.write("table", "Zürich|||Zurich\n")
    translate("Zürich\n", "-replace_unk", "-phrase_table", "table", model="model_step_40.pt").ok()
    assert project.lines("pred.txt") == ["y Zurich"]


def test_python_translates_as_the_command_does(trained, project, translate):
    lines = [project.pairs[0][0], "", "taco"]
    translate("\n".join(lines), "-min_length", 20, "-with_score").ok()
    opts.translate_opts(parser := ArgumentParser())
    model = str(trained / "model_step_300.pt")
    opt = parser.parse_args(["-model", model, "-src", "", "-output", "python", "-min_length", "20"])
    ArgumentParser._get_all_transform_translate(opt)
    _, texts = InferenceEnginePY(opt).infer_list(lines)
    assert texts == [line.split("\t")[:1] for line in project.lines("pred.txt")]


def test_a_late_refusal_or_a_full_disk_keeps_the_old_output(trained, project, translate):
    project.write("pred.txt", "earlier\n")
    translate("ga\n" + "tacd" * 3000).refused("input, line 2", "4096")
    command = ["-model", trained / "model_step_300.pt", "-src", "train.src", "-beam_size", 1]
    started(project, "onmt_translate", *command, preexec_fn=small_disk).refused(
        "pred.txt", "too large"
    )
    assert project.lines("pred.txt") == ["earlier"]
    started(project, "onmt_train", *project.save_config(), preexec_fn=small_disk).refused(
        "model_step_4.pt"
    )
    assert not list(project.folder.glob(".*partial"))


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


def test_an_output_named_gz_is_gzipped(project, translate):
    translate("taco\n\n", "-output", "out.gz").ok()
    assert gzip.decompress((project / "out.gz").read_bytes()).count(b"\n") == 2
