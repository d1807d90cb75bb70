"""XLIFF 1.2 and 2."""

from collections.abc import Iterator
from pathlib import Path

from onmt_admix.data.readers.markup import elements, text_of
from onmt_admix.data.readers.pairs import Layout, Pair


def read_xliff(path: Path, layout: Layout) -> Iterator[Pair]:
    for unit in elements(path, "trans-unit", "unit"):
        outer = {key: v for parent in unit.iterancestors() for key, v in parent.attrib.items()}
        stated = [
            outer.get(old) or outer.get(new)
            for old, new in (("source-language", "srcLang"), ("target-language", "trgLang"))
        ]
        turned = layout.is_reversed(stated[0], stated[1], path)
        for segment in unit.findall("{*}segment") or [unit]:
            source, target = segment.find("{*}source"), segment.find("{*}target")
            state = "" if target is None else target.get("state") or segment.get("state", "")
            flaw = ""
            if unit.get("translate") == "no":
                flaw = "marked as not to be translated"
            elif state in ("new", "initial") or state.startswith("needs-"):
                flaw = "marked as unfinished"
            texts = [text_of(source), text_of(target)]
            yield Pair(texts[turned], texts[not turned], str(path), segment.sourceline, flaw)
