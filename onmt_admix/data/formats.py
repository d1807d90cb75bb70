"""Streaming aligned sentences out of text files, SGML, TMX and tab-separated tables."""

import csv
import gzip
import html
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from xml.etree import ElementTree

from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import clean, read_lines, read_raw_lines

Row = tuple[str, ...]  # a source sentence, then one translation or more
Langs = tuple[str, str]

SGML_SUFFIXES = {".sgm", ".sgml", ".xml"}
SGML_ITEM = re.compile(
    r"""<!--.*?-->|<doc\s[^>]*?docid\s*=\s*["']?(?P<doc>[^"'\s>]+)"""
    r"|<seg\b[^<>]*?(?:/>|>(?P<text>.*?)(?P<end></seg\s*>|(?=<seg\b)|\Z))",
    re.IGNORECASE | re.DOTALL,
)
ENTITY = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&#?\w+;", re.DOTALL)
TMX_CODES = {"bpt", "ept", "it", "ph", "ut"}  # hold the original file's mark-up, not text
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Table:
    """How to read a tab-separated file. None leaves the choice to the file, where it is plain."""

    columns: Sequence[str] | None = None  # two numbers, counted from 1, or two header names
    quotes: str | None = None  # "csv": they wrap cells; "text": they belong to the sentences


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def primary(lang: str) -> str:
    """`zh` for `zh-CN`, `ZH_cn` and `zh`."""
    return re.split("[-_]", lang.lower())[0]


def read_pairs(paths: Sequence[Path], langs: Langs, table: Table) -> Iterator[Row]:
    """The pairs of two aligned files, or of one TMX or table."""
    if len(paths) == 2:
        if paths[0].samefile(paths[1]):
            raise UserError(f"{paths[0]} is given as both the source and the target.")
        if tmx := [path for path in paths if suffix(path) == ".tmx"]:
            raise UserError(f"{tmx[0]}: a TMX file holds both languages. Give it alone.")
        return read_aligned(paths)
    (path,) = paths
    if suffix(path) in SGML_SUFFIXES:
        raise UserError(f"{path}: SGML comes as two files, one for each language. Give both.")
    return read_tmx(path, langs) if suffix(path) == ".tmx" else read_table(path, langs, table)


def read_aligned(paths: Sequence[Path], unescape: bool = True) -> Iterator[Row]:
    """Line n, or segment n, of every file. Blank lines at the end of a file do not count."""
    sgml = {path: read_sgml(path, unescape) for path in paths if suffix(path) in SGML_SUFFIXES}
    for first, second in zip(sgml, list(sgml)[1:], strict=False):
        for (one, _), (other, _) in zip(sgml[first], sgml[second], strict=False):
            if one != other:
                raise UserError(
                    f"{first} has document {one!r} where {second} has {other!r}. "
                    "Both need the same documents and segments, in the same order."
                )
    streams = [
        (text for _, text in sgml[path]) if path in sgml else read_lines(path) for path in paths
    ]
    rows = zip_longest(*streams)
    for whole, row in enumerate(rows):
        if None not in row:
            yield row
            continue
        counts, surplus = [whole] * len(paths), False
        for rest in chain([row], rows):
            counts = [count + (cell is not None) for count, cell in zip(counts, rest, strict=True)]
            surplus = surplus or any(rest)
        if surplus:
            sizes = ", ".join(f"{p} has {n:,}" for p, n in zip(paths, counts, strict=True))
            raise UserError(
                f"the numbers of lines differ: {sizes}. Line n of each must be the same sentence."
            )


def read_sgml(path: Path, unescape: bool) -> list[tuple[str, str]]:
    """The document id and text of each `<seg>`. WMT's files are not XML: they hold a bare `&`."""
    content = "".join(read_raw_lines(path))
    segments, document = [], ""
    for item in SGML_ITEM.finditer(content):
        if item["doc"]:
            document = item["doc"]
        elif item["end"] == "":
            line = content.count("\n", 0, item.start()) + 1
            raise UserError(f"{path}, line {line}: this <seg> is never closed.")
        elif not item[0].startswith("<!--"):
            text = item["text"] or ""
            if unescape:
                text = ENTITY.sub(lambda m: html.unescape(m[0]) if m[1] is None else m[1], text)
            segments.append((document, clean(text)))
    if not segments:
        raise UserError(f"{path} has no <seg> element. Name a text file .txt, and a TMX .tmx.")
    return segments


def read_tmx(path: Path, langs: Langs) -> Iterator[Row]:
    """One pair for each translation unit. A language that a unit lacks is an empty side."""
    seen: set[str] = set()
    found = False
    for unit in _tmx_units(path):
        texts = {
            (tuv.get(XML_LANG) or tuv.get("lang", "")).lower().replace("_", "-"): _tmx_text(seg)
            for tuv in unit.iterfind("{*}tuv")
            for seg in tuv.iterfind("{*}seg")
        }
        seen.update(texts)
        pair = tuple(clean(_in_language(texts, lang, path)) for lang in langs)
        found = found or all(pair)
        yield pair
    if not found:
        raise UserError(
            f"{path} has no unit in both {langs[0]} and {langs[1]}. "
            f"Its languages are: {', '.join(sorted(seen)) or 'none'}. Check --langs."
        )


def _tmx_units(path: Path) -> Iterator[ElementTree.Element]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        body = None
        try:
            for event, element in ElementTree.iterparse(file, ("start", "end")):
                name = element.tag.rpartition("}")[2]
                if name == "body":
                    body = element
                elif name == "tu" and event == "end" and body is not None:
                    yield element
                    body.clear()
        # ValueError and LookupError: an encoding that the parser lacks.
        except (
            ElementTree.ParseError,
            ValueError,
            LookupError,
            gzip.BadGzipFile,
            EOFError,
            zlib.error,
        ) as error:
            raise UserError(f"{path}: not a whole TMX file ({error}). Export it again.") from None


def _tmx_text(element: ElementTree.Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if child.tag.rpartition("}")[2] not in TMX_CODES:
            parts.append(_tmx_text(child))
        parts.append(child.tail or "")
    return "".join(parts)


def _in_language(texts: dict[str, str], lang: str, path: Path) -> str:
    lang = lang.lower().replace("_", "-")
    if lang in texts:
        return texts[lang]
    regional = [code for code in texts if code.startswith(f"{lang}-")]
    if len(regional) > 1:
        raise UserError(f"{path} has both {' and '.join(regional)}. Name one in --langs.")
    return texts[regional[0]] if regional else ""


def read_table(path: Path, langs: Langs, table: Table) -> Iterator[Row]:
    """Two columns of a tab-separated file."""
    rows = ((n, cells) for n, cells in _cells(path, table.quotes) if any(map(str.strip, cells)))
    top, first = next(rows, (0, []))
    while len(first) > 1 and sum(bool(clean(cell)) for cell in first) < 2:
        yield "", ""  # a spreadsheet's title row, or half a pair: not the header
        top, first = next(rows, (0, []))
    if not first:
        return
    if len(first) == 1:
        raise UserError(
            f"{path}, line {top} has no tab. One file must be a TMX or a tab-separated table with "
            "no title above it; otherwise give two files, one for each language."
        )
    columns, header = _choose_columns(first, langs, table.columns, path)
    for number, cells in rows if header else chain([(top, first)], rows):
        if any(map(str.strip, cells[len(first) :])):
            raise UserError(
                f"{path}, line {number} has {len(cells)} columns, but line {top} has "
                f"{len(first)}. Take the tab out of the sentence, or cut the spare columns."
            )
        if len(cells) < len(first) and table.quotes is None and "".join(cells).count('"') % 2:
            raise _unclear_quotes(path, number)  # part of a cell that holds a line break
        yield tuple(clean(cells[column]) if column < len(cells) else "" for column in columns)


def _cells(path: Path, quotes: str | None) -> Iterable[tuple[int, list[str]]]:
    lines = read_raw_lines(path)
    if quotes == "csv":
        reader = csv.reader((x.lstrip("\ufeff") for x in lines), "excel-tab", strict=True)
        try:
            yield from ((reader.line_num, cells) for cells in reader)
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: bad quoting ({error}).") from None
        return
    for number, line in enumerate(lines, 1):
        cells = line.split("\t")
        if quotes is None and '"' in line:
            marked = [clean(cell) for cell in cells if '"' in cell]
            if not all(map(QUOTED_CELL.fullmatch, marked)):
                quotes = "text"  # a spreadsheet leaves no mark outside a wrapped cell
            elif any('""' in x[1:-1] for x in marked) or (number == 1 and len(marked) > 1):
                raise _unclear_quotes(path, number)
        yield number, cells


def _unclear_quotes(path: Path, number: int) -> UserError:
    return UserError(
        f"{path}, line {number}: the quotation marks look like a spreadsheet's. Add --quotes csv "
        "if they wrap cells, or --quotes text if they are part of the sentences."
    )


def _choose_columns(
    first: list[str], langs: Langs, chosen: Sequence[str] | None, path: Path
) -> tuple[list[int], bool]:
    """The source's and the target's index, and whether the first row is a header."""
    names = [clean(cell).lower() for cell in first]

    def find(wanted: Sequence[str]) -> list[int]:
        return [names.index(name.lower()) for name in wanted if name.lower() in names]

    headed = [
        found
        for wanted in (langs, ("source", "target"), ("src", "tgt"))
        if len(found := find(wanted)) == 2
    ]
    if chosen is None:
        return (headed[0], True) if headed else ([0, 1], False)
    numbered = all(column.isdecimal() for column in chosen)
    columns = [int(column) - 1 for column in chosen] if numbered else find(chosen)
    if len(set(columns) & set(range(len(names)))) != 2:
        raise UserError(
            f"--columns {' '.join(chosen)}: give two different numbers from 1 to {len(names)}, "
            f"or two names from the first row of {path}."
        )
    return columns, bool(headed) or not numbered
