"""What a translation is scored by: the sum of these features, each times its weight."""

from typing import NamedTuple


class Features(NamedTuple):
    """The values of a phrase or a translation, or their weights. Probabilities are logs."""

    p_t_given_s: float = 0.0
    lex_t_given_s: float = 0.0
    p_s_given_t: float = 0.0
    lex_s_given_t: float = 0.0
    rarity: float = 0.0  # 1 / the pair's count, since the frequencies of rare pairs flatter them
    phrases: float = 0.0
    words: float = 0.0
    copied: float = 0.0  # source words that pass through
    language_model: float = 0.0  # to base 10, as in its file
    distortion: float = 0.0  # source words jumped over, in either direction


FIRST_WEIGHTS = Features(0.2, 0.2, 0.2, 0.2, -0.3, 0.2, 1.0, -3.0, 1.15, -0.3)
