"""Which pairs are left out, and the record of them."""

import csv
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from onmt_admix.data.readers.pairs import Pair
from onmt_admix.util.errors import UserError

NAME = "left-out.tsv"
MAX_CHARACTERS = 1000
MAX_RATIO = 9
_SIGNS = (string.punctuation + " ").encode()
_SHORTEST_TELLING = 15  # bytes of a target: shorter ones, such as "Thank you", have many sources


class LeftOut:
    """Counts by set and reason, and writes a row for each to a table in `folder`."""

    def __init__(self, folder: Path):
        self.path = folder / NAME
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._rows: list[list[object]] = []

    def add(self, name: str, pair: Pair, reason: str) -> None:
        self.counts[name][reason] += 1
        texts = (_inert(text[: 2 * MAX_CHARACTERS]) for text in (pair.source, pair.target))
        self._rows.append([name, _inert(pair.file), pair.line, reason, *texts])
        if len(self._rows) == 10_000:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        with self.path.open("a", encoding="utf-8", newline="") as file:
            header = [] if file.tell() else [["set", "file", "line", "reason", "source", "target"]]
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows(header + self._rows)
        self._rows = []

    def require_pairs(self, name: str, pairs: int) -> None:
        if not pairs:
            reasons = "; ".join(
                f"{count:,} {reason}" for reason, count in self.counts[name].items()
            )
            why = f"every pair was dropped ({reasons})" if reasons else "its input is empty"
            raise UserError(f"the {name} set has no pairs: {why}.")

    def usable(self, name: str, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            flaw = pair.flaw or flaw_of(pair.source, pair.target)
            # Leaving out a test set's hard pairs would flatter the score.
            if not flaw or (name == "test" and not pair.flaw and pair.source and pair.target):
                yield pair
            else:
                self.add(name, pair, flaw)

    def unseen(self, name: str, pairs: Iterable[Pair], held: Iterable[Pair]) -> Iterator[Pair]:
        """Without those that share a sentence with `held`, whatever its case and punctuation."""
        both = {(essence(pair.source), essence(pair.target)) for pair in held}
        sources, targets = ({texts[side] for texts in both} for side in (0, 1))
        for pair in pairs:
            source, target = essence(pair.source), essence(pair.target)
            if (source, target) in both or (not source and target in targets):
                self.add(name, pair, "in the validation or test set")
            elif source in sources:
                self.add(name, pair, "with a validation or test source")
            elif target in targets and len(target) > _SHORTEST_TELLING:
                self.add(name, pair, "with a validation or test target")
            else:
                yield pair


def flaw_of(source: str, target: str) -> str:
    short, long = len(source), len(target)
    if short > long:
        short, long = long, short
    if not short:
        return "with an empty side"
    if long > MAX_CHARACTERS:
        return f"longer than {MAX_CHARACTERS:,} characters"
    # One or two Han characters can be a whole phrase.
    return f"with one side over {MAX_RATIO} times as long" if long > MAX_RATIO * (short + 2) else ""


def essence(text: str) -> bytes:
    return text.casefold().encode().translate(None, _SIGNS) or text.encode()


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
