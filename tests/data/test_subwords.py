from collections import Counter

import pyonmttok
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onmt_admix.data import subwords
from onmt_admix.data.codec import Codec
from onmt_admix.data.pieces import KnownPieces
from onmt_admix.data.subwords import PRETOKENIZED
from onmt_admix.data.text_model import TextModel
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import clean

PIECES = [*"abß ,.-'%1你好のไทยक्ष\u0301\u200d￭▁％👩", "｟a b｠", "｟ab｠", "｟", "abab", "  "]
LINES = st.lists(st.lists(st.sampled_from(PIECES)).map("".join).map(clean), max_size=5)


@pytest.mark.parametrize("options", [subwords.RAW, subwords.PRETOKENIZED])
@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(lines=LINES)
def test_counts_are_those_of_tokenising_each_line(tmp_path, options, lines):
    lines = ["abab abab", *map(subwords.without_marks, lines)]
    (tokens,) = subwords.count_tokens(options, ["\n".join(lines) + "\n"])
    merges = subwords.learn_merges(tokens, 5, sampled=False)
    write_lines(tmp_path / "bpe", merges)
    tokenizer = pyonmttok.Tokenizer(**options, bpe_model_path=str(tmp_path / "bpe"))
    expected = Counter(token for line in lines for token in tokenizer(line))
    assert subwords.split_tokens(tokens, merges) == expected


@pytest.mark.parametrize(
    "line",
    ["Don't e-mail McCoy (3.5%)!", "你好：Tom。5％ 很好", "क्षत्रिय है।", "ไทย ภาษา", "a \u0301b"],
)
def test_raw_tokenisation_can_be_undone(line):
    tokenizer = pyonmttok.Tokenizer(**subwords.RAW)
    assert tokenizer.detokenize(tokenizer(line)) == line


def test_a_sample_learns_the_frequent_merges(monkeypatch):
    monkeypatch.setattr(subwords, "SAMPLE_TOKENS", 1000)
    merges = subwords.learn_merges(Counter(ab=10**12, cd=10**11, ef=5), 3, sampled=True)
    assert merges[1:] == ["a b</w>", "c d</w>"]


def test_further_merges_build_on_the_known_ones():
    known = ["#version: 0.2", "b c", "x y</w>"]
    merges = subwords.more_merges(known, Counter(abcd=9, xy=9), 5)
    assert merges[:3] == known and len(merges) == 5
    assert list(map(subwords.token_splitter(merges), ["abcd", "xy"])) == [["abcd"], ["xy"]]


@pytest.mark.parametrize("mark", ["￭", "@@"])
def test_a_piece_that_the_vocabulary_lacks_is_split_into_known_ones(mark):
    known = KnownPieces([f"ab{mark}", f"c{mark}", "cd", f"e{mark}", "f"])
    assert known(["abcd", f"abc{mark}", "f"]) == [f"ab{mark}", "cd", f"ab{mark}", f"c{mark}", "f"]
    assert known(["abe", "z"]) == [f"ab{mark}", f"e{mark}", "z"]


def test_what_looks_like_the_tokenisers_own_escape_stays_text():
    options = {
        f"{side}_{key}": value
        for side in ("src", "tgt")
        for key, value in (("onmttok_kwargs", PRETOKENIZED), ("subword_type", "none"))
    }
    codec = Codec(TextModel(["onmt_tokenize"], options), {"src": [], "tgt": []})
    assert codec.decode(codec.encode("a％0020b ％0041 5％")) == "a％0020b ％0041 5％"
