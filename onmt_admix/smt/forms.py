"""The features that compare a phrase's form with its source's: length, capitals and marks.

A phrase that was seen once may owe its words to a wrong link. Its form often gives it away,
so an odd form counts the less, the more often it was seen.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from onmt_admix.core.arrays import ranges
from onmt_admix.smt.features import column
from onmt_admix.smt.options import Options
from onmt_admix.smt.words import bare

_FORM = np.dtype([(name, np.int64) for name in ("characters", "capitals", "mark", "spelling")])


def forms_of(words: Sequence[str]) -> np.ndarray:
    texts = map(bare, words)
    return np.array([(len(w), _capitals(w), _is_mark(w), hash(w.lower())) for w in texts], _FORM)


def source_forms(sentences: Sequence[Sequence[str]]) -> np.ndarray:
    """With a blank after each sentence. A first word's capital does not count."""
    forms = forms_of(list(chain.from_iterable([*sentence, ""] for sentence in sentences)))
    forms["capitals"][np.roll(forms["characters"] == 0, 1)] = 0
    return forms


def compare(
    options: Options, source: np.ndarray, target: np.ndarray, stretch: float
) -> dict[str, np.ndarray]:
    """By feature. `source` has each position's form, and `target` that of each of `options.words`.

    `stretch` is the usual number of target characters for one of the source.
    """
    owners = np.arange(len(options.starts)).repeat(options.lengths)

    def in_source(field: str) -> np.ndarray:
        before = np.concatenate([[0], np.cumsum(source[field])])
        return before[options.starts + options.sizes] - before[options.starts]

    def in_target(values: np.ndarray) -> np.ndarray:
        return np.bincount(owners, values, len(options.starts))

    sizes = options.sizes[owners]
    words = np.arange(len(target)).repeat(sizes)
    equal = source["spelling"][ranges(options.starts[owners], sizes)] == target["spelling"][words]
    same = np.bincount(words, equal, len(target)) > 0
    kept_marks = np.minimum(in_target(same * target["mark"]), marks := in_source("mark"))
    characters, usual = in_target(target["characters"]), stretch * in_source("characters")
    capitals = in_target(target["capitals"]) - in_source("capitals")
    doubt = options.features[:, column("rarity")].clip(max=1) ** 0.5
    return {
        "characters": characters,
        "lost_capitals": (-capitals).clip(0, 2),
        "added_capitals": capitals.clip(0, 2),
        "lost_marks": doubt * (marks - kept_marks),
        "added_marks": doubt * (in_target(target["mark"]) - kept_marks),
        "same_words": in_target(same * (1 - target["mark"])),
        "misfit": doubt * (characters - usual) ** 2 / (characters + usual + 2) / 3,
        "growth": doubt * (options.lengths - options.sizes).clip(0) ** 2 / 4,
        "resized": options.lengths != options.sizes,
    }


def _capitals(word: str) -> int:
    """None, one, or two for more."""
    return 0 if word.islower() else min(2, sum(map(str.isupper, word)))


def _is_mark(word: str) -> bool:
    return bool(word) and not any(map(str.isalpha, word))
