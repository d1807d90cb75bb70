from collections import Counter

import pyonmttok
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onmt_admix.data import subwords
from onmt_admix.util.lines import clean

PIECES = [*"abß ,.-'%1你好のไทยक्ष\u0301\u200d￭▁％👩", "｟a b｠", "｟ab｠", "｟", "abab", "  "]
LINES = st.lists(st.lists(st.sampled_from(PIECES)).map("".join).map(clean), max_size=5)


@pytest.mark.parametrize("options", [subwords.RAW, subwords.PRETOKENIZED])
@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(lines=LINES)
def test_counts_are_those_of_tokenising_each_line(tmp_path, options, lines):
    lines = ["abab abab", *map(subwords.without_marks, lines)]
    (tokens,) = subwords.count_tokens(options, ["\n".join(lines) + "\n"])
    subwords.learn_merges(tokens, 5, tmp_path / "bpe", sampled=False)
    tokenizer = pyonmttok.Tokenizer(**options, bpe_model_path=str(tmp_path / "bpe"))
    expected = Counter(token for line in lines for token in tokenizer(line))
    assert subwords.split_tokens(tokens, tmp_path / "bpe") == expected


@pytest.mark.parametrize(
    "line",
    ["Don't e-mail McCoy (3.5%)!", "你好：Tom。5％ 很好", "क्षत्रिय है।", "ไทย ภาษา", "a \u0301b"],
)
def test_raw_tokenisation_can_be_undone(line):
    tokenizer = pyonmttok.Tokenizer(**subwords.RAW)
    assert tokenizer.detokenize(tokenizer(line)) == line


def test_a_sample_learns_the_frequent_merges(tmp_path, monkeypatch):
    monkeypatch.setattr(subwords, "SAMPLE_TOKENS", 1000)
    subwords.learn_merges(Counter(ab=10**12, cd=10**11, ef=5), 3, tmp_path / "bpe", sampled=True)
    assert (tmp_path / "bpe").read_text().splitlines()[1:] == ["a b</w>", "c d</w>"]
