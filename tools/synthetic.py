"""A synthetic parallel corpus for the demo and the tests. Its scores say nothing of real text.

The source is verb-final with adjectives after nouns; the target is toy English.
"""

import random
import sys
from pathlib import Path

NOUNS = "cat dog bird horse child farmer teacher river garden window letter apple"
ADJECTIVES = "red small old quiet happy tall green clever"
VERBS = "sees likes finds follows paints carries hears draws"


def foreign(word: str) -> str:
    return word[::-1] + "o"


def pairs(count: int, seed: int) -> list[tuple[str, str]]:
    rng = random.Random(seed)

    def phrase() -> tuple[list[str], list[str]]:
        noun, adjectives = (
            rng.choice(NOUNS.split()),
            rng.sample(ADJECTIVES.split(), rng.randrange(3)),
        )
        return [foreign(word) for word in (noun, *adjectives)], ["the", *adjectives, noun]

    def pair() -> tuple[str, str]:
        subject, verb, thing = phrase(), rng.choice(VERBS.split()), phrase()
        source = [*subject[0], "ga", *thing[0], foreign(verb)]
        return " ".join(source), " ".join([*subject[1], verb, *thing[1]])

    return [pair() for _ in range(count)]


def write(stem: Path, corpus: list[tuple[str, str]]) -> None:
    for side, name in enumerate(("src", "tgt")):
        text = "".join(pair[side] + "\n" for pair in corpus)
        Path(f"{stem}.{name}").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    distinct = list(dict.fromkeys(pairs(3000, seed=1)))
    write(Path(sys.argv[1], "valid"), distinct[:200])
    write(Path(sys.argv[1], "train"), distinct[200:])
