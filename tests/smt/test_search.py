import math
import random

import kenlm
import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from onmt_admix.smt.expected_bleu import best_weights, log_bleu_gradient
from onmt_admix.smt.features import FIRST_WEIGHTS, Features
from onmt_admix.smt.kneser_ney import arpa_lines
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.options import Options
from onmt_admix.smt.paths import best_translations
from onmt_admix.smt.phrase_table import Entry, PhraseTable, write_table
from onmt_admix.smt.search import Search
from onmt_admix.util.files import write_lines


def searcher(folder, entries, text, weights):
    write_table(folder / "table", entries)
    write_lines(folder / "lm.arpa", arpa_lines(Text(text), 3))
    lm = kenlm.Model(str(folder / "lm.arpa"))
    options = Options(PhraseTable(folder / "table"), lm, weights, 3)

    def search(sentence, beam, limit):
        return Search(options.chart(sentence), lm, weights, beam, limit).run()

    return search, lm


def exhaustive(sentence, entries, lm, weights, limit):
    """The best score of each translation, from every order of every choice of phrases."""
    best = {}

    def choices(words):
        found = [
            (e.target.split(), [*map(math.log, e.scores), 1 / e.counts[2]], 0)
            for e in entries
            if e.source.split() == words
        ]
        return found or [(words, [0] * 5, 1)] * (len(words) == 1)

    def extend(left, last, output, score):
        if not left:
            score += weights.language_model * lm.score(" ".join(output))
            best[tuple(output)] = max(score, best.get(tuple(output), -math.inf))
        for start in left:
            for end in range(start + 1, len(sentence) + 1):
                span, jump = set(range(start, end)), abs(start - last)
                if (
                    span <= left
                    and jump <= limit
                    and (start == min(left) or end - min(left) <= limit)
                ):
                    for words, scores, copied in choices(sentence[start:end]):
                        gain = np.dot(weights, [*scores, 1, len(words), copied, 0, jump])
                        extend(left - span, end, output + words, score + gain)

    extend(set(range(len(sentence))), 0, [], 0.0)
    return best


@pytest.mark.parametrize("limit", [0, 2, 3, 99])
@pytest.mark.parametrize("seed", range(6))
def test_without_pruning_the_search_is_exhaustive(tmp_path, seed, limit):
    rng = random.Random(seed)
    entries = [
        Entry(
            source, " ".join(target), tuple(rng.randint(1, 99) / 100 for _ in range(4)), (9, 9, n)
        )
        for source in ["a", "b", "c", "a b", "b a", "c ?", "c c", "a b c"]
        for n, target in enumerate(rng.sample(["x", "y", "z", "xy", "zx", "yyz"], 2), 1)
    ]
    weights = Features(*(w * rng.uniform(-0.2, 1.2) for w in FIRST_WEIGHTS))
    text = [rng.choices("xyz", k=rng.randint(1, 6)) for _ in range(15)]
    search, lm = searcher(tmp_path, entries, text, weights)
    sentence = rng.choices("aabbcc?", k=5 - seed % 3)

    expected = exhaustive(sentence, entries, lm, weights, limit)
    goal = search(sentence, 10**6, limit)
    found = {words: np.dot(weights, f) for words, f in best_translations(goal, 10**6).items()}
    assert found == pytest.approx(expected, abs=1e-4)
    assert list(found.values()) == pytest.approx(sorted(expected.values(), reverse=True), abs=1e-4)
    [best] = best_translations(goal, 1)
    assert expected[best] == pytest.approx(max(expected.values()), abs=1e-4)
    # The narrowest beam still ends in a legal translation.
    assert best_translations(search(sentence, 1, limit), 1).keys() <= expected.keys()


def test_future_costs_keep_a_narrow_beam_from_taking_the_easy_word_first(tmp_path):
    entries = [Entry("easy", "x", (1,) * 4, (1,) * 3), Entry("hard", "y", (1e-9,) * 4, (1,) * 3)]
    search, _ = searcher(tmp_path, entries, [["x", "y"], ["y", "x"]], FIRST_WEIGHTS)
    assert list(best_translations(search(["hard", "easy"], 1, 6), 1)) == [("y", "x")]


def test_recombination_lets_a_narrow_beam_hold_many_translations(tmp_path):
    entries = [Entry("a", word, (0.5,) * 4, (2, 2, 1)) for word in ("new", "newer")]
    search, _ = searcher(tmp_path, entries, [["x"]], FIRST_WEIGHTS)
    assert len(best_translations(search(["a"] * 6, 1, 0), 100)) == 2**6


@pytest.mark.parametrize("length", [900, 1100])
def test_the_gradient_is_that_of_sacrebleus_score(length):
    def log_bleu(x):
        return math.log(BLEU.compute_bleu(x[2:6], x[6:], x[0], x[1]).score)

    totals = np.array([length, 1000, 600, 400, 300, 200, 900, 800, 700, 600])
    slopes = [
        (log_bleu(totals + step) - log_bleu(totals - step)) / 2 for step in np.eye(10, dtype=int)
    ]
    assert log_bleu_gradient(totals) == pytest.approx(slopes, rel=0.01)


def test_tuning_finds_the_weights_that_made_the_matches():
    rng, true = np.random.default_rng(1), np.array([1, -2, 0.01, 0])
    lists = []
    for _ in range(200):
        features = rng.normal(size=(20, 4)) * [1, 1, 100, 0]
        matched = np.clip(10 + 2 * features @ true, 0, 20)[:, None].repeat(4, 1)
        lists.append(np.hstack([features, np.full((20, 2), 20), matched, np.full((20, 4), 20)]))
    found = best_weights(lists, np.array([-1.0, 1, 1, 1]))
    assert found[:3] / abs(found[0]) == pytest.approx(true[:3], rel=0.2)
