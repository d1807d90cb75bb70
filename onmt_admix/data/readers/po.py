"""gettext catalogues."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polib

from onmt_admix.data.languages import meaning
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import read_raw_lines, tidy


def parse_catalogue(lines: Sequence[str], path: Path) -> polib.POFile:
    # polib would end a line at these too, and takes text without a line end for a file's name.
    text = "".join(lines).translate(
        dict.fromkeys(map(ord, "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"), " ")
    )
    try:
        return polib.pofile(text + "\n", encoding="utf-8")
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: not a whole .po file ({error}).") from None


def read_po(path: Path, layout: Layout) -> Iterator[Pair]:
    catalogue = parse_catalogue(list(read_raw_lines(path)), path)
    named = [lang for lang in layout.langs or () if meaning([path.name.split(".")[0]], lang)]
    target = catalogue.metadata.get("Language") or next(iter(named), None)
    turned = layout.is_reversed(catalogue.metadata.get("X-Source-Language"), target, path)
    for entry in catalogue:
        flaw = "marked obsolete" if entry.obsolete else "marked fuzzy" if entry.fuzzy else ""
        pairs = [(entry.msgid, entry.msgstr)]
        if forms := [text for _, text in sorted(entry.msgstr_plural.items())]:
            # Beyond two forms, no rule says which one the plural stands for.
            pairs = [(entry.msgid, forms[0]), (entry.msgid_plural, forms[-1])]
            pairs = pairs[: 2 if len(forms) == 2 else 1]
        for texts in pairs:
            yield Pair(tidy(texts[turned]), tidy(texts[not turned]), str(path), entry.linenum, flaw)
