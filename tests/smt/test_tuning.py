import numpy as np
import pytest
import sacrebleu
import synthetic

from onmt_admix.smt import quality
from onmt_admix.smt.expected_quality import best_weights

TALLY = quality.Tally(sacrebleu.BLEU())


def test_the_counts_give_sacrebleus_scores():
    references = [f"{target.title()}, (é) 3.5." for _, target in synthetic.pairs(300, seed=1)]
    texts = [f"{target.title()}, é 3.5." for _, target in synthetic.pairs(300, seed=2)]
    texts[::2] = references[::2]
    counts = TALLY.total(texts, references)
    assert quality.bleu(counts) == pytest.approx(
        sacrebleu.corpus_bleu(texts, [references]).score, abs=0.05
    )
    assert quality.chrf(counts) == pytest.approx(sacrebleu.corpus_chrf(texts, [references]).score)


def test_several_references_count_by_their_shares():
    [counts] = TALLY(["aab"], ["aa", "b"], np.array([0.75, 0.25]))
    assert counts[:, 0].tolist() == [1.5 + 0.25, 3, 1.75]


def test_padding_raises_chrf_but_not_the_quality():
    reference, short = ["abcdefgh ijklmnop qrstuvwx"] * 50, "abcdefgh ijklmzzz zzzzzzzz"
    plain, padded = (
        TALLY.total([text] * 50, reference) for text in (short, f"{short} qrstuvwxzzzz")
    )
    assert quality.chrf(padded) > quality.chrf(plain)
    assert quality.quality(padded) < quality.quality(plain)


def test_tuning_finds_the_weights_that_made_the_matches_and_keeps_within_its_reach():
    rng, true = np.random.default_rng(1), np.array([1, -2, 0.01, 0])
    features = [rng.normal(size=(20, 4)) * [1, 1, 100, 0] for _ in range(200)]
    counts = [np.full((20, 3, 10), 20.0) for _ in features]
    for rows, table in zip(features, counts, strict=True):
        table[:, 0] = np.clip(10 + rows @ true, 0, 20)[:, None]
    start = np.array([1, 1, 0, 1.0])
    found = best_weights(features, counts, start, reach=4, sharpness=2)
    assert found[:3] / abs(found[0]) == pytest.approx(true[:3], rel=0.3)
    near = best_weights(features, counts, start, reach=0.1, sharpness=2)
    assert near[0] > near[1] > 0.7 * near[0]
