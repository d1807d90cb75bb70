import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from shared_data import DATA, ROOT, needs_data

from onmt_admix.data.prepared.manifest import Manifest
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
    with pytest.raises(SystemExit, match="--columns 2 1"):
        own(train=[("Good morning.", "早上好。")] * 30, langs=("zh", "en"))
    with pytest.raises(SystemExit, match="Exchange the two files"):
        own("--train", write("a.en", ["Yes"]), write("a.de", ["Ja"]))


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


def test_the_config_is_the_recipe_that_was_measured(own, pairs):
    own("--steps", 7600, train=pairs)
    config = yaml.safe_load((OUT / "train.yaml").read_text())
    grid = yaml.safe_load((ROOT / "yaml_configs/experiments/small/recipe.yaml").read_text())
    recipe = grid["systems"]["recipe"]
    assert config["transforms"][-3:] == recipe.pop("method")
    del recipe["seeds"]
    assert recipe.items() <= config.items()


def test_the_plan_follows_the_corpus_and_the_machine():
    small = sizing.choose_training(10_000, 150_000, gpu=False, cores=2, steps=None)
    assert (small.layers, small.steps, small.peak_rate, small.warmup_steps) == (2, 7000, 0.004, 300)
    assert sizing.choose_merges(10_000, gpu=False) == 4000
    sizes = [sizing.choose_training(160_000, 4_000_000, gpu, 2, None) for gpu in (False, True)]
    assert [size.width for size in sizes] == [128, 512]
    assert sizing.choose_training(4_500_000, 130_000_000, True, 2, None).steps <= sizing.GPU_STEPS


@needs_data
def test_tatoeba(prepare):
    corpus = DATA / "tatoeba" / "cmn.txt"
    prepare("own", "--langs", "zh", "en", "--train", corpus, "--columns", 2, 1, "--out", OUT)
    train = Manifest.read(OUT).splits["train"]
    assert train.pairs + sum(train.dropped.values()) == 29_155
    config = yaml.safe_load((OUT / "train.yaml").read_text())
    assert not config["share_vocab"] and not config["admix_bidirectional_steps"]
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
    assert sorted(counted.splitlines()) == sorted(ours.splitlines())
    host("onmt_train", "train.yaml")
    host("onmt_translate", "translate.yaml", "-src", new.name, "-min_length", "5")
    (translation,) = (out / "run" / "valid.hyp.en").read_text().splitlines()
    assert translation and "￭" not in translation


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
