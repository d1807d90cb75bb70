from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmt_admix.data.alignment import align, align_by_subwords
from onmt_admix.smt.extraction import extract
from onmt_admix.smt.features import APART, MONOTONE, SWAPPED
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.phrase_scores import score_phrases
from onmt_admix.smt.text_formats import moses_lines, read_moses
from onmt_admix.smt.words import join, split_source, split_target, truecased
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_raw_lines


def aligned(corpus):
    source, target = (Text(pair[side].split() for pair in corpus) for side in (0, 1))
    links = [
        (source.starts[n] + s, target.starts[n] + t)
        for n, pair in enumerate(corpus)
        for s, t in pair[2]
    ]
    return source, target, np.array(links, int).reshape(-1, 2)


def scored(corpus, longest):
    source, target, links = aligned(corpus)
    return score_phrases(source, target, [links], longest)


def test_pairs_and_all_four_scores_of_a_case_worked_by_hand():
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
    lines = list(moses_lines(scored(corpus, 7)))
    assert lines[0] == "a ||| x ||| 0.6 0.75 0.6 1 |||  ||| 5 5 3"
    rows = [line.split(" ||| ") for line in lines]
    assert [(s, t) for s, t, *_ in rows] == list(expected)
    for s, t, scores, _, counts in rows:
        assert list(map(float, f"{scores} {counts}".split())) == pytest.approx(expected[s, t], 1e-5)


def test_a_pair_with_two_alignments_gets_the_higher_lexical_weight():
    straight, crossed = ("a b", "x y", [(0, 0), (1, 1)]), ("a b", "x y", [(0, 1), (1, 0)])
    *_, entry = scored([crossed, straight, straight, crossed, straight], 2).entries
    assert np.exp(entry["scores"]) == pytest.approx((1, (3 / 5) ** 2, 1, (3 / 5) ** 2))


def test_each_alignment_gives_its_share_of_the_counts():
    source, target, straight = aligned([("a b", "x y", [(0, 0), (1, 1)])])
    crossed = aligned([("a b", "x y", [(0, 1), (1, 0)])])[2]
    table = score_phrases(source, target, [straight, straight, straight, crossed], 2)
    assert table.entries["count"].tolist() == [0.75, 0.25, 0.75, 0.25, 1]


def test_a_phrase_learns_on_which_side_its_neighbours_lie():
    corpus = [("a b - c", "y x z", [(0, 1), (1, 0), (3, 2)])] * 20
    table = scored(corpus, 1)
    likings = table.entries["orientations"].reshape(-1, 2, 3).argmax(2).tolist()
    assert table.targets(table.entries) == [["x"], ["y"], ["z"]]
    assert likings == [[SWAPPED, APART], [APART, SWAPPED], [APART, MONOTONE]]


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
        every = product(range(len(text.ids)), range(1, longest + 1))
        return [(a, n) for a, n in every if text.is_word[a : a + n].all()]

    expected = []
    for (a, n), (b, m) in product(spans(source), spans(target)):
        inside = [(a <= s < a + n, b <= t < b + m) for s, t in links.tolist()]
        if (True, True) in inside and all(s == t for s, t in inside):
            expected.append((a, n, b, m))
    s, t = extract(source, target, links, longest)
    assert sorted(zip(s.start, s.length, t.start, t.length, strict=True)) == expected


@given(corpora())
def test_the_text_file_holds_the_table_and_each_phrase_is_found(tmp_path_factory, corpus):
    path, lines = tmp_path_factory.mktemp("t") / "t", list(moses_lines(scored(corpus, 6)))
    write_lines(path, lines * (1 + (len(lines) == 1)))
    table, rows = read_moses(path), [line.split(" ||| ") for line in read_raw_lines(path)]
    for phrase in {"!", "aa", "😀 " * 6 + "😀", *(row[0] for row in rows)}:
        ids = [table.index.get(word, -1) for word in phrase.split()]
        found = [
            " ".join(words)
            for _, nodes in list(table.find(np.array([*ids, -1])))[len(ids) - 1 : len(ids)]
            for node in nodes
            for words in table.targets(table.entries[table.bounds[node] : table.bounds[node + 1]])
        ]
        assert found == [row[1] for row in rows if row[0] == phrase]


def test_alignment_links_words_to_their_translations_and_the_seed_fixes_it():
    rng = np.random.default_rng(1)
    sentences = [rng.choice(20, 4, replace=False) for _ in range(60)]
    sources = [[f"s{n}" for n in sentence] for sentence in sentences]
    targets = [[f"t{n}" for n in sorted(sentence)] for sentence in sentences]
    links, again = (align(sources, targets, seed=1) for _ in range(2))
    assert all(map(np.array_equal, links, again))
    right = [sources[n][s][1:] == targets[n][t][1:] for n in range(60) for s, t in links[n]]
    assert sum(right) > 0.9 * max(240, len(right))


def test_subwords_align_words_whose_stem_is_in_the_middle():
    rng = np.random.default_rng(1)
    stems = [a + b + a + b for a in "bcdf" for b in "aeiou"]
    sentences = [rng.choice(stems, 4, replace=False).tolist() for _ in range(200)]

    def affix():
        return "".join(rng.choice(list("klmnpqrstvwxz"), 2))

    sources = [[affix() + stem + affix() for stem in sentence] for sentence in sentences]
    targets = [rng.permutation(sentence).tolist() for sentence in sentences]

    def right(links):
        found = [targets[n][t] in sources[n][s] for n in range(200) for s, t in links[n]]
        return sum(found) / max(800, len(found))

    assert (
        right(align_by_subwords(sources, targets, 1, 60)) > 0.5 > right(align(sources, targets, 1))
    )


def test_only_a_word_that_owes_its_capital_to_its_place_loses_it():
    sentences = [["The", "cat"], ["“", "Tom", "and", "the", "cat"], ["NATO", "and", "Tom"]]
    assert [words[:2] for words in truecased(sentences)] == [
        ["the", "cat"],
        ["“", "Tom"],
        ["NATO", "and"],
    ]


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
