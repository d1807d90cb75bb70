import math
import random

import numpy as np
import pytest

from onmt_admix.smt.decoder import Decoder
from onmt_admix.smt.features import FIRST_WEIGHTS, Features
from onmt_admix.smt.kneser_ney import estimate
from onmt_admix.smt.language_model import LanguageModel
from onmt_admix.smt.model import Model, Tables
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.settings import Settings
from onmt_admix.smt.text_formats import read_moses
from onmt_admix.smt.words import Words
from onmt_admix.util.files import write_lines

# What the exhaustive search below counts, in its order.
COUNTED = (*Features._fields[:5], "phrases", "words", "copied", "distortion", "language_model")
PLAIN = Features(**{name: getattr(FIRST_WEIGHTS, name) for name in COUNTED}, copied_known=-1e4)


@pytest.fixture
def searcher(tmp_path):
    def make(entries, text, weights=PLAIN):
        """An entry is a source, a target, four scores and a count."""
        rows = (
            f"{s} ||| {t} ||| {' '.join(map(str, x))} |||  ||| 9 9 {n}" for s, t, x, n in entries
        )
        write_lines(tmp_path / "table", rows)
        models = [estimate(Text(text), 3), *[LanguageModel.indifferent()] * 2]
        tables = Tables(Words(False, True), read_moses(tmp_path / "table"), models)

        def decoder(beam=20, limit=6):
            return Decoder(Model(tables, Settings(beam=beam, distortion=limit), weights), 1)

        return decoder, tables.phrases

    return make


def exhaustive(sentence, entries, fluency, weights, limit):
    """The best score of each translation, from every order of every choice of phrases."""
    best, vector = {}, [getattr(weights, name) for name in COUNTED[:-1]]

    def choices(words):
        found = [
            (t.split(), [*map(math.log, x), 1 / n], 0)
            for s, t, x, n in entries
            if s.split() == words
        ]
        return found or [(words, [0] * 5, 1)] * (len(words) == 1)

    def extend(left, last, output, score):
        if not left:
            best[" ".join(output)] = max(score, best.get(" ".join(output), -math.inf))
        for start in left:
            for end in range(start + 1, len(sentence) + 1):
                span, jump = set(range(start, end)), abs(start - last)
                near = start == min(left) or end - min(left) <= limit
                if span <= left and jump <= limit and near:
                    for words, scores, copied in choices(sentence[start:end]):
                        gain = np.dot(vector, [*scores, 1, len(words), copied, jump])
                        extend(left - span, end, output + words, score + gain)

    extend(set(range(len(sentence))), 0, [], 0.0)
    extra = weights.language_model * (fluency(list(best))[:, 0] + 99)  # the start's own is -99
    return {text: score + more for (text, score), more in zip(best.items(), extra, strict=True)}


@pytest.mark.parametrize("limit", [0, 2, 3, 99])
@pytest.mark.parametrize("seed", range(6))
def test_without_pruning_the_search_is_exhaustive(searcher, seed, limit):
    rng = random.Random(seed)
    entries = [
        (source, " ".join(target), [rng.randint(1, 99) / 100 for _ in range(4)], n)
        for source in ["a", "b", "c", "a b", "b a", "c ?", "c c", "a b c"]
        for n, target in enumerate(rng.sample(["x", "y", "z", "xy", "zx", "yyz"], 2), 1)
    ]
    weights = Features(*(w * rng.uniform(-0.2, 1.2) for w in PLAIN))._replace(copied_known=-1e4)
    text = [rng.choices("xyz", k=rng.randint(1, 6)) for _ in range(15)]
    decoder, _ = searcher(entries, text, weights)
    sentence = rng.choices("aabbcc?", k=5 - seed % 3)

    expected = exhaustive(sentence, entries, decoder().fluency, weights, limit)
    [(texts, features)] = decoder(10**6, limit).candidates([" ".join(sentence)], 9 * len(expected))
    found = {text: x for text, x in zip(texts, features @ weights, strict=True) if x > -1000}
    assert found == pytest.approx(expected, abs=1e-3)
    assert list(found.values()) == pytest.approx(sorted(expected.values(), reverse=True), abs=1e-3)
    # The narrowest beam still ends in a legal translation.
    assert decoder(1, limit).candidates([" ".join(sentence)], 1)[0].texts[0] in expected


def test_future_costs_keep_a_narrow_beam_from_taking_the_easy_word_first(searcher):
    entries = [("easy", "x", [1] * 4, 1), ("hard", "y", [1e-9] * 4, 1)]
    decoder, _ = searcher(entries, [["x", "y"], ["y", "x"]])
    assert decoder(1).candidates(["hard easy"], 1)[0].texts == ["y x"]


def test_recombination_lets_a_narrow_beam_hold_many_translations(searcher):
    decoder, _ = searcher([("a", word, [0.5] * 4, 1) for word in ("new", "newer")], [["x"]])
    texts = decoder(1, 0).candidates(["a a a a a a"], 100)[0].texts
    assert sum("a" not in text.split() for text in texts) == 2**6


def test_a_phrases_liking_for_a_place_decides_the_order(searcher):
    entries = [("a", "x", [1] * 4, 1), ("b", "y", [1] * 4, 1)]
    weights = PLAIN._replace(after_monotone=1, after_swapped=1, after_apart=1, before_swapped=1)
    decoder, table = searcher(entries, [["x", "y"], ["y", "x"]], weights)
    assert decoder().candidates(["a b"], 1)[0].texts == ["x y"]
    table.entries["orientations"][0] = [-9, -0.5, -9, 0, 0, 0]
    table.entries["orientations"][1] = [0, 0, 0, 0, -0.25, 0]
    [(texts, [features, *_])] = decoder().candidates(["a b"], 1)
    assert texts == ["y x"]
    assert (Features(*features).after_swapped, Features(*features).before_swapped) == (-0.5, -0.25)


def test_a_rare_phrase_that_loses_a_mark_or_is_far_too_long_is_doubted(searcher):
    def best(odd, count, **weights):
        entries = [("aaa ?", odd, [1] * 4, count), ("aaa ?", "xxx ?", [0.5] * 4, 1)]
        weights = PLAIN._replace(language_model=0, words=0, rarity=0, copied=-9, **weights)
        return searcher(entries, [["x"]], weights)[0]().candidates(["aaa ?"], 1)[0].texts[0]

    for odd, name in ("yyy", "lost_marks"), ("yyy ? !", "added_marks"), ("y" * 12 + " ?", "misfit"):
        assert best(odd, 1) == best(odd, 9, **{name: -1}) == odd
        assert best(odd, 1, **{name: -1}) == "xxx ?"


def test_a_jump_over_a_mark_costs_more_in_any_sentence_of_a_batch(searcher):
    entries = [(s, t, [1] * 4, 1) for s, t in ("ax", "by", ",,", "cc")]
    weights = PLAIN._replace(distortion=0, jumped_marks=-9)
    decoder, _ = searcher(entries, [["y", ",", "x"], ["y", "c", "x"]] * 3, weights)
    found = decoder().candidates(["a , b", "a c b", "a , b"], 9)
    assert [texts[0] for texts, _ in found] == ["x , y", "y c x", "x , y"]
    texts, features = found[2]
    assert Features(*features[texts.index("y , x")]).jumped_marks == 3


def test_an_unknown_word_is_translated_like_one_that_it_resembles_or_is_made_of(searcher):
    entries = [("garten", "garden", [1] * 4, 1), ("blume", "flower", [1] * 4, 1)]
    text = [["garden"], ["flower", "garden"]]
    decoder, _ = searcher(entries, text, PLAIN._replace(copied=-5, guessed_distance=-3))
    found = decoder().candidates(["Gartens", "blumengarten", "Zürich", "2024"], 1)
    assert [texts[0] for texts, _ in found] == ["garden", "flower garden", "Zürich", "2024"]
