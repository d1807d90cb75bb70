from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmt_admix.smt.alignment import align, grow_diag_final_and
from onmt_admix.smt.extraction import extract
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.phrase_scores import score_phrases
from onmt_admix.smt.phrase_table import PhraseTable, write_table
from onmt_admix.smt.words import join, split_source, split_target


def aligned(corpus):
    source, target = (Text(pair[side].split() for pair in corpus) for side in (0, 1))
    links = [
        (source.starts[n] + s, target.starts[n] + t)
        for n, pair in enumerate(corpus)
        for s, t in pair[2]
    ]
    return source, target, np.array(links, int).reshape(-1, 2)


def test_pairs_and_all_four_scores_of_a_case_worked_by_hand(tmp_path):
    corpus = [
        ("a b", "y x", [(0, 1), (1, 0)]),
        ("a c", "x", [(0, 0)]),
        ("a", "z u", [(0, 0)]),
        ("b d", "y", [(0, 0), (1, 0)]),
        ("c", "v u", [(0, 0), (0, 1)]),
        ("e a", "x", [(1, 0)]),
    ]
    # The links, with - for NULL: ax 3, az 1, by 2, dy 1, cv 1, cu 1, c- 1, e- 1, -u 1. So
    # w(t|s): x|a 3/4, z|a 1/4, y|b 1, y|d 1, v|c 1/3, u|c 1/3, u|- 1, and
    # w(s|t): a|x 1, a|z 1, b|y 2/3, d|y 1/3, c|v 1, c|u 1/2, c|- 1/2, e|- 1/2.
    expected = {  # p(t|s), lex(t|s), p(s|t), lex(s|t), and the counts of t, s and the pair
        ("a", "x"): [3 / 5, 3 / 4, 3 / 5, 1, 5, 5, 3],
        ("a", "z"): [1 / 5, 1 / 4, 1, 1, 1, 5, 1],
        ("a", "z u"): [1 / 5, 1 / 4 * 1, 1, 1, 1, 5, 1],
        ("b", "y"): [1, 1, 1 / 2, 2 / 3, 2, 1, 1],
        ("c", "v u"): [1, 1 / 3 * 1 / 3, 1, (1 + 1 / 2) / 2, 1, 1, 1],
        ("a b", "y x"): [1, 1 * 3 / 4, 1, 1 * 2 / 3, 1, 1, 1],
        ("a c", "x"): [1, 3 / 4, 1 / 5, 1 * 1 / 2, 5, 1, 1],
        ("b d", "y"): [1, (1 + 1) / 2, 1 / 2, 2 / 3 * 1 / 3, 2, 1, 1],
        ("e a", "x"): [1, 3 / 4, 1 / 5, 1 / 2 * 1, 5, 1, 1],
    }
    write_table(tmp_path / "table", score_phrases(*aligned(corpus), 7))
    lines = (tmp_path / "table").read_text().splitlines()
    assert lines[0] == "a ||| x ||| 0.6 0.75 0.6 1 |||  ||| 5 5 3"
    rows = [line.split(" ||| ") for line in lines]
    assert [(s, t) for s, t, *_ in rows] == list(expected)
    for s, t, scores, _, counts in rows:
        assert list(map(float, f"{scores} {counts}".split())) == pytest.approx(expected[s, t], 1e-5)


def test_a_pair_with_two_alignments_gets_the_higher_lexical_weight():
    straight, crossed = ("a b", "x y", [(0, 0), (1, 1)]), ("a b", "x y", [(0, 1), (1, 0)])
    *_, entry = score_phrases(*aligned([crossed, straight, straight, crossed, straight]), 2)
    assert entry.scores == pytest.approx((1, (3 / 5) ** 2, 1, (3 / 5) ** 2))


@st.composite
def corpora(draw):
    # Some of these sort before a space or a bar, and some are the start of others.
    words = st.sampled_from(["a", "a\x01", "ab", "~", "é", "我", "😀"])
    corpus = []
    for _ in range(draw(st.integers(1, 3))):
        s, t = (draw(st.lists(words, min_size=1, max_size=6)) for _ in range(2))
        links = st.tuples(st.integers(0, len(s) - 1), st.integers(0, len(t) - 1))
        corpus.append((" ".join(s), " ".join(t), draw(st.sets(links, min_size=1, max_size=5))))
    return corpus


@given(corpora(), st.integers(1, 6))
def test_extraction_finds_exactly_the_consistent_pairs(corpus, longest):
    source, target, links = aligned(corpus)

    def spans(text):
        every = product(range(len(text.words)), range(1, longest + 1))
        return [(a, n) for a, n in every if text.is_word[a : a + n].all()]

    expected = []
    for (a, n), (b, m) in product(spans(source), spans(target)):
        inside = [(a <= s < a + n, b <= t < b + m) for s, t in links.tolist()]
        if (True, True) in inside and all(s == t for s, t in inside):
            expected.append((a, n, b, m))
    s, t = extract(source, target, links, longest)
    assert sorted(zip(s.start, s.length, t.start, t.length, strict=True)) == expected


@given(corpora())
def test_the_search_on_disk_finds_each_phrase_and_no_other(tmp_path_factory, corpus):
    path, entries = tmp_path_factory.mktemp("t") / "t", list(score_phrases(*aligned(corpus), 6))
    write_table(path, entries)
    table = PhraseTable(path)
    for phrase in {"!", "aa", "😀 " * 6 + "😀", *(entry.source for entry in entries)}:
        found = [entry.target for entry in table.entries(phrase.split())]
        assert found == [entry.target for entry in entries if entry.source == phrase]


def test_grow_diag_final_and():
    both = {(0, 0), (4, 4), (5, 5)}
    grown = {(1, 1), (2, 1)}  # a diagonal neighbour, and then that one's neighbour
    # (4, 5) is a neighbour whose words both have links. (7, 0) is none, and one word has a link.
    forward, backward = both | {(1, 1), (4, 5), (8, 8)}, both | {(2, 1), (7, 0)}
    assert grow_diag_final_and(forward, backward) == both | grown | {(8, 8)}


def test_alignment_links_words_to_their_translations():
    rng = np.random.default_rng(1)
    sentences = [rng.choice(20, 4, replace=False) for _ in range(60)]
    source = Text([[], *([f"s{n}" for n in sentence] for sentence in sentences)])
    target = Text([["t"], *([f"t{n}" for n in sorted(sentence)] for sentence in sentences)])
    right = [source.words[s][1:] == target.words[t][1:] for s, t in align(source, target)]
    assert sum(right) > 0.9 * max(240, len(right))


@given(
    st.lists(st.sampled_from([*"|<& a;", "|||", "<s>", "</s>", "<unk>", "lt;", "&amp;", "#124;"]))
)
def test_mark_up_in_the_text_stays_text(parts):
    line = " ".join("".join(parts).split())
    for raw in (False, True):
        words = split_target(line, raw)
        assert not any("|" in word or "<" in word for word in words)
        assert join(words, raw) == line


def test_a_source_word_is_the_same_with_separate_accents():
    assert split_source("ha\u0308lt", False) == ["hält"]


def test_chinese_is_split_into_characters_and_joined_again():
    line = "我们在2019年见Tom。"
    assert split_target(line, True) == [*"我们在", "￭2019￭", *"年见", "￭Tom", "￭。"]
    assert join(split_target(line, True), True) == line
    assert join(["a", "猫", "咪", "sits"], True) == "a 猫咪 sits"
    assert split_source(line, True) == [*"我们在", "2019", *"年见", "Tom", "￭。"]
