"""Markdown for reports."""

import html
import re
from collections.abc import Iterable, Sequence


def as_text(text: str) -> str:
    """Users' text, so that Markdown finds no link, tag or emphasis in it."""
    return re.sub(
        r"[\\`*_\[\]~$#!]|(?<=\w)[:@](?=\S)|(?<=www)\.", r"\\\g<0>", html.escape(text, quote=False)
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """The first column holds names, and the others figures."""

    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

    return [line(header), "|---|" + "--:|" * (len(header) - 1), *map(line, rows)]
