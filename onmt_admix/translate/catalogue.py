"""Filling the empty entries of a `.po` file. Every other line stays as it is, byte for byte."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polib

from onmt_admix.data.languages import meaning
from onmt_admix.data.readers.po import parse_catalogue
from onmt_admix.translate.documents import Documents
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import open_bytes, read_raw_lines

_MSGSTR = re.compile(r"\s*(msgstr(?:\[(\d+)\])?)")


def filled_catalogue(path: Path, documents: Documents) -> str:
    lines = list(read_raw_lines(path))
    language = parse_catalogue(lines, path).metadata.get("Language")
    if language and documents.langs and not meaning([language], documents.langs[1]):
        raise UserError(
            f"{path} is for {language}, but the model translates into {documents.langs[1]}."
        )
    blocks = list(_blocks(lines))
    empty = {
        n: entry
        for n, block in enumerate(blocks)
        for entry in parse_catalogue(block, path)
        if entry.msgid and not (entry.obsolete or entry.msgstr or any(entry.msgstr_plural.values()))
    }
    sources = [text for entry in empty.values() for text in (entry.msgid, entry.msgid_plural)]
    translations = iter(documents.translate(sources))
    for n, entry in empty.items():
        one, several = next(translations), next(translations)
        forms = [one, *[several] * 9] if len(entry.msgstr_plural) != 1 else [several]
        blocks[n] = _marked(_filled(blocks[n], forms), entry.fuzzy)
    with open_bytes(path) as file:
        mark = "\ufeff" if file.read(3) == "\ufeff".encode() else ""
    return mark + "".join(line for block in blocks for line in block)


def _blocks(lines: Sequence[str]) -> Iterator[list[str]]:
    """An entry ends where something other than its translation follows that."""
    block, translated = list[str](), False
    for line in lines:
        if translated and line.strip() and not (_MSGSTR.match(line) or line.lstrip()[0] == '"'):
            yield block
            block, translated = [], False
        block.append(line)
        translated = translated or bool(_MSGSTR.match(line))
    yield block


def _filled(block: list[str], forms: list[str]) -> list[str]:
    filled, inside = [], False
    for line in block:
        if match := _MSGSTR.match(line):
            text = forms[min(int(match[2] or 0), len(forms) - 1)]
            filled.append(f'{match[1]} "{polib.escape(text)}"{line[len(line.rstrip()) :]}')
            inside = True
        elif not (inside and line.strip() == '""'):
            filled.append(line)
    return filled


def _marked(block: list[str], fuzzy: bool) -> list[str]:
    if fuzzy:
        return block
    # Obsolete entries before it end in a `#~` line, and have flags of their own.
    first = max((n + 1 for n, line in enumerate(block) if line.startswith("#~")), default=0)
    n = next(
        n for n in range(first, len(block)) if block[n].lstrip().startswith(("#,", "#|", "msg"))
    )
    if block[n].startswith("#,"):
        return [*block[:n], f"#, fuzzy,{block[n][2:]}", *block[n + 1 :]]
    return [*block[:n], "#, fuzzy" + ("\r\n" if block[n].endswith("\r\n") else "\n"), *block[n:]]
