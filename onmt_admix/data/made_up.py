"""Made-up words and sentences, from the pieces of a real text."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

_JUMP = 0.3  # after a word: to go on from another place where it stands
_INVENTED, _EXCHANGED = 0.15, 0.25  # of rare words. Frequent ones mostly stay
_GOES_ON, _SHORT, _LONGEST = 0.3, 18, 55  # a short sentence may go on into another


class MadeUp:
    def __init__(self, sentences: Sequence[Sequence[str]], more_words: Sequence[str] = ()):
        self._rng = Random(1)
        self._text = [word for sentence in sentences for word in ("", *sentence)] + [""]
        self._places = defaultdict(list)
        for place, word in enumerate(self._text[:-1]):
            self._places[word].append(place)
        self._words = list(filter(str.isalpha, dict.fromkeys([*self._places, *more_words]))) or [
            "a"
        ]
        self._initials = {word[0] for word in self._words}

    def word(self) -> str:
        """A number, a known word with another start or ending, or a name."""
        rng = self._rng
        if (kind := rng.random()) < 0.08:
            return str(rng.randrange(10 ** rng.randint(1, 4)))
        a, b, c = rng.choices(self._words, k=3)
        if kind < 0.45:
            return a[: max(2, len(a) - rng.randint(0, 3))] + b[1:][-rng.randint(1, 3) :]
        if kind < 0.55:
            return b[: rng.randint(1, 2)] + a[rng.randint(1, 2) :]
        word = a[: rng.randint(1, 4)] + b[1 : rng.randint(2, 4)] + c[1:][-rng.randint(1, 4) :]
        capital = word[0].upper()
        return capital + word[1:] if kind > 0.75 and capital in self._initials else word

    def sentence(self) -> list[str]:
        """A walk through the text, with some of its words exchanged or invented."""
        rng, text, words = self._rng, self._text, list[str]()
        place, strength = rng.choice(self._places[""]) + 1, 2 * rng.random()
        while len(words) < _LONGEST:
            if not (word := text[place]):
                if len(words) >= _SHORT or rng.random() > _GOES_ON:
                    break
                if words and not words[-1].isalnum():
                    words.pop()
                place = rng.randrange(len(text))
                continue
            luck = rng.random() * (1 + 300 * len(self._places[word]) / len(text))
            if not word.isalpha() or luck >= strength * (_INVENTED + _EXCHANGED):
                words.append(word)
            else:
                words.append(
                    self.word() if luck < strength * _INVENTED else rng.choice(self._words)
                )
            place = 1 + (rng.choice(self._places[word]) if rng.random() < _JUMP else place)
        return words or self.sentence()
