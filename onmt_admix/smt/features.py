"""What a translation is scored by: the sum of these features, each times its weight."""

from typing import NamedTuple


class Features(NamedTuple):
    """The values of a phrase or a translation, or their weights. Probabilities are logs."""

    # Of a phrase pair
    p_t_given_s: float = 0.0
    lex_t_given_s: float = 0.0
    p_s_given_t: float = 0.0
    lex_s_given_t: float = 0.0
    rarity: float = 0.0  # 1 / its count, since the frequencies of rare pairs flatter them
    frequency: float = 0.0  # the log of it
    # Of the output's form
    phrases: float = 0.0
    words: float = 0.0
    characters: float = 0.0
    lost_capitals: float = 0.0  # fewer than in the source, a sentence's first letter aside
    added_capitals: float = 0.0
    lost_marks: float = 0.0  # the source's punctuation marks and numbers that are not kept
    added_marks: float = 0.0
    same_words: float = 0.0  # words that the source has too
    misfit: float = 0.0  # how far its characters are from those usual for the source's
    growth: float = 0.0  # the square of the words that it has more than the source
    resized: float = 0.0  # phrases that have more words than their source, or fewer
    # Of what the phrase table does not offer
    copied: float = 0.0  # source words that pass through
    copied_known: float = 0.0  # those of them that training saw
    copied_names: float = 0.0  # those of them with a capital or a digit
    copied_characters: float = 0.0
    guessed: float = 0.0  # unknown words that are translated like known ones
    guessed_distance: float = 0.0  # 0 to 1: how much of their spelling differs
    # Of the words in their context, to base 10
    language_model: float = 0.0
    class_model: float = 0.0
    monolingual_model: float = 0.0
    # Of the phrases' order: source words jumped over, and each phrase's liking for its place
    distortion: float = 0.0
    jumped_marks: float = 0.0
    after_monotone: float = 0.0
    after_swapped: float = 0.0
    after_apart: float = 0.0
    before_monotone: float = 0.0
    before_swapped: float = 0.0
    before_apart: float = 0.0


column = Features._fields.index
# numba's cache holds these numbers, and only a change to search.py and paths.py empties it.
MODELS, DISTORTION, JUMPED_MARKS = map(column, ("language_model", "distortion", "jumped_marks"))
AFTER, BEFORE = column("after_monotone"), column("before_monotone")
MONOTONE, SWAPPED, APART = range(3)

FIRST_WEIGHTS = Features(
    *(0.2, 0.2, 0.2, 0.2, -0.2, 0.0),
    *(0.0, 1.0, 0.0, -0.2, -0.2, -0.4, -0.4, 0.0, -0.2, 0.0, 0.0),
    *(-1.0, -2.0, 1.0, 0.0, -1.0, -3.0),
    *(1.0, 0.2, 0.2),
    *(-0.3, -0.3, *[0.2] * 6),
)
