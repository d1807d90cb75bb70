"""What TMX and XLIFF share: streaming XML, and text among inline codes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from onmt_admix.util.errors import UserError
from onmt_admix.util.lines import open_bytes, tidy

# These hold the original file's mark-up, not text. The first few stand alone.
_SINGLE = {"ph", "x", "ut"}
_CODES = {*_SINGLE, "bpt", "ept", "it", "bx", "ex", "sc", "ec"}
_BREAK = re.compile(
    r"^\s+$|</?(br|p|div|li|td|tr|hr|tab|w:br|w:tab)\b|&(nbsp|#160|#xa0|#10|#xa);"
    r"|\\(n|t|~|line|par|tab)\b|\b(lb|pb|cb|break|newline|tab|space|nbsp)\b",
    re.IGNORECASE,
)
_SOFT_HYPHEN = re.compile(r"shy|soft|\\-|\xad", re.IGNORECASE)


def elements(path: Path, *names: str) -> Iterator[Any]:
    """Each element of these names, which is then let go. No external entity is fetched."""
    tags = [f"{{*}}{name}" for name in names]
    with open_bytes(path) as file:
        try:
            for _, element in etree.iterparse(
                file, tag=tags, resolve_entities="internal", remove_comments=True, remove_pis=True
            ):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise UserError(f"{path}: not whole XML ({error.msg}). Export it again.") from None


def text_of(element: Any) -> str:
    text = "" if element is None else _marked(element)
    # A code that stands alone between two words parts them, whatever it is.
    return tidy(re.sub(r"(?<=\w)\0+(?=\w)", " ", text).replace("\0", ""))


def _marked(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        name = etree.QName(child).localname
        about = ["".join(child.itertext()), *child.attrib.values()]
        if name not in _CODES:
            parts.append(_marked(child))
        elif any(map(_BREAK.search, about)):
            parts.append(" ")
        elif name in _SINGLE and not any(map(_SOFT_HYPHEN.search, about)):
            parts.append("\0")
        parts.append(child.tail or "")
    return "".join(parts)
