"""Batches of ids made by hand. 0 is <unk>, 1 padding, 2 start, 3 end and 4 a placeholder."""

import numpy as np

from onmt_admix.core.batching import Sentences, Vocabulary
from onmt_admix.core.pairs import Pairs

PAD, BOS, EOS, PLACEHOLDER, FIRST_WORD = 1, 2, 3, 4, 5


def vocabulary(size):
    protected = np.isin(np.arange(size), [PAD, BOS, EOS, PLACEHOLDER])
    return Vocabulary(np.array([PAD]), protected, np.arange(FIRST_WORD, size))


def side(sentences, size=1000, margins=(0, 0)):
    lengths = np.array([len(sentence) for sentence in sentences])
    ids = np.concatenate(sentences)[:, None]
    joined = Sentences(ids, lengths, np.tile(margins, (len(lengths), 1)))
    return joined.padded(np.arange(len(lengths)), vocabulary(size))


def pairs(lengths, size=1000, seed=0):
    """Random pairs with these (source, target) numbers of words, distinct if they can be."""
    rng = np.random.default_rng(seed)

    def words(n):
        return FIRST_WORD + rng.choice(size - FIRST_WORD, n, replace=n > size - FIRST_WORD)

    sources = [words(n) for n, _ in lengths]
    targets = [[BOS, *words(n), EOS] for _, n in lengths]
    return Pairs(side(sources, size), side(targets, size))
