"""JSON Lines: flat objects, or Hugging Face's `translation` objects."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from onmt_admix.data.readers.columns import named_columns
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import read_raw_lines, tidy


def read_json_lines(path: Path, layout: Layout) -> Iterator[Pair]:
    choose = cache(lambda keys: named_columns(keys, layout, str(path)))
    if any(map(str.isdecimal, layout.columns or ())):
        raise UserError(f"{path}: --columns takes the names of two keys here, not numbers.")
    found = False
    for number, line in enumerate(read_raw_lines(path), 1):
        if not line.strip():
            continue
        record = _object(line, f"{path}, line {number}")
        keys, values = tuple(record), list(record.values())
        columns = choose(keys)
        if not (found := found or bool(columns)):
            raise UserError(
                f"{path}, line {number}: its keys do not name both languages: {', '.join(keys)}. "
                "Choose two with --columns SRC TGT."
            )
        texts = [values[n] for n in columns] if columns else ["", ""]
        if any(isinstance(text, list | dict) for text in texts):
            raise UserError(f"{path}, line {number}: expected one sentence for each language.")
        source, target = (tidy("" if text is None else str(text)) for text in texts)
        yield Pair(source, target, str(path), number)


def _object(line: str, where: str) -> dict[str, object]:
    try:
        record = json.loads(line.lstrip("\ufeff"))
        if "\\u" in line:  # half of a surrogate pair is valid JSON, and no text
            json.dumps(record, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise UserError(f"{where}: not a JSON object. JSON Lines has a whole one on each line.")
    return inner if isinstance(inner := record.get("translation"), dict) else record
