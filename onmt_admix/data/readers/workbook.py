"""Spreadsheets: xlsx, xls and ods."""

import io
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from onmt_admix.data.readers.columns import find_header, pairs_of
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import open_bytes


def read_workbook(path: Path, layout: Layout) -> Iterator[Pair]:
    """The only sheet, or every sheet whose header names both sides."""
    try:
        with open_bytes(path) as file:
            book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        sheets = {name: rows for name in book.sheet_names if (rows := _rows(book, name))}
    except CalamineError as error:
        raise UserError(f"{path}: not a whole workbook ({error}). Save it again.") from None
    names = [name for name in sheets if layout.sheet in (None, name)]
    if len(names) > 1:
        names = [name for name in names if find_header(sheets[name], layout, str(path))]
    if sheets and not names:
        raise UserError(f"{path} has the sheets {', '.join(sheets)}. Choose one with --sheet.")
    for name in names:
        yield from pairs_of(
            sheets[name], layout, f"{path}, sheet {name}" if names[1:] else str(path)
        )


def _rows(book: CalamineWorkbook, name: str) -> list[tuple[int, list[str]]]:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    texts = [[f"{x:.15g}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    return [(line, cells) for line, cells in enumerate(texts, 1) if any(cells)]
