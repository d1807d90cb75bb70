import gzip
import hashlib
import io
import shutil
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import sacrebleu
import yaml
from onmt.utils.optimizers import make_learning_rate_decay_fn
from shared_data import DATA, ROOT, needs_data

from onmt_admix.data.prepared.manifest import Manifest
from onmt_admix.data.published.recipes import RECIPES
from onmt_admix.host.config.parsing import parse_training

SHIPPED = {"deen": "iwslt14-deen", "ende": "wmt14-ende", "zhen": "ldc-zhen", "multi30k": "multi30k"}
SENTENCES = {"de": "Der Bär, Nummer {}.", "en": "The bear’s number {}.", "zh": "我们喜欢北京{}。"}


def made_up(name):
    """A raw file for any recipe: 50 lines, or 50 segments."""
    lang = [part[:2] for part in name.split(".") if part.rstrip("0123") in SENTENCES][-1]
    lines = [SENTENCES[lang].format(n) for n in range(50)]
    if name.endswith((".xml", ".sgm")):
        lines = [f'<seg id="1"> {line} </seg>' for line in lines]
    return "".join(f"{line}\n" for line in lines).encode()


def write_raw(name, folder=Path("raw")):
    folder.mkdir()
    for source in RECIPES[name].sources:
        for file in source.files:
            (folder / file).write_bytes(made_up(file))
    return folder


def lines(path):
    return Path(path).read_text().splitlines()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves made-up downloads for a recipe, which is given their checksums."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(name):
        sources = []
        for source in RECIPES[name].sources:
            if source.name.endswith(".tgz"):
                with tarfile.open(site / source.name, "w:gz") as tar:
                    for file in (*source.files, "stray.en"):
                        member = tarfile.TarInfo(f"../../{file}")
                        member.size = len(made_up(file))
                        tar.addfile(member, io.BytesIO(made_up(file)))
            else:
                (site / source.name).write_bytes(gzip.compress(made_up(source.files[0])))
            digest = hashlib.sha256((site / source.name).read_bytes()).hexdigest()
            sources.append(replace(source, checksum=source.checksum and digest))
        monkeypatch.setitem(RECIPES, name, replace(RECIPES[name], sources=sources))
        return f"http://127.0.0.1:{server.server_port}"

    yield publish
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    "name, train", [("iwslt14-deen", 48), ("wmt14-ende", 150), ("multi30k", 50)]
)
def test_a_download_is_prepared_and_cached(prepare, mirror, name, train, tmp_path, capsys):
    url = mirror(name)
    prepare(name, "--mirror", url)
    assert Manifest.read(Path("data", name)).splits["train"].pairs == train
    assert "will not compare with published" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"site", "cache", "data"}
    assert not list(tmp_path.rglob("stray.en"))
    shutil.rmtree("site")
    prepare(name, "--mirror", url, "--out", "again")
    assert lines("again/train.de") == lines(f"data/{name}/train.de")


@pytest.mark.parametrize(
    "name, file, content, message",
    [
        ("multi30k", "val.de.gz", b"changed", "cannot download.*val.de.gz.*does not match"),
        ("multi30k", "val.de.gz", None, "cannot download.*404"),
        ("iwslt14-deen", "de-en.tgz", b"<html>", "de-en.tgz: not a whole archive"),
    ],
)
def test_a_bad_download_leaves_nothing(prepare, mirror, name, file, content, message):
    url = mirror(name)
    Path("site", file).unlink()
    if content:
        Path("site", file).write_bytes(content)
    with pytest.raises(SystemExit, match=message):
        prepare(name, "--mirror", url)
    assert not Path("data").exists()


def test_missing_files_are_named(prepare):
    with pytest.raises(SystemExit, match="licensed.*--from"):
        prepare("ldc-zhen")
    (write_raw("ldc-zhen") / "nist05.en3").unlink()
    with pytest.raises(SystemExit, match="lacks nist05.en3"):
        prepare("ldc-zhen", "--from", "raw")


def test_iwslt_training_rules(prepare, write):
    write_raw("iwslt14-deen")
    common = [
        "<url>x</url>",
        "<talkid>1</talkid>",
        "<keywords>a</keywords>",
        "<title>Ein Titel</title>",
    ]
    common += ["", "a " * 176, *(f"Satz {n}" for n in range(2, 48))]
    write("raw/train.tags.de-en.de", [*common, "eins zwei"])
    write("raw/train.tags.de-en.en", [*common, "one two three four"])
    prepare("iwslt14-deen", "--from", "raw", "--out", "out")
    assert lines("out/valid.de") == ["satz 23", "satz 46"]
    assert lines("out/train.de")[:2] == ["ein titel", "satz 2"]
    assert lines("out/test.en")[0] == "the bear &apos;s number 0 ."
    assert Manifest.read(Path("out")).splits["train"].dropped == {
        "with an empty side": 1,
        "longer than 175 words": 1,
        "with one side over 1.5 times as long": 1,
    }


def test_ldc_is_segmented_and_has_four_references(prepare):
    prepare("ldc-zhen", "--from", write_raw("ldc-zhen"), "--out", "out")
    splits = Manifest.read(Path("out")).splits
    assert lines("out/train.zh")[0] == "我们 喜欢 北京 0 。"
    assert [len(lines(f"out/{name}")) for name in splits["nist08"].references] == [50] * 4
    assert splits["test"].pairs == 250


def test_reverse(prepare):
    prepare("multi30k", "--from", write_raw("multi30k"), "--reverse")
    config = yaml.safe_load(Path("data/multi30k-reverse/train.yaml").read_text())
    assert lines(config["data"]["train"]["path_src"])[0] == "der bär , nummer 0 ."
    assert "gpu_ranks" not in config
    assert config["batch_size"] * config["accum_count"][0] == 8192


@pytest.mark.parametrize("short, name", SHIPPED.items())
def test_shipped_configs_are_the_recipes(prepare, monkeypatch, tmp_path, short, name):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    prepare(name, "--from", write_raw(name))
    for written, shipped in (("train", "admix"), ("translate", "translate")):
        text = Path(f"data/{name}/{written}.yaml").read_text()
        text = text.replace(f"{tmp_path}/", "").replace(f"data/{name}/run/", f"runs/{name}/")
        expected = (ROOT / "yaml_configs" / f"{short}_{shipped}.yaml").read_text()
        assert yaml.safe_load(text) == yaml.safe_load(expected)


@pytest.mark.parametrize(
    ("name", "step", "peak"), [("deen", 4000, 5e-4), ("ende", 4000, 7e-4), ("multi30k", 2000, 5e-3)]
)
def test_learning_rates_peak_where_the_paper_says(name, step, peak):
    opt = parse_training(["-config", str(ROOT / f"yaml_configs/{name}_admix.yaml")])
    schedule = make_learning_rate_decay_fn(opt)
    rates = [opt.learning_rate * schedule(n) for n in range(1, opt.train_steps + 1)]
    assert (rates.index(max(rates)) + 1, max(rates)) == (step, pytest.approx(peak, rel=1e-4))


def test_a_download_that_breaks_off_is_tried_again(prepare, mirror, monkeypatch):
    url, serve, broken = mirror("iwslt14-deen"), SimpleHTTPRequestHandler.copyfile, []

    def break_off_once(handler, source, output):
        broken.append(output.write(source.read(10))) if not broken else serve(
            handler, source, output
        )

    monkeypatch.setattr(SimpleHTTPRequestHandler, "copyfile", break_off_once)
    prepare("iwslt14-deen", "--mirror", url)
    assert broken and len(lines("data/iwslt14-deen/train.de")) == 48
    assert all(s.url.startswith("https:") for r in RECIPES.values() for s in r.sources if s.url)


def test_wmt_checksums_are_sacrebleus():
    known = {
        (sacrebleu.DATASETS[name].data[0], f"md5:{sacrebleu.DATASETS[name].md5[0]}")
        for name in ("wmt17/dev", "wmt14/full")
    }
    assert {(s.url, s.checksum) for s in RECIPES["wmt14-ende"].sources if s.checksum} == known


@needs_data
def test_the_iwslt_test_set_is_the_standard_one(prepare):
    write_raw("iwslt14-deen")
    for path in (DATA / "iwslt14" / "raw").glob("*.xml"):
        shutil.copyfile(path, Path("raw", path.name))
    prepare("iwslt14-deen", "--from", "raw", "--out", "out")
    for name in ("test.de", "test.en"):
        assert lines(f"out/{name}") == lines(DATA / "iwslt14" / "tok" / name)


@needs_data
def test_multi30k_is_tokenised_as_its_authors_did(prepare):
    raw = DATA / "multi30k" / "raw"
    for source in RECIPES["multi30k"].sources:
        digest = hashlib.sha256((raw / source.name).read_bytes()).hexdigest()
        assert source.checksum == f"sha256:{digest}"
    prepare("multi30k", "--from", raw, "--out", "out")
    for ours, theirs in (("train", "train"), ("valid", "valid"), ("test", "test2016")):
        for lang in ("en", "de"):
            assert lines(f"out/{ours}.{lang}") == lines(DATA / f"multi30k/tok/{theirs}.{lang}")
