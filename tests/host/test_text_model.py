"""A model owns its text."""

import json
import shutil
import unicodedata

import pytest
import synthetic
from projects import ADMIX

from onmt_admix.data.codec import Codec
from onmt_admix.host.text.text_models import text_model_of


def translate(project, model, *options, source="valid.src"):
    project.run("onmt_translate", "-model", model, "-src", source, "-max_length", 20, *options).ok()
    return project.lines("pred.txt")


@pytest.mark.parametrize("method", [ADMIX, []], ids=["plugin", "stock trainer"])
def test_a_checkpoint_alone_translates_the_same_also_averaged_and_released(project, method):
    project.use_subwords("onmt_tokenize")
    project.train(transforms=["onmt_tokenize", *method], train_steps=40)
    expected = translate(project, "model_step_40.pt", "-config", "config.yaml")
    project.run("onmt_average_models", "-m", "model_step_40.pt", "-o", "mean.pt").ok()
    project.run("onmt_release_model", "-m", "model_step_40.pt", "-o", "released.pt").ok()
    project.write("subwords", "\n".join(project.lines("subwords")[:20]))
    for model in ("model_step_40.pt", "mean.pt", "released.pt"):
        assert translate(project, model) == expected
    lasting = {"version", "text", "facts", "shortlist"}
    assert project.checkpoint("released.pt")["onmt_admix"].keys() <= lasting
    named = ["-config", "config.yaml", "-model", "mean.pt", "-src", "valid.src"]
    project.run("onmt_translate", *named).refused("subwords", "another model")
    (project / "subwords").unlink()
    assert translate(project, "mean.pt", "-config", "config.yaml") == expected


@pytest.mark.parametrize("transform", ["onmt_tokenize", "sentencepiece", "bpe"])
def test_only_single_letters_are_unknown_and_the_codec_splits_as_the_host(project, transform):
    project.use_subwords(transform)
    project.train()
    lines = ["tacdrib ga wodnier", "g a e"]
    project.write("input", "\n".join(lines))
    log = project.run(
        "onmt_translate", "-model", "model_step_4.pt", "-src", "input", "-verbose"
    ).ok()
    checkpoint = project.checkpoint("model_step_4.pt")
    codec = Codec(text_model_of(checkpoint, ""), checkpoint["vocab"])
    for number, line in enumerate(lines, 1):
        unknown = set(codec.encode(line)) - set(checkpoint["vocab"]["src"])
        assert all(len(piece.strip("￭@▁")) == 1 for piece in unknown)
        seen = ["<unk>" if piece in unknown else piece for piece in codec.encode(line)]
        assert f"SENT {number}: {seen}" in log.output
    assert codec.decode(codec.encode("the cat", "tgt")) == "the cat"


def test_composed_and_decomposed_accents_train_and_translate_alike(project):
    project.config["valid_steps"] = 20
    for form in ("NFC", "NFD"):
        for name, count in (("train", 120), ("valid", 20)):
            pairs = [
                (src.replace("o", "ö"), tgt.replace("e", "é"))
                for src, tgt in synthetic.pairs(count, 1)
            ]
            project.corpus(name, [[unicodedata.normalize(form, x) for x in pair] for pair in pairs])
        project.build_vocab().ok()
        project.train(save_model=form, train_steps=20)
        shutil.copy(project / "valid.src", project / f"{form}.src")
    assert project.weights("NFC_step_20.pt").equal(project.weights("NFD_step_20.pt"))
    scored = [
        translate(project, "NFC_step_20.pt", "-with_score", source=f"{x}.src")
        for x in ("NFC", "NFD")
    ]
    assert scored[0] == scored[1]


def test_the_checkpoints_tags_are_used_or_asked_for(project):
    tags = project.use_tags()
    project.train(train_steps=30)
    told = translate(project, "model_step_30.pt", "-with_score", *tags)
    assert translate(project, "model_step_30.pt", "-with_score") == told
    converted = project.run(
        "onmt_admix", "translate", "model_step_30.pt", "--src", "valid.src"
    ).ok()
    assert "the" in converted.output and "<to>" not in converted.output

    project.config["data"]["other"] = {**project.config["data"]["main"], "src_prefix": "<other>"}
    project.train(save_model="two")
    project.run("onmt_translate", "-model", "two_step_4.pt", "-src", "valid.src").refused(
        "<other>", "src_prefix"
    )


def test_subwords_and_a_vocabulary_that_do_not_fit_are_refused(project):
    project.write("other", "".join(f"word{n}\t1\n" for n in range(50)))
    project.run("onmt_admix", "doctor", project.save_config(src_vocab="other")[1]).refused(
        "other", "100%"
    )
    project.use_subwords("sentencepiece")
    project.try_train(transforms=["bpe", *ADMIX]).refused("subwords", "SentencePiece")
    project.use_subwords("bpe")
    project.write("subwords", "#version: 0.2\nx y\n")
    project.try_train().refused("subwords", "another model")


def test_the_server_refuses_another_models_merges(trained, project):
    from onmt.translate.translation_server import TranslationServer

    def start(merges):
        params = {"bpe_model_path": str(merges), "joiner_annotate": True}
        tokenizer = {"type": "pyonmttok", "mode": "space", "params": params}
        model = {"id": 0, "models": ["model_step_300.pt"], "load": True, "tokenizer": tokenizer}
        config = {
            "models_root": str(trained.folder),
            "models": [{**model, "opt": {"beam_size": 1}}],
        }
        project.write("server.json", json.dumps(config))
        (server := TranslationServer()).start("server.json")
        return server

    [text], *_ = start(trained / "subwords").run([{"id": 0, "src": project.pairs[0][0]}])
    assert text.startswith("the ")
    project.write("other", "\n".join(trained.lines("subwords")[:-3]))
    with pytest.raises(SystemExit, match="not the one that .* was trained with"):
        start(project / "other")


def test_a_copied_folder_uses_its_own_files_and_a_short_run_its_own_steps(project):
    own = ["own", "--langs", "xx", "en", "--train", "train.src", "train.tgt", "--steps", 500]
    project.run("onmt_admix", "prepare", *own, "--out", "first").ok()
    shutil.copytree(project / "first", project / "copy")
    project.write("first/train.en", "damaged\n")
    short = ["-config", "copy/train.yaml", "-admix_preset", "baseline", "-report_every", 1]
    project.run("onmt_train", *short, "-train_steps", 10).ok()
    assert not (project / "first/run").exists()
    rates = [record["learning_rate"] for record in project.metrics("copy/run/model")]
    assert rates.index(max(rates)) == 1 and not project.metrics("copy/run/model")[0]["divergence"]
    project.run("onmt_translate", "-config", "copy/translate.yaml").ok()
    assert len(project.lines("copy/run/valid.hyp.en")) == 6
