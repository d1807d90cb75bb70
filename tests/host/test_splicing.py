"""Splicing through the loader, on a language whose right alignment is known."""

from collections import Counter
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
import synthetic
from projects import ADMIX

from onmt_admix.host.config.earlier_model import vocabularies
from onmt_admix.host.training.loader import Loader, Position


def spliced_pairs(project, share=1.0, batches=30, **changes):
    setup = project.setup(**changes)
    vocabs = vocabularies(setup.opt, None)
    tokens = np.array(vocabs["tgt"].ids_to_tokens)

    def texts(side, margin):
        rows = (
            tokens[ids[margin : n - margin, 0]]
            for ids, n in zip(side.ids, side.length, strict=True)
        )
        joined = (" ".join(row).replace("￭ ", "").replace("@@ ", "") for row in rows)
        return [
            text.replace(" ", "").replace("▁", " ").strip() if "▁" in text else text
            for text in joined
        ]

    with closing(Loader(setup.opt, vocabs, setup.methods, 1).batches(Position())) as stream:
        plans = [batch.spliced(share).plan() for batch in islice(stream, batches)]
    assert all(len(plan.branches) == 2 for plan in plans)
    return [
        p
        for plan in plans
        for p in zip(texts(plan.pairs.src, 0), texts(plan.pairs.tgt, 1), strict=True)
    ]


def unmatched(source, target):
    """The words of either side that the other does not translate or copy."""
    copied = set(source.split()) & set(target.split())
    ours = Counter(word for word in source.split() if word not in {"ga", *copied})
    theirs = Counter(synthetic.foreign(w) for w in target.split() if w not in {"the", *copied})
    return ours - theirs + (theirs - ours)


@pytest.mark.parametrize("transform", ["onmt_tokenize", "sentencepiece", "bpe"])
def test_new_pairs_are_still_translations_and_some_copy_a_made_up_word(project, transform):
    project.use_subwords(transform)
    pairs = spliced_pairs(project, transforms=[transform, *ADMIX, "admix_splice"])
    assert sum(pair not in project.pairs for pair in pairs) > 0.8 * len(pairs)
    assert sum(not unmatched(*pair) for pair in pairs) > 0.85 * len(pairs)
    known = {word for pair in project.pairs for side in pair for word in side.split()}
    made_up = [(set(s.split()) - known, set(t.split()) - known) for s, t in pairs]
    assert all(a == b for a, b in made_up) and sum(bool(a) for a, _ in made_up) > 0.1 * len(pairs)


def test_only_corpora_that_ask_are_spliced_and_tags_stay(project):
    data = project.config["data"]
    data["main"].update(src_prefix="<a>", transforms=["prefix", *ADMIX, "admix_splice"])
    data["other"] = project.corpus("other", [("ga taco", "the cat")] * 9, transforms=ADMIX)
    pairs = spliced_pairs(project, transforms=None)
    assert {pair for pair in pairs if not pair[0].startswith("<a> ")} == {("ga taco", "the cat")}
    assert all(source.count("<a>") <= 1 for source, _ in pairs)
    unchanged = spliced_pairs(project, share=0, transforms=None)
    assert {(s[4:], t.strip()) for s, t in unchanged if s[0] == "<"} <= set(project.pairs)


def test_a_dictionarys_words_are_put_into_sentences(project):
    entries = [(synthetic.foreign(word), word) for word in ("zebra", "lion", "fox", "owl")]
    project.config["data"]["dictionary"] = project.corpus("words", entries)
    project.build_vocab().ok()
    pairs = spliced_pairs(project, batches=60, transforms=[*ADMIX, "admix_splice"])
    assert any("arbezo" in s and "zebra" in t and len(t.split()) > 3 for s, t in pairs)
