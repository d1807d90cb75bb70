import gzip

import pytest
from shared_data import DATA, needs_data

from onmt_admix.data.formats import Table, read_pairs
from onmt_admix.util.errors import UserError

PAIRS = [("Grüß dich.", "Hello."), ('Sag "ja" & geh.', 'Say "yes" & go.')]
TSV = "".join(f"{src}\t{tgt}\n" for src, tgt in PAIRS)
TMX = """<?xml version="1.0" encoding="{}"?>
<tmx version="1.4"><header/><body>
<tu><tuv xml:lang="EN-US"><seg>Hello.</seg></tuv>
    <tuv xml:lang="de-DE"><note>x</note><seg>Grüß
    <bpt i="1">&lt;b&gt;</bpt><hi>dich</hi><ept i="1">&lt;/b&gt;</ept>.</seg></tuv></tu>
<tu><tuv lang="de"><seg>Sag "ja" &amp; geh.</seg></tuv><tuv lang="fr"><seg>Non.</seg></tuv>
    <tuv lang="en"><seg>Say "yes" &amp; go.</seg></tuv></tu>
</body></tmx>"""


@pytest.fixture
def read(tmp_path):
    def read_files(files, langs=("de", "en"), **table):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_pairs([tmp_path / name for name in files], langs, Table(**table)))

    return read_files


@pytest.mark.parametrize(
    "files",
    [
        {"a.tsv": TSV},
        {"a.tsv": "\ufeff" + TSV.replace("\n", "\t\r\n\r\n")},
        {"a.tsv.gz": gzip.compress(TSV.encode())},
        {"a.tsv": "Source\tTarget\n" + TSV},
        {"a.tsv": "id\tEN\tDE\n" + "".join(f"1\t{tgt}\t{src}\n" for src, tgt in PAIRS)},
        {"a.tmx": TMX.format("UTF-8")},
        {"a.TMX": TMX.format("UTF-16").encode("utf-16")},
        {"a.tmx.gz": gzip.compress(TMX.format("UTF-8").encode())},
        {
            "a.de": '\ufeffGrüß\tdich. \r\nSag\xa0"ja"\u2028&\x85geh.\r\n\r\n',
            "a.en": 'Hello.\nSay\r"yes" & go.',
        },
        {
            "de.sgm": '<doc docid="a"><seg id="1">Grüß\ndich.</seg><!-- <seg>no</seg> -->\n'
            "<SEG id=2>Sag &quot;ja&#34; & geh.</SEG></doc>",
            "a.en": 'Hello.\nSay "yes" & go.\n',
        },
    ],
)
def test_every_form_gives_the_same_pairs(read, files):
    assert read(files) == PAIRS


def test_a_title_row_does_not_hide_the_header(read):
    assert read({"a": "Title\t\nen\tde\nYes\tJa\n"}) == [("", ""), ("Ja", "Yes")]


def test_columns_by_number_or_name(read):
    assert read({"a": TSV}, columns=["2", "1"]) == [pair[::-1] for pair in PAIRS]
    assert read({"a": "German\tEnglish\n" + TSV}, columns=["german", "English"]) == PAIRS


def test_spreadsheet_quotes_need_a_decision(read):
    files = {"a": '"Sag ""ja"""\t"two\nlines"\n'}
    assert read(files, quotes="csv") == [('Sag "ja"', "two lines")]
    files = {"a": 'a\tb\n"Sag ""ja"""\tc\n'}
    with pytest.raises(UserError, match="line 2.*--quotes csv"):
        read(files)
    assert read(files, quotes="text")[1] == ('"Sag ""ja"""', "c")


def test_dialogue_is_not_taken_for_spreadsheet_quotes(read):
    assert read({"a": TSV + '"Ja.""Nein."\tb\n'})[-1] == ('"Ja.""Nein."', "b")


@pytest.mark.parametrize(
    "files, options, message",
    [
        ({"a": "1\n2\n3\n", "b": "1\n"}, {}, "a has 3, .*b has 1"),
        ({"a": b"1\nGr\xfc\xdf\n", "b": "1\n2\n"}, {}, "a, line 2: not UTF-8"),
        ({"a": "one,two\n"}, {}, "line 1 has no tab"),
        ({"a": "a\tb\nc\td\te\n"}, {}, "line 2 has 3 columns"),
        ({"a": 'a\tb\n"two\nlines"\tc\n'}, {}, "line 2.*--quotes csv"),
        ({"a": TSV}, {"columns": ["1", "3"]}, "from 1 to 2"),
        ({"a": 'a\t"b\n'}, {"quotes": "csv"}, "bad quoting"),
        ({"a.tmx": TMX.format("UTF-8")[:-20]}, {}, "not a whole TMX.*line 7"),
        ({"a.tmx": TMX.format("UTF-8")}, {"langs": ("de", "it")}, "de-de, en, en-us, fr"),
        ({"a.sgm": "<seg>a</seg>"}, {}, "two files"),
        ({"a.sgm": "\n<seg>a\n<seg>b</seg>", "b": "a\nb\n"}, {}, "line 2: this <seg> is never"),
        ({"a.sgm": "text\n", "b": "a\n"}, {}, "no <seg>"),
        (
            {"a.sgm": "<doc docid='x'><seg>a</seg>", "b.sgm": "<doc docid='y'><seg>a</seg>"},
            {},
            "document 'x' where",
        ),
    ],
)
def test_bad_input_names_its_cause(read, files, options, message):
    with pytest.raises(UserError, match=message):
        read(files, **options)


@needs_data
def test_newstest2014():
    pairs = list(read_pairs(sorted((DATA / "wmt14").iterdir()), ("de", "en"), Table()))
    assert len(pairs) == 3003
    assert all(src and tgt and "<seg" not in src + tgt for src, tgt in pairs)
