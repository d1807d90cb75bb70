"""Translation memories in TMX."""

from collections.abc import Iterator
from pathlib import Path

from onmt_admix.data.languages import meaning
from onmt_admix.data.readers.markup import elements, text_of
from onmt_admix.data.readers.pairs import Layout, Pair
from onmt_admix.util.errors import UserError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(path: Path, layout: Layout) -> Iterator[Pair]:
    """One pair for each translation unit. A language that a unit lacks is an empty side."""
    langs, seen, found = layout.require_langs(path), set[str](), False
    for unit in elements(path, "tu"):
        texts = {
            (tuv.get(_XML_LANG) or tuv.get("lang", "")).lower(): text_of(tuv.find("{*}seg"))
            for tuv in unit.iterfind("{*}tuv")
        }
        seen.update(texts)
        source, target = (_in_language(texts, lang, path) for lang in langs)
        found = found or bool(source and target)
        yield Pair(source, target, str(path), unit.sourceline)
    if not found:
        raise UserError(
            f"{path} has no unit in both {langs[0]} and {langs[1]}. "
            f"Its languages are: {', '.join(sorted(seen)) or 'none'}. Check --langs."
        )


def _in_language(texts: dict[str, str], lang: str, path: Path) -> str:
    codes = [list(texts)[n] for n in meaning(list(texts), lang)]
    if len(codes) > 1:
        raise UserError(f"{path} has both {' and '.join(codes)}. Name one in --langs.")
    return texts[codes[0]] if codes else ""
