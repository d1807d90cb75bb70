from itertools import product

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from onmt_admix.smt.kneser_ney import discounts, estimate
from onmt_admix.smt.language_model import score_word
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.text_formats import arpa_lines, read_arpa
from onmt_admix.util.files import write_lines


def load(folder, sentences, order):
    """Through its ARPA file."""
    write_lines(folder / "lm.arpa", arpa_lines(estimate(Text(sentences), order)))
    return read_arpa(folder / "lm.arpa")


def probability(lm, context, word):
    state = 0
    for item in (*context, word):
        score, state = score_word(lm.nodes, state, lm.index.get(item, -1))
    return 10**score


# Enough text, with enough rare words, for the discounts to be estimated.
ZIPF = np.random.default_rng(1).zipf(1.6, (150, 6)).astype(str).tolist()


@given(st.lists(st.lists(st.sampled_from("1234"), max_size=7), min_size=1), st.integers(2, 6))
@example(ZIPF, 4)
def test_probabilities_sum_to_one_after_seen_and_unseen_contexts(tmp_path_factory, text, order):
    lm = load(tmp_path_factory.mktemp("lm"), text, order)
    words = {"</s>", "<unk>"}.union(*text)
    seen = [("<s>", *sentence[:n]) for sentence in text[:4] for n in range(len(sentence) + 1)]
    for context in [(), *seen, *product(["1", "2", "new"], repeat=2)]:
        assert sum(probability(lm, context, w) for w in words) == pytest.approx(1, abs=1e-5)


def test_a_bigram_model_worked_by_hand(tmp_path):
    lm = load(tmp_path, [["a", "b"], ["a", "b"], ["b"]], 2)
    # Here a count of 1, 2 or 3 loses half. a follows one word, b two and </s> one, so half of the
    # unigrams' mass is spread over a, b, </s> and <unk>.
    a, b, unknown = 0.5 / 4 + 0.5 / 4, 1 / 4 + 0.5 / 4, 0.5 / 4
    for context, word, expected in [
        ((), "b", b),
        (["<s>"], "a", 1 / 3 + 0.5 * a),
        (["<s>"], "b", 0.5 / 3 + 0.5 * b),
        (["a"], "b", 1 / 2 + 0.5 * b),
        (["b"], "a", 0.5 * a),
        (["b"], "new", 0.5 * unknown),
    ]:
        assert probability(lm, context, word) == pytest.approx(expected, 1e-5)


def test_the_three_discounts_worked_by_hand():
    counts = np.repeat([0, 1, 2, 3, 4, 9], [1, 12, 4, 2, 1, 3])
    y = 12 / (12 + 2 * 4)
    assert discounts(counts) == pytest.approx([0, 1 - 2 * y * 4 / 12, 2 - 3 * y / 2, 3 - 4 * y / 2])
