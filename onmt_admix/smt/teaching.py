"""The phrase-based system as a teacher: its translations of made-up sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched

from onmt_admix.data.made_up import MadeUp
from onmt_admix.smt.decoder import Decoder
from onmt_admix.smt.model import Model
from onmt_admix.smt.words import join, split_target

_BEAM = 4  # three times as fast as the default


def lessons(
    teacher: Model, sources: Sequence[str], entries: Sequence[str], count: int, cores: int
) -> Iterator[tuple[str, str]]:
    """`entries` are a dictionary's sources, whose words are put into the sentences too."""
    raw = teacher.tables.words.raw
    more = [word for entry in entries for word in split_target(entry, raw)]
    made_up = MadeUp([words for line in sources if (words := split_target(line, raw))], more)
    decoder = Decoder(replace(teacher, settings=replace(teacher.settings, beam=_BEAM)), cores)
    for lines in batched((join(made_up.sentence(), raw) for _ in range(count)), 2000):
        yield from zip(lines, (c.texts[0] for c in decoder.candidates(lines, 1)), strict=True)
