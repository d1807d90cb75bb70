"""Ways to translate spans, in columns, and those that the phrase table offers."""

from typing import NamedTuple

import numpy as np

from onmt_admix.core.arrays import ranges
from onmt_admix.smt.features import AFTER, Features, column
from onmt_admix.smt.phrase_table import PhraseTable


class Options(NamedTuple):
    starts: np.ndarray
    sizes: np.ndarray  # in source words
    features: np.ndarray  # [options, features]
    lengths: np.ndarray  # in target words
    words: np.ndarray  # those of all options, end to end


def from_table(table: PhraseTable, entries: np.ndarray, starts: np.ndarray, size: int) -> Options:
    features = np.zeros((len(entries), len(Features())), np.float32)
    features[:, :4], features[:, AFTER:] = entries["scores"], entries["orientations"]
    features[:, column("rarity")] = 1 / entries["count"]
    features[:, column("frequency")] = np.log(entries["count"])
    features[:, column("phrases")] = 1
    features[:, column("words")] = lengths = entries["length"]
    words = table.target_ids[ranges(entries["start"], lengths)]
    return Options(starts, np.full(len(starts), size), features, lengths, words)
