"""Tables as text: tab-separated, or CSV with any usual separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from onmt_admix.data.readers.columns import Rows, find_header, pairs_of
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import clean, read_raw_lines

_SEPARATORS, _SAMPLE = "\t,;|", 2000
_WRAPPED = re.compile(r'"(?:[^"]|"")*"')


def read_delimited(path: Path, layout: Layout) -> Iterator[Pair]:
    lines: Iterable[str] = (line.lstrip("\ufeff") for line in read_raw_lines(path))
    head = list(islice(lines, _SAMPLE))
    separator = layout.separator or _separator(head, layout, path)
    quotes = layout.quotes or ("csv" if separator != "\t" else _quotes(head, path))
    lines = chain(head, lines)
    if quotes == "csv":
        rows = _csv_rows(lines, separator, path)
    else:
        rows = _plain_rows(lines, separator, path, watch=quotes is None)
    return pairs_of(rows, layout, str(path))


def _separator(head: list[str], layout: Layout, path: Path) -> str:
    """The one that gives a header, or else nearly all rows the same number of cells."""
    fitting = []
    for separator in _SEPARATORS:
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        lines = [line.replace("\r", " ")[:10_000] for line in head[:200] if line.strip()]
        try:
            rows = list(csv.reader(lines, delimiter=separator, quoting=quoting))  # type: ignore[arg-type]
        except csv.Error:
            continue
        unwrapped = [[cell.strip().strip('"') for cell in row] for row in rows]
        if find_header(enumerate(unwrapped, 1), layout, str(path)):
            return separator
        widths = Counter(map(len, rows))
        if separator == "\t" and widths[1] <= len(rows) / 2:
            return separator
        if any(width > 1 and count >= 0.9 * len(rows) for width, count in widths.items()):
            fitting.append(separator)
    if len(fitting) > 1:
        raise UserError(
            f"{path}: both {fitting[0]!r} and {fitting[1]!r} could part its columns. "
            "Choose with --separator."
        )
    return fitting[0] if fitting else "\t"


def _quotes(head: list[str], path: Path) -> str | None:
    """Between tabs, marks wrap cells if they stand just where a CSV library puts them."""
    cells = [clean(cell) for line in head for cell in line.split("\t") if cell.strip()]
    marked = [cell for cell in cells if '"' in cell]
    if not marked:
        return None
    try:
        rows = list(csv.reader(head, "excel-tab", strict=True))
    except csv.Error:
        return "text"
    values = [cell for row in rows for cell in row if cell.strip()]
    broken = sum("\n" in cell for cell in values)
    if sum(not _WRAPPED.fullmatch(cell) for cell in marked) > 2 * broken:
        return "text"
    doubled = any('""' in cell[1:-1] for cell in marked)
    if doubled or (len(head) > 2 and len(marked) >= sum(not cell.isdigit() for cell in cells)):
        return "csv"
    if broken or all(("," in cell) == ('"' in cell) for cell in cells):
        raise _unclear_quotes(path, next(n for n, line in enumerate(head, 1) if '"' in line))
    return "text"


def _csv_rows(lines: Iterable[str], separator: str, path: Path) -> Rows:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {start}: bad quoting ({error}). "
            "Add --quotes text if the marks are part of the sentences."
        ) from None


def _plain_rows(lines: Iterable[str], separator: str, path: Path, watch: bool) -> Rows:
    """With `watch`, the file's start had no quotation mark, and the first one decides."""
    for number, line in enumerate(lines, 1):
        if watch and '"' in line:
            if all(_WRAPPED.fullmatch(clean(x)) for x in line.split(separator) if '"' in x):
                raise _unclear_quotes(path, number)
            watch = False
        yield number, line.split(separator)


def _unclear_quotes(path: Path, number: int) -> UserError:
    return UserError(
        f"{path}, line {number}: the quotation marks look like a spreadsheet's. Add --quotes csv "
        "if they wrap cells, or --quotes text if they are part of the sentences."
    )
