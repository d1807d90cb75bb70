"""From parallel text to a model's folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from onmt_admix.data.formats import Row, Table, read_pairs
from onmt_admix.data.prepared.builder import require_pairs
from onmt_admix.evaluate.scores import Scoring, bleu_metric
from onmt_admix.pipeline.prepare import usable
from onmt_admix.smt.alignment import align
from onmt_admix.smt.features import FIRST_WEIGHTS
from onmt_admix.smt.kneser_ney import arpa_lines
from onmt_admix.smt.model import LANGUAGE_MODEL, NAME, TABLE, Model, Settings
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.phrase_scores import score_phrases
from onmt_admix.smt.phrase_table import write_table
from onmt_admix.smt.tuning import tune
from onmt_admix.smt.words import split_source, split_target
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import read_lines
from onmt_admix.util.staging import publish, staging
from onmt_admix.util.workers import start_pool

MAX_TUNING_PAIRS = 2000


@dataclass(frozen=True)
class Training:
    train: Sequence[Sequence[Path]]  # a source and a target file for each corpus
    valid: Sequence[Path]
    monolingual: Sequence[Path]
    settings: Settings
    log: Callable[[str], None]

    def run(self, out: Path, rounds: int, cores: int) -> None:
        with staging(out, "smt train") as stage:
            valid = self._read("valid", [self.valid])
            try:
                metric = bleu_metric([t for _, t in valid], Scoring(not self.settings.raw))
            except UserError:
                raise UserError(
                    f"{self.valid[1]} has no spaces between its words. Add --raw, or segment it."
                ) from None
            self._estimate(stage, valid)
            count = min(len(valid), MAX_TUNING_PAIRS)
            sample = [valid[n * len(valid) // count] for n in range(count)]
            with start_pool(cores) as pool:
                model = Model(stage, self.settings, FIRST_WEIGHTS)
                tune(model, sample, metric, rounds, pool, self.log).write()
            publish(stage, NAME)

    def _estimate(self, folder: Path, valid: Sequence[Row]) -> None:
        """Write the language model and the phrase table."""
        pairs, raw = self._read("train", self.train), self.settings.raw
        if known := len(set(valid).intersection(pairs)):
            self.log(f"warning: {known:,} validation pairs are training pairs, and mislead tuning.")
        lines = chain((t for _, t in pairs), self._monolingual({t for _, t in valid}))
        text = Text(split_target(line, raw) for line in lines)
        self.log(f"Estimating the language model from {text.is_word.sum():,} words")
        write_lines(folder / LANGUAGE_MODEL, arpa_lines(text, self.settings.order))

        source = Text(split_source(s, raw) for s, _ in pairs)
        target = Text(split_target(t, raw) for _, t in pairs)
        self.log("Aligning words")
        links = align(source, target)
        self.log("Scoring phrases")
        write_table(
            folder / TABLE, score_phrases(source, target, links, self.settings.phrase_length)
        )
        if not (folder / TABLE).stat().st_size:
            raise UserError("--train: no phrase pair was found. Give more sentence pairs.")

    def _read(self, name: str, corpora: Iterable[Sequence[Path]]) -> list[Row]:
        dropped: Counter[str] = Counter()
        rows = chain.from_iterable(read_pairs(paths, ("", ""), Table()) for paths in corpora)
        pairs = list(usable(rows, dropped, lenient=False))
        require_pairs(name, len(pairs), dropped)
        reasons = "".join(f"; left out {count:,} {reason}" for reason, count in dropped.items())
        self.log(f"{name}: {len(pairs):,} pairs{reasons}")
        return pairs

    def _monolingual(self, references: set[str]) -> Iterator[str]:
        """A language model that knew the references would be given too much weight."""
        for path in self.monolingual:
            used = known = 0
            for line in filter(None, read_lines(path)):
                if line in references:
                    known += 1
                else:
                    used += 1
                    yield line
            self.log(f"{path}: {used:,} lines; left out {known:,} in the validation set")
