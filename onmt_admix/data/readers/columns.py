"""Which two columns of a table hold the pairs. What the table leaves open, the user settles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from os.path import commonprefix

from onmt_admix.data.languages import meaning
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import tidy

Rows = Iterable[tuple[int, list[str]]]  # each with its line

ABOVE_HEADER = "above the table's header"
_HEADER_ROWS, _SAMPLE = 8, 200
_ROLES = [
    re.compile(rf"({names})([ _-]?(text|sentence|segment|language))?")
    for names in ("source|src|original|input", "target|tgt|trg|translation|translated|output")
]


def pairs_of(rows: Rows, layout: Layout, file: str) -> Iterator[Pair]:
    rows = ((line, cells) for line, cells in rows if any(map(str.strip, cells)))
    head = [(line, list(map(tidy, cells))) for line, cells in islice(rows, _SAMPLE)]
    if not head:
        return
    if found := find_header(head, layout, file):
        top, columns = found[0], found[1]
        titles, body = head[:top], head[top + 1 :]
    else:
        top = next((n for n, (_, cells) in enumerate(head) if sum(map(bool, cells)) > 1), 0)
        titles, body = head[:top], head[top:]
        columns = _without_header(body, layout, file)
    top_line, width = head[top][0], len(head[top][1])
    if layout.columns and all(map(str.isdecimal, layout.columns)):
        columns = [int(column) - 1 for column in layout.columns]
        if len(set(columns) & set(range(width))) != 2:
            raise _bad_columns(layout, width, file)
    for line, cells in titles:
        yield Pair(" ".join(cells).strip(), "", file, line, ABOVE_HEADER)
    for line, cells in chain(body, rows):
        if any(map(str.strip, cells[width:])):
            raise UserError(
                f"{file}, line {line} has {len(cells)} columns, but line {top_line} has {width}. "
                "Take the separator out of the sentence, or cut the spare columns."
            )
        source, target = (tidy(cells[n]) if n < len(cells) else "" for n in columns)
        yield Pair(source, target, file, line)


def find_header(head: Rows, layout: Layout, file: str) -> tuple[int, list[int]] | None:
    """The index of the row that names both sides, and their columns."""
    for index, (line, cells) in enumerate(islice(head, _HEADER_ROWS)):
        if columns := named_columns(cells, layout, f"{file}, line {line}"):
            return index, columns
    return None


def named_columns(names: Sequence[str], layout: Layout, where: str) -> list[int] | None:
    lower = [tidy(name).lower() for name in names]
    if layout.columns and not all(map(str.isdecimal, layout.columns)):
        ways = [[[n for n, x in enumerate(lower) if x == tidy(c).lower()] for c in layout.columns]]
    else:
        ways = [[meaning(names, lang) for lang in layout.langs or ("", "")]] * bool(layout.langs)
        ways.append([[n for n, x in enumerate(lower) if role.fullmatch(x)] for role in _ROLES])
    for sources, targets in ways:
        if sources and targets and sources != targets:
            for several in (sources, targets):
                if len(several) > 1 and not all(map(str.isdecimal, layout.columns or "?")):
                    raise UserError(
                        f"{where}: {' and '.join(names[n] for n in several)} could both be meant. "
                        "Choose with --columns SRC TGT."
                    )
            return [sources[0], targets[0]]
    return None


def _without_header(body: list[tuple[int, list[str]]], layout: Layout, file: str) -> list[int]:
    line, first = body[0]
    if len(first) < 2:
        raise UserError(
            f"{file}, line {line} has no tab, comma or semicolon that parts two columns. "
            "Give a table, or two files: one for each language."
        )
    if layout.columns:
        if not all(map(str.isdecimal, layout.columns)):
            raise _bad_columns(layout, len(first), file)
        return []
    if any(meaning(first, lang) for lang in layout.langs or ()) and all(len(x) < 40 for x in first):
        raise UserError(
            f"{file}, line {line} looks like a header, but does not name both of --langs: "
            f"{', '.join(first)}. Name the columns with --columns SRC TGT."
        )
    columns = [
        n
        for n in range(len(first))
        if _holds_sentences([cells[n] for _, cells in body if cells[n : n + 1] > [""]], len(first))
    ]
    if len(columns) != 2:
        raise UserError(
            f"{file} has no header that names the languages, and {len(columns)} of its "
            f"{len(first)} columns hold text. Choose two with --columns SRC TGT."
        )
    spare = [cell for n, cell in enumerate(first) if n not in columns]
    if spare and all(map(_is_text, spare)) and max(map(len, first)) < 30:
        raise UserError(
            f"{file}, line {line} looks like a header that names no language: "
            f"{', '.join(first)}. Name the columns with --columns SRC TGT."
        )
    return columns


def _holds_sentences(cells: list[str], width: int) -> bool:
    """In a wide table, a label or a licence that repeats does not count."""
    repeats = len(commonprefix(cells)) > 15 or len(set(cells)) <= len(cells) / 10
    wordy = sum(map(_is_text, cells)) > len(cells) / 2
    return wordy and (width == 2 or len(cells) < 10 or not repeats)


def _is_text(cell: str) -> bool:
    """Not a number, a date, an id or an address."""
    coded = cell.isascii() and " " not in cell and re.search(r"\d|://|_", cell)
    return not coded and any(map(str.isalpha, cell))


def _bad_columns(layout: Layout, width: int, file: str) -> UserError:
    return UserError(
        f"--columns {' '.join(layout.columns or ())}: give two different numbers from 1 to {width},"
        f" or two names from the header of {file}."
    )
