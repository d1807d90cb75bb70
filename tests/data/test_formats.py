import csv
import gzip
import io
import json
import unicodedata

import openpyxl
import pytest
from shared_data import DATA, needs_data

from onmt_admix.data.readers.formats import read_pairs
from onmt_admix.data.readers.pairs import Layout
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
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-GB" target-language="de"><body><group>
<trans-unit><source>Hello.</source><target>Grüß<x id="1" ctype="lb"/><g id="2">dich</g>.</target>
<alt-trans><target>Hallo.</target></alt-trans></trans-unit></group>
<trans-unit><source>No.</source><target state="needs-translation">No.</target></trans-unit>
<trans-unit><source>Say "yes" &amp; go.</source><target>Sag "ja" &amp; geh.</target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="en"><file>
<unit><segment><source>Grüß<ph id="1"/>dich.</source><target>Hello.</target></segment>
<segment><source>Sag "ja" &amp; geh.</source><target>Say <pc>"yes"</pc> &amp; go.</target></segment>
</unit></file></xliff>"""
PO = r"""msgid ""
msgstr "Language: de_AT\n"

msgid "Hello."
msgstr ""
"Grüß "
"dich."

#, fuzzy
msgid "No."
msgstr "Vielleicht."

msgid "Empty."
msgstr ""

msgctxt "order"
msgid "Say \"yes\" & go."
msgstr "Sag \"ja\" & geh."

#~ msgid "Old."
#~ msgstr "Alt."
"""
TITLED = [["Phrases"], [], ["Nr", "English (US)", "notes", "Deutsch"]]
TITLED += [[n, tgt, "a, b; c", src] for n, (src, tgt) in enumerate(PAIRS)]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_json(shape):
    return "".join(json.dumps(shape(*pair)) + "\n" for pair in PAIRS)


@pytest.fixture
def read(tmp_path):
    def read_files(files, langs=("de", "en"), **table):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        pairs = read_pairs([tmp_path / name for name in files], Layout(langs, **table))
        return [pair[:2] for pair in pairs if not pair.flaw and pair.target]

    return read_files


@pytest.mark.parametrize(
    "files",
    [
        {"a.tsv": TSV},
        {"a.tsv": "\ufeff" + TSV.replace("\n", "\t\r\n\r\n")},
        {"a.tsv.gz": gzip.compress(TSV.encode())},
        {"a.tsv": "Source\tTarget\n" + TSV},
        {"a.tsv": "id\tEN\tDE\n" + "".join(f"1\t{tgt}\t{src}\n" for src, tgt in PAIRS)},
        {"a.tsv": "ENG\tger\n" + "".join(f"{tgt}\t{src}\n" for src, tgt in PAIRS)},
        {"a.tsv": "text_en\tde_DE\n" + "".join(f"{tgt}\t{src}\n" for src, tgt in PAIRS)},
        {"a.tsv": "".join(f"17\t{src}\ts-18\t{tgt}\n" for src, tgt in PAIRS)},
        {"a.tsv": as_csv(PAIRS, delimiter="\t")},
        {"a.txt": TSV.encode("utf-16")},
        {"a.txt": unicodedata.normalize("NFD", TSV).replace("\n", "\r")},
        {"a.csv": as_csv(PAIRS)},
        *({"a.csv": as_csv(TITLED, delimiter=x)} for x in ",;|\t"),
        {"a.csv": as_csv(TITLED, quoting=csv.QUOTE_ALL)},
        {"a.xlsx": as_workbook(about=[["Read me", "first"]], phrases=TITLED)},
        {"a.jsonl": as_json(lambda de, en: {"id": 1, "translation": {"en": en, "de": de}})},
        {"a.jsonl": as_json(lambda de, en: {"English": en, "German": de})},
        {"a.po": PO},
        {"a.xlf": XLIFF_1},
        {"a.xliff": XLIFF_2},
        {"a.tmx": TMX.format("UTF-8").replace("Grüß\n    ", "Grüß<ph>&lt;br/&gt;</ph>")},
        {
            "a.tmx": TMX.format("UTF-8")
            .replace("?>", '?><!DOCTYPE tmx [<!ENTITY s "ß">]>')
            .replace("Grüß", "Grü&s;")
        },
        {"A.TMX.GZ": gzip.compress(TMX.format("UTF-8").encode())},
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
    assert list(filter(all, read(files))) == PAIRS


def test_a_title_row_does_not_hide_the_header(read):
    assert read({"a": "Title\t\nen\tde\nYes\tJa\n"}) == [("Ja", "Yes")]


def test_columns_by_number_or_name(read):
    assert read({"a": TSV}, columns=["2", "1"]) == [pair[::-1] for pair in PAIRS]
    assert read({"a": "German\tEnglish\n" + TSV}, columns=["german", "English"]) == PAIRS


def test_spreadsheet_quotes_need_a_decision(read):
    files = {"a": '"Sag ""ja"""\t"two\nlines"\n'}
    assert read(files, quotes="csv") == [('Sag "ja"', "two lines")]
    files = {"a": 'a\tb\n"Ja, gern."\tc\n'}
    with pytest.raises(UserError, match="line 2.*--quotes csv"):
        read(files)
    assert read(files, quotes="text")[1] == ('"Ja, gern."', "c")
    assert read(files, quotes="csv")[1] == ("Ja, gern.", "c")


def test_an_external_entity_is_not_fetched(read, tmp_path):
    (tmp_path / "secret").write_text("secret")
    declared = f'?><!DOCTYPE tmx [<!ENTITY s SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    text = TMX.format("UTF-8").replace("?>", declared)
    assert read({"a.tmx": text}) == PAIRS
    with pytest.raises(UserError, match="Entity 's'"):
        read({"a.tmx": text.replace("Hello", "&s;")})


def test_a_pair_knows_its_line(tmp_path):
    (path := tmp_path / "a.csv").write_text('Title\nde,en\n"Zwei\nZeilen",Two lines\n\nJa,Yes\n')
    assert [pair.line for pair in read_pairs([path], Layout(("de", "en")))] == [1, 3, 6]


def test_dialogue_is_not_taken_for_spreadsheet_quotes(read):
    assert read({"a": TSV + '"Ja.""Nein."\tb\n'})[-1] == ('"Ja.""Nein."', "b")


@pytest.mark.parametrize(
    "files, options, message",
    [
        ({"a": "1\n2\n3\n", "b": "1\n"}, {}, "a has 3, .*b has 1"),
        ({"a": b"1\nGr\xfc\xdf\n", "b": "1\n2\n"}, {}, "a, line 2: not UTF-8"),
        ({"a": "one two\n"}, {}, "line 1 has no tab"),
        ({"a": "a,b;c\nd,e;f\n"}, {}, "--separator"),
        ({"a": "one\ttwo\tthree is a long sentence that goes on\n"}, {}, "3 of its 3.*--columns"),
        ({"a": "1\tone\n2\ttwo\n"}, {}, "1 of its 2.*--columns"),
        ({"a": "en\tfr\n" + TSV}, {}, "line 1 looks like a header.*--columns"),
        ({"a": "de\ten-US\ten-GB\n"}, {}, "en-US and en-GB could both"),
        ({"a.xlsx": as_workbook(a=PAIRS, b=PAIRS)}, {}, "a, b. Choose one with --sheet"),
        ({"a.xlsx": "text"}, {}, "not a whole workbook"),
        ({"a.jsonl": '{"x": "a", "y": "b"}\n'}, {}, "line 1.*x, y.*--columns"),
        ({"a.jsonl": '{"de": "a", "en": "b"}\n{"de":\n'}, {}, "line 2: not a JSON object"),
        ({"a.jsonl": '{"t": "a"}\n', "b.jsonl": '{"t": "b"}\n'}, {}, "both languages"),
        ({"a.de": '{"t": "a"}\n', "a.en": '{"t": "b"}\n'}, {}, "JSON, not a sentence"),
        ({"a.po": PO}, {"langs": ("en", "fr")}, "into de_AT, but --langs is en fr"),
        ({"a.po": "msgid broken\nwhat\n"}, {}, "not a whole .po"),
        ({"a.xlf": XLIFF_2}, {"langs": ("fr", "en")}, "from de into en"),
        ({"a": "a\tb\nc\td\te\n"}, {}, "line 2 has 3 columns"),
        ({"a": 'a\tb\n"two\nlines"\tc\n'}, {}, "line 2.*--quotes csv"),
        ({"a": TSV}, {"columns": ["1", "3"]}, "from 1 to 2"),
        ({"a": 'a\t"b\n'}, {"quotes": "csv"}, "bad quoting"),
        ({"a.tmx": TMX.format("UTF-8")[:-20]}, {}, "not whole XML.*line 7"),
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
    pairs = list(read_pairs(sorted((DATA / "wmt14").iterdir()), Layout()))
    assert len(pairs) == 3003
    assert all(src and tgt and "<seg" not in src + tgt for src, tgt, *_ in pairs)
