import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmt_admix.data import line_index
from onmt_admix.data.line_index import LineIndex
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import read_lines


@given(st.lists(st.text("ab 语\t\u2028\x85\xa0\ufeff", max_size=9), max_size=9), st.booleans())
def test_random_access_agrees_with_streaming(tmp_path_factory, lines, final_newline):
    path = tmp_path_factory.getbasetemp() / "text"
    path.write_bytes(("\r\n".join(lines) + "\n" * final_newline).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(line_index, "_BLOCK", 5)
        index = LineIndex(str(path))
    assert index.read(range(len(index))[::-1]) == list(read_lines(path))[::-1]


def test_a_bad_byte_far_into_a_file_is_placed(tmp_path):
    (tmp_path / "text").write_bytes(b"some words\n" * 500_000 + b"caf\xe9\n")
    with pytest.raises(UserError, match="text, line 500001: not UTF-8"):
        LineIndex(str(tmp_path / "text"))
