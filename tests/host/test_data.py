"""What reaches the model, from files as people have them."""

import re
from collections import Counter
from contextlib import closing
from itertools import takewhile

import numpy as np
import pytest
import torch
from projects import ADMIX

from onmt_admix.host.config.earlier_model import vocabularies
from onmt_admix.host.text.encoding import Encoder
from onmt_admix.host.training import buckets
from onmt_admix.host.training.loader import Loader, Position


def load(project, rounds=1, bidirectional=False, **changes):
    """Each batch's position and plan, and the vocabulary's tokens."""
    setup = project.setup(**changes)
    vocabs = vocabularies(setup.opt, None)
    with closing(Loader(setup.opt, vocabs, setup.methods, 1).batches(Position())) as stream:
        batches = takewhile(lambda batch: batch.position.round < rounds, stream)
        plans = [(batch.position, batch.plan(bidirectional)) for batch in batches]
    return plans, np.array(vocabs["tgt"].ids_to_tokens)


def texts(plan, tokens):
    src, tgt = plan.pairs.src, plan.pairs.tgt
    return [
        (
            " ".join(tokens[src.ids[i, : src.length[i], 0]]),
            " ".join(tokens[tgt.ids[i, 1 : tgt.length[i] - 1, 0]]),
        )
        for i in range(len(plan.pairs))
    ]


@pytest.mark.parametrize(("workers", "bucket"), [(0, 262144), (2, 262144), (2, 37)])
def test_each_pass_holds_every_pair_once_in_a_new_order(project, workers, bucket):
    # The same source twice: the stock host loses the second translation.
    pairs = project.pairs + [(project.pairs[0][0], "the cat")] * 2
    project.config["data"]["main"] = project.corpus("train", pairs)
    plans, tokens = load(project, 2, num_workers=workers, bucket_size=bucket)
    passes = [
        [p for at, plan in plans if at.round == r for p in texts(plan, tokens)] for r in (0, 1)
    ]
    assert Counter(passes[0]) == Counter(passes[1]) == Counter(pairs)
    assert passes[0] != passes[1]


@pytest.mark.parametrize("bucket", [262144, 37])
def test_a_remembered_corpus_gives_the_same_batches_without_encoding(project, monkeypatch, bucket):
    project.use_subwords("onmt_tokenize")
    project.config["data"]["main"] = project.corpus("train", [("", "cat"), *project.pairs])
    project.config["data"]["more"] = project.corpus("more", project.pairs[:7], weight=2)
    encoded, encode = [], Encoder._encode
    monkeypatch.setattr(Encoder, "_encode", lambda *a: encoded.append(len(a[1])) or encode(*a))
    runs = []
    for limit in (buckets.MOST_PAIRS, 0):
        monkeypatch.setattr(buckets, "MOST_PAIRS", limit)
        encoded.clear()
        plans, tokens = load(project, 6, bucket_size=bucket, src_seq_length=9)
        runs.append(([texts(plan, tokens) for _, plan in plans], sum(encoded)))
    assert runs[0][0] == runs[1][0]
    assert runs[0][1] < runs[1][1] / 3


def test_no_two_batches_draw_the_same_noise_across_workers(project):
    project.config["data"]["main"] = project.corpus("train", project.pairs[:1] * 5000)
    plans, _ = load(project, 2, num_workers=2, bucket_size=10_000)
    mixes = [plan.branches[1].src for _, plan in plans]
    assert len({mix.weights[0].tobytes() for mix in mixes}) == len(plans) > 100


def test_weighted_corpora_with_admix_on_only_one(project):
    project.config["data"]["main"].update(weight=3, transforms=ADMIX)
    project.config["data"]["extra"] = project.corpus("extra", [("ga", "the")] * 7, transforms=[])
    project.config["data"]["unused"] = project.corpus("unused", [("ga ga", "the")], weight=0)
    plans, tokens = load(project, transforms=None)
    seen = Counter(
        (pair == ("ga", "the"), len(plan.branches))
        for _, plan in plans
        for pair in texts(plan, tokens)
    )
    assert seen == {(False, 2): 120, (True, 1): 40}


@pytest.mark.parametrize("transform", ["onmt_tokenize", "sentencepiece", "bpe"])
def test_sampled_subwords_differ_by_pass_and_spell_the_same_text(project, transform):
    project.use_subwords(transform)
    project.config.update(src_subword_alpha=0.3, src_subword_nbest=-1)
    project.config["data"]["main"] = project.corpus("train", project.pairs[:1] * 200)
    project.build_vocab().ok()
    plans, tokens = load(project, 2)
    passes = [
        Counter(src for at, plan in plans if at.round == r for src, _ in texts(plan, tokens))
        for r in (0, 1)
    ]
    assert passes[0] != passes[1]
    spelt = {re.sub("[ ▁￭@]", "", src) for src in passes[0] if "<unk>" not in src}
    assert spelt == {project.pairs[0][0].replace(" ", "")}


def test_both_directions(project):
    plans, tokens = load(project, bidirectional=True)
    pairs = [pair for _, plan in plans for pair in texts(plan, tokens)]
    assert 40 < sum(src.startswith("the") for src, _ in pairs) < 80
    assert Counter(p[::-1] if p[0].startswith("the") else p for p in pairs) == Counter(
        project.pairs
    )


@pytest.mark.parametrize("order", [("prefix", "suffix", "bpe"), ("bpe", "prefix", "suffix")])
def test_tags_and_placeholders_get_no_noise_and_are_never_put_in(project, order):
    project.use_subwords("bpe")
    project.config["data"] = {
        "main": {**project.config["data"]["main"], "src_prefix": "<2en> x", "tgt_suffix": "<end>"}
    }
    project.config["transforms"] = [*order, *ADMIX]
    project.build_vocab().ok()
    project.write("vocab", (project / "vocab").read_text() + "｟name｠\t1\n")
    plans, tokens = load(project, admix_gamma=1)
    head, tail = (6, 5) if order[0] == "prefix" else (2, 1)
    for _, plan in plans:
        src, tgt = plan.pairs.src, plan.pairs.tgt
        assert "".join(tokens[src.ids[0, :head, 0]]).replace("@@", "") == "<2en>x"
        assert not src.noisable[:, :head].any() and src.noisable[:, head].all()
        assert not tgt.noisable[0, tgt.length[0] - tail - 1 :].any()
        assert tgt.noisable[0, tgt.length[0] - tail - 2]
    drawn = set(tokens[src.words])
    assert not drawn & {"<2en>", "<end>", "｟name｠", "<unk>", "<s>", "</s>", "<blank>", ""}
    assert not any(token.startswith("averyunlikely") for token in drawn)


def test_control_tokens_in_the_text_are_words(project):
    project.use_subwords("onmt_tokenize")
    odd = ("a </s> b<blank>c <s> ｟_mask_before_｠ x￨y", "the </s> <blank> cat")
    project.config["data"]["main"] = project.corpus("train", [odd] * 3)
    project.build_vocab().ok()
    [(_, plan)], tokens = load(project)
    for text in texts(plan, tokens)[0]:
        assert not {"</s>", "<s>", "<blank>", "<unk>"} & set(text.split())


@pytest.mark.parametrize("transforms", [ADMIX, None], ids=["plugin", "stock trainer"])
def test_a_messy_file_trains_like_its_clean_twin(project, transforms):
    project.config.update(transforms=transforms, valid_steps=4)
    project.build_vocab().ok()
    vocabulary = (project / "vocab").read_text()
    project.train(save_model="clean")
    for name in ("train.src", "train.tgt", "valid.src", "valid.tgt"):
        spaces = ["\t", "\xa0", "\u2028", "\x85", "  ", "\r"]
        lines = [line.replace(" ", spaces[i % 6]) for i, line in enumerate(project.lines(name))]
        project.write(name, "\ufeff" + "\r\n".join(lines) + "\n\n" * name.endswith("tgt"))
    project.build_vocab().ok()
    assert (project / "vocab").read_text() == vocabulary
    project.write("vocab", "\ufeff" + vocabulary.replace("\n", "\r\n").rstrip())
    project.train(save_model="messy")
    assert torch.equal(project.weights("clean_step_4.pt"), project.weights("messy_step_4.pt"))


@pytest.mark.parametrize("transforms", [ADMIX, None], ids=["plugin", "stock trainer"])
def test_blank_and_overlong_pairs_are_skipped_and_counted(project, transforms):
    bad = [("ga", ""), (" ", "the"), ("ga " * 20_000, "the")]
    project.config["data"]["main"] = project.corpus("train", bad + project.pairs)
    output = project.train(transforms=transforms).output
    assert "skipped 3 pairs: 1 longer than 1024 tokens, 2 with a blank side" in output
    project.try_train(transforms=transforms, skip_empty_level="error", save_model="b").refused(
        "train.src, line 2"
    )


@pytest.mark.parametrize("method", [ADMIX, []], ids=["plugin", "stock trainer"])
def test_a_corpus_that_is_filtered_away_is_an_error(project, method):
    del project.config["data"]["valid"]
    project.try_train(transforms=["filtertoolong", *method], src_seq_length=1).refused(
        "corpus main"
    )


def test_the_vocabulary_is_built_from_every_line_and_n_sample_does_not_stop_training(project):
    project.config["data"]["main"] = project.corpus(
        "train", project.pairs * 50 + [("last", "word")]
    )
    project.build_vocab().ok()
    assert "last\t1" in project.lines("vocab")
    project.train(n_sample=-1, num_threads=2)
    assert (project / "model_step_4.pt").exists()
