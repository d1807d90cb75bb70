import csv
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from shared_data import DATA, needs_data

from onmt_admix.data.collection import Collections
from onmt_admix.data.prepared.manifest import Manifest
from onmt_admix.data.readers.pairs import Layout
from onmt_admix.methods.presets import PRESETS
from onmt_admix.pipeline import sizing
from onmt_admix.util.errors import UserError

OUT = Path("out")
COMMAND = Path(sys.executable).with_name("onmt_admix")


def read_split(name, out=OUT):
    sides = [(out / f"{name}.{lang}").read_text().splitlines() for lang in ("de", "en")]
    return list(zip(*sides, strict=True))


@pytest.fixture
def own(prepare, write):
    def run(*flags, out=OUT, langs=("de", "en"), **sets):
        for name, rows in sets.items():
            flags += (f"--{name}", write(f"{name}.tsv", map("\t".join, rows)))
        prepare("own", "--langs", *langs, "--out", out, *flags)
        return Manifest.read(out)

    return run


def test_a_validation_set_is_split_off_and_nothing_is_lost(own, pairs):
    manifest = own(train=pairs)
    train, valid = read_split("train"), read_split("valid")
    assert (len(train), len(valid)) == (190, 10)
    assert sorted(train + valid) == sorted(pairs)
    assert (manifest.tokenized, manifest.lowercase, manifest.scored_split) == (
        False,
        False,
        "valid",
    )


def test_the_result_does_not_depend_on_the_chunks(own, pairs, monkeypatch):
    own(train=pairs)
    monkeypatch.setattr("onmt_admix.data.prepared.builder.CHUNK_PAIRS", 7)
    own(train=pairs, out=Path("again"))
    for name in ("train.de", "valid.en", "bpe.shared", "vocab.shared"):
        assert Path("again", name).read_bytes() == (OUT / name).read_bytes()


def test_dropped_pairs_are_counted_by_reason(own, pairs):
    lopsided = ("Ja", "word " * 20 + "end")
    bad = [("", "x"), ("a" * 1001, "b" * 900), lopsided, (pairs[0][0], "another translation")]
    manifest = own(train=pairs + bad, valid=pairs[:3], test=[*pairs[3:5], ("Nein", lopsided[1])])
    assert read_split("train") == pairs[5:]
    assert manifest.splits["test"].pairs == 3
    assert manifest.splits["train"].dropped == {
        "with an empty side": 1,
        "longer than 1,000 characters": 1,
        "with one side over 9 times as long": 1,
        "in the validation or test set": 5,
        "with a validation or test source": 1,
    }


def test_what_is_left_out_is_listed_with_its_line_and_stays_text(own, pairs):
    shouted = (pairs[0][0].upper().replace(",", ""), "Another.")
    own(train=[*pairs[1:], ("=SUM(A1)", ""), shouted, ("Anders.", pairs[0][1])], valid=pairs[:1])
    with open(OUT / "left-out.tsv", newline="") as file:
        rows = [(r["line"], r["reason"], r["source"]) for r in csv.DictReader(file, delimiter="\t")]
    assert rows == [
        ("200", "with an empty side", "'=SUM(A1)"),
        ("201", "with a validation or test source", shouted[0]),
        ("202", "with a validation or test target", "Anders."),
    ]


def test_every_source_is_counted_apart_and_none_leaks(own, pairs, write, capsys):
    more = write("more.csv", ["en,de", *(f'"{en}","{de}"' for de, en in [*pairs[150:], pairs[0]])])
    words = write("words.tsv", ["Katze\tcat", "\t".join(pairs[1])])
    text = write("news.txt", ["A new line.", "", pairs[2][1].upper()])
    flags = ["--train", more, "--dictionary", words, "--monolingual", text]
    manifest = own(*flags, train=pairs[3:150], valid=pairs[:2], test=pairs[2:3])
    assert (read_split("train"), read_split("train2")) == (pairs[150:], pairs[3:150])
    assert read_split("dictionary") == [("Katze", "cat")]
    assert (OUT / "monolingual.en").read_text() == "A new line.\n"
    assert manifest.pairs == 197 and f"train: 50 pairs from {more}" in capsys.readouterr().out
    data = yaml.safe_load((OUT / "train.yaml").read_text())["data"]
    assert data["train2"]["weight"] / data["train"]["weight"] == pytest.approx(3**0.5, 0.1)


def test_a_folder_that_a_killed_run_left_is_taken_over(own, pairs, write):
    write("out/.partial/train.de", ["left over"])
    own(train=pairs)
    assert "left over" not in (OUT / "train.de").read_text() and not (OUT / ".partial").exists()


def test_the_vocabulary_holds_no_control_token(own, pairs):
    own(
        train=pairs + [("</s> <s> <blank> <unk> a￨b", "</s> <s> <blank> <unk>")] * 50,
        valid=pairs[:1],
    )
    vocabulary = {line.split("\t")[0] for line in (OUT / "vocab.shared").read_text().splitlines()}
    assert not vocabulary & {"</s>", "<s>", "<blank>", "<unk>"}
    assert "＜" in vocabulary
    assert "￨" not in (OUT / "train.de").read_text()


@pytest.mark.parametrize(
    "flags, count, message",
    [
        ((), 0, "train set has no pairs"),
        ((), 5, "too few"),
        (("--valid", "train.tsv"), 50, "every pair was dropped .50 in the validation"),
        (("--valid", "absent"), 50, "absent: No such file"),
        (("--valid", "a", "b", "c"), 50, "one file or two"),
        (("--steps", "0"), 50, "--steps 0"),
        (("--langs", "en", "EN"), 50, "two different codes"),
        (("--langs", "en", "../x"), 50, "two different codes"),
    ],
)
def test_a_mistake_leaves_nothing(own, pairs, flags, count, message):
    with pytest.raises(SystemExit, match=message):
        own(*flags, train=pairs[:count], out=Path("new/out"))
    assert not Path("new").exists()


def test_a_folder_in_use_is_left_alone(own, pairs, write):
    kept = write("out/model.pt", ["precious"])
    with pytest.raises(SystemExit, match="not an empty folder"):
        own(train=pairs)
    assert list(kept.parent.iterdir()) == [kept]


def test_exchanged_sides_are_noticed(own, write):
    with pytest.raises(SystemExit, match="--columns, as in 2 1"):
        own(train=[("Good morning.", "早上好。")] * 30, langs=("zh", "en"))
    with pytest.raises(SystemExit, match="Exchange the two files"):
        own("--train", write("a.en", ["Yes"]), write("a.de", ["Ja"]))
    with pytest.raises(SystemExit, match="Exchange the two files"):
        own("--train", write("English/a.txt", ["Yes"]), write("German/a.txt", ["Ja"]))
    english = "The children are playing in the garden while their parents are at work."
    german = "Die Kinder spielen im Garten, während ihre Eltern bei der Arbeit sind."
    with pytest.raises(SystemExit, match="en comes first"):
        own(train=[(english, german)] * 30)
    with pytest.raises(SystemExit, match="train.tsv.*other way round in .*valid.tsv"):
        own(train=[(german, english)] * 30, valid=[(english, german)] * 9, langs=("xx", "yy"))


def test_lines_that_slip_are_refused_near_where_they_start(own, write):
    rng = random.Random(1)
    lengths = [rng.randint(3, 30) for _ in range(1000)]
    sources, targets = (
        [" ".join([w] * (n + rng.randint(0, 3))) for n in lengths] for w in ("ab", "c")
    )
    slipped = targets[:600] + targets[603:] + targets[:3]
    with pytest.raises(SystemExit, match=r"near line (59|60)\d.* 3 line\(s\) earlier"):
        own("--train", write("a", sources), write("b", slipped))
    by_length = sorted(zip(sources, targets, strict=True), key=lambda pair: len(pair[0]))
    assert own(train=by_length, valid=[("x", "y")]).pairs == 1000


@needs_data
def test_no_real_corpus_raises_an_alarm():
    files = {"chren": ("chr", "en"), "multi30k/raw": ("en", "de")}
    files.update({f"americasnlp/{x}": ("es", x) for x in ("aym", "bzd", "cni", "shp")})
    files.update({f"lafand/{x}": ("en", x) for x in ("pcm", "zul")})
    for folder, (src, tgt) in files.items():
        collections = Collections(Layout((src, tgt)))
        for path in sorted((DATA / folder).glob(f"*.{src}.gz"), reverse=True):
            other = path.with_name(path.name.replace(f".{src}.", f".{tgt}."))
            assert sum(1 for _ in collections.read([path, other])) > 200


def test_a_side_with_nothing_to_merge(own, pairs):
    own(train=[(src, "你好。") for src, _ in pairs], langs=("de", "zh"), valid=[("Ja", "好")])
    assert (OUT / "vocab.zh").read_text().split()[::2] == ["你￭", "好", "￭。"]


def test_sigterm_leaves_nothing(tmp_path):
    os.mkfifo("pipe")
    arguments = ["prepare", "own", "--langs", "de", "en", "--train", "pipe", "--out", "out"]
    with subprocess.Popen([COMMAND, *arguments]) as process, open("pipe", "w"):
        time.sleep(0.1)
        assert OUT.exists()
        process.terminate()
        assert process.wait(30) == 143
    assert not OUT.exists()


def test_a_damaged_manifest_is_refused(write):
    with pytest.raises(UserError, match="another version"):
        Manifest.read(write("out/corpus.json", ['{"format": 99}']).parent)


def test_the_config_is_the_recipe(own, pairs):
    own(train=pairs)
    config = yaml.safe_load((OUT / "train.yaml").read_text())
    recipe = dict(PRESETS["recipe"])
    assert set(config["transforms"]) >= set(recipe.pop("transforms"))
    assert recipe.items() <= config.items()


def test_the_plan_follows_the_corpus_and_the_machine():
    def plan(pairs, tokens, gpu=False):
        return sizing.choose(pairs, tokens, gpu, cores=2, steps=None, parent=False)

    small, options = plan(10_000, 160_000)
    assert (small.layers, small.steps, options["optim"]) == (2, 10_000, "muon")
    assert plan(1000, 20_000)[1]["admix_teach_share"] > options["admix_teach_share"]
    assert plan(29_000, 450_000)[1]["transforms"][-1] == "admix_splice"
    assert sizing.choose_merges(10_000, gpu=False) == 4000
    assert [plan(160_000, 4_000_000, gpu)[0].width for gpu in (False, True)] == [128, 512]
    large, options = plan(4_500_000, 130_000_000, gpu=True)
    assert large.steps <= sizing.GPU_STEPS and len(options["transforms"]) == 3


def test_synthetic_pairs_lengthen_the_run_and_take_the_teachers_place():
    config = {**PRESETS["recipe"], "train_steps": 1000, "admix_teach_share": 0.75}
    small, large = (sizing.for_more_pairs(config, n, 4 * n, 50 * n) for n in (500, 10_000))
    assert small == {**config, "train_steps": 2000}
    assert large["transforms"] == config["transforms"][:-1] and "admix_teach_share" not in large


@needs_data
def test_tatoeba(prepare):
    corpus = DATA / "tatoeba" / "cmn.txt"
    prepare("own", "--langs", "zh", "en", "--train", corpus, "--columns", 2, 1, "--out", OUT)
    train = Manifest.read(OUT).splits["train"]
    assert train.pairs + sum(train.dropped.values()) == 29_155
    config = yaml.safe_load((OUT / "train.yaml").read_text())
    assert not config["share_vocab"] and config["transforms"][-1] == "admix_splice"
    assert "CC-BY" not in (OUT / "train.en").read_text()


def test_the_configs_train_and_translate_from_anywhere(own, pairs, write, tmp_path):
    out = tmp_path / "it's: a #földer"
    odd = ("<s> </s> <blank> ｟_mask_before_｠ ｟a b｠ a￨b 你好", "100% ▁ ￭")
    own("--steps", 2, train=[*pairs, odd], valid=pairs[:3], out=out)
    new = write("elsewhere/new.de", ["Grün, läuft der Bär?"])

    def host(name, config, *arguments):
        command = [COMMAND.with_name(name), "-config", out / config, *arguments]
        subprocess.run(command, cwd=new.parent, check=True, timeout=120)

    host("onmt_build_vocab", "train.yaml", "-src_vocab", "counted")
    counted, ours = (path.read_text() for path in (new.with_name("counted"), out / "vocab.shared"))
    spare = set(ours.splitlines()) - set(counted.splitlines())
    assert set(counted.splitlines()) <= set(ours.splitlines())
    assert all(re.fullmatch(r"\w￭?\t1", line) for line in spare)
    host("onmt_train", "train.yaml")
    host("onmt_translate", "translate.yaml", "-src", new.name, "-min_length", "5")
    (translation,) = (out / "run" / "valid.hyp.en").read_text().splitlines()
    assert translation and "￭" not in translation
    # The model is made to begin with <unk>, as one that copies an unknown character does.
    prefix = ["-tgt", write("elsewhere/prefix", ["ж"]).name, "-tgt_file_prefix"]
    host("onmt_translate", "translate.yaml", "-src", new.name, *prefix)
    assert "<unk>" not in (out / "run" / "valid.hyp.en").read_text()


def test_tokenised_text_and_given_merges_are_kept(own, pairs, write):
    codes = write("codes", ["\ufeff#version: 0.2\r", "d o\r", "do g</w>\r", ""])
    assert own("--tokenized", "--merges", codes, train=pairs).tokenized
    assert (OUT / "bpe.shared").read_text() == "#version: 0.2\nd o\ndo g</w>\n"
    words = {line.split()[0] for line in (OUT / "vocab.shared").read_text().splitlines()}
    assert {word for word in words if len(word.strip("￭")) > 1} == {"do￭", "dog"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [(["d o"], "line 1"), (["#version: 0.2", "d o 7"], "line 2"), (["#version: 0.2"], "no merges")],
)
def test_bad_merges_are_refused(own, pairs, write, lines, message):
    with pytest.raises(SystemExit, match=f"codes.*{message}"):
        own("--merges", write("codes", lines), train=pairs)
    assert not OUT.exists()
