"""Whether a header, an attribute or a file name means a language."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import langcodes

Langs = tuple[str, str]

# What stands beside a language in a column's name, as in "text_en" or "Source (German)".
_FILLERS = re.compile(
    r"(?<![a-z])(text|sentences?|segment|translations?|source|target|src|tgt|trg|lang(uage)?)s?"
    r"(?![a-z])"
)


def meaning(names: Sequence[str], lang: str) -> list[int]:
    """The indices of those names that fit the language best, if any fits."""
    fits = [_fit(name.strip().lower().replace("_", "-"), lang.lower()) for name in names]
    return [n for n, fit in enumerate(fits) if fit == max(fits) > 0]


@lru_cache(1000)
def _fit(name: str, lang: str) -> int:
    lang = lang.replace("_", "-")
    bare = _FILLERS.sub("", name).strip(" -:()[]")
    if lang in (name, bare):
        return 3
    found, wanted = parse(bare), parse(lang)
    if not (found and wanted):
        return int(bare.startswith(f"{lang}-"))
    parts = [(found.script, wanted.script), (found.territory, wanted.territory)]
    if found.language != wanted.language or any(a and b and a != b for a, b in parts):
        return 0
    return 3 if all(a == b for a, b in parts) else 2


@lru_cache(1000)
def parse(name: str) -> "langcodes.Language | None":
    """From a code of any standard, or a language's name in any language."""
    import langcodes  # a fifth of the time that `translate` takes to start

    head, _, aside = (part.strip(" )") for part in name.partition("("))
    if not 0 < len(head) < 40 or len(head.split()) > 3 or re.search(r"[.!?]", head):
        return None
    if langcodes.tag_is_valid(head):
        language = langcodes.get(head).prefer_macrolanguage()
    else:
        try:
            language = langcodes.find(head).prefer_macrolanguage()
        except LookupError:
            return None
    if len(aside) == 2 and aside.upper() != (language.language or "").upper():
        return language.update_dict({"territory": aside.upper()})
    return language
