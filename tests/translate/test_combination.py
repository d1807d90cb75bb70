import json

import numpy as np
import pytest
import synthetic

from onmt_admix.data.scoring import Scoring
from onmt_admix.pipeline.combining import CHOICE, Parts, combine
from onmt_admix.translate.combination import Combination
from onmt_admix.translate.folder import Contents
from onmt_admix.translate.hybrids import hybrids
from onmt_admix.translate.pool import FEATURES, Pool
from onmt_admix.translate.translator import Search

PAIRS = [(f"{a.capitalize()}.", f"{b.capitalize()}.") for a, b in synthetic.pairs(30, seed=9)]


@pytest.mark.parametrize(
    ("text", "other", "made"),
    [
        ("a b c d", "a X c Y Z", ["a X c d", "a b c Y Z"]),
        ("a b c", "X a c", ["X a b c", "a c"]),
        ("Yes, it's so.", "No, it's not.", ["No, it's so.", "Yes, it's not."]),
        ("我喜欢Tom的猫。", "我爱Tom的狗。", ["我爱Tom的猫。", "我喜欢Tom的狗。"]),
        ("a b", "a b", []),
        ("a b", "", []),
    ],
)
def test_a_hybrid_takes_one_difference_from_the_other(text, other, made):
    assert hybrids(text, [other, other]) == made


def test_the_hybrid_that_both_systems_agree_with_comes_first():
    phrases = [f"{x} cat sees the {y}" for x, y in [("the", "fox"), ("the", "owl"), ("a", "elk")]]
    neural = [f"{x} sees the wolf" for x in ("some dog", "one rat", "no bat")]
    pool = Pool("", phrases, np.array([-1.0, -2.0, -3.0]), neural)
    pool.add(first := pool.first(), np.zeros((len(first), 6)))
    assert next(iter(pool.hybrids(0))) == "the cat sees the wolf"


@pytest.fixture(scope="module")
def combined(models, tmp_path_factory):
    out = tmp_path_factory.mktemp("combined") / "model"
    combine(Parts(models / "smt", models / "corpus/run/model_best.pt"), PAIRS, Scoring(False), out)
    return out


def test_a_combination_is_tuned_and_keeps_a_blank_line_blank(combined):
    sources, references = zip(*PAIRS, strict=True)
    combination = Combination(combined, Contents.read(combined).weights, Search())
    blank, *texts = (found[0] for found in combination.translate(["", *sources]))
    right = {
        kind: sum(map(str.__eq__, output, references))
        for kind, output in json.loads((combined / CHOICE).read_bytes()).items()
    }
    assert blank == "" and right["combination"] >= 25
    assert sum(map(str.__eq__, texts, references)) >= max(right.values()) - 1


def test_each_candidate_has_its_own_scores_and_a_hybrid_can_win(combined):
    combination = Combination(combined, {"characters": 1}, Search())
    sources = [source for source, _ in PAIRS]
    pools = combination.pools(sources)
    combination.extend(pools, [0] * len(pools))
    for pool in pools[::10]:
        alone = combination.neural.score([pool.source] * len(pool.texts), pool.texts)
        stored = pool.features[:, FEATURES.index("neural")]
        assert stored == pytest.approx(list(map(sum, alone)), abs=0.1)
    winners = zip(combination.translate(sources), pools, strict=True)
    assert any(best not in pool.phrases + pool.neural for [best], pool in winners)
