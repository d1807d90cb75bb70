"""Learning BPE merges and building the vocabulary, both from one count of the training tokens."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyonmttok

from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines
from onmt_admix.util.lines import escape, read_lines, tidy
from onmt_admix.util.workers import progress

# Options of the host's onmt_tokenize transform. Joiners record where there was no space, so that
# the split can be undone. Substitution would turn the Chinese ： and ％ into : and % for good.
PRETOKENIZED: dict[str, Any] = {"mode": "space", "joiner_annotate": True, "no_substitution": True}
RAW: dict[str, Any] = {
    **PRETOKENIZED,
    "mode": "aggressive",
    "segment_alphabet": ["Han"],
    "allow_isolated_marks": True,
}
JOINER = "￭"
# One that is not closed before a space would be a token with a space, which no vocabulary can hold.
STRAY_PLACEHOLDER = re.compile(r"｟(?![^\s｟｠]*｠)")
SAMPLE_WORDS, SAMPLE_TOKENS = 100_000, 20_000_000
_MUCH_SHORTER = 0.85
_PRIVATE = 0xF0000
FIRST_HAN = "\u2e80"


def without_marks(text: str) -> str:
    """Put look-alikes for the joiner, the host's feature separator and a stray placeholder."""
    return STRAY_PLACEHOLDER.sub("⦅", text.replace(JOINER, "■").replace("￨", "￤"))


def count_tokens(options: Mapping[str, Any], sides: Sequence[str]) -> list[Counter[str]]:
    """For the lines of each side, the tokens that the host's tokeniser gives before BPE."""
    tokenizer = pyonmttok.Tokenizer(**options)
    counts = []
    for text in sides:
        # Tokenising each distinct word once is several times faster than tokenising the lines.
        words = Counter(chain.from_iterable(map(str.split, escape(text).split("\n"))))
        # A run of letters is already one token.
        mixed = [w for w in words if not (w.isalpha() and (w.isascii() or max(w) < FIRST_HAN))]
        words.update(_recount([(word, words.pop(word)) for word in mixed], tokenizer))
        counts.append(words)
    return counts


def _recount(counts: Iterable[tuple[str, int]], split: Callable[[str], list[str]]) -> Counter[str]:
    pieces: dict[str, int] = {}
    for word, count in counts:
        for piece in split(word):
            pieces[piece] = pieces.get(piece, 0) + count
    return Counter(pieces)


def learn_merges(tokens: Counter[str], merges: int, sampled: bool) -> list[str]:
    """The lines of a BPE model. `sampled` bounds the time, by leaving out rare words."""
    learner = pyonmttok.BPELearner(pyonmttok.Tokenizer(**PRETOKENIZED), symbols=merges)
    words = tokens.most_common(max(SAMPLE_WORDS, 6 * merges) if sampled else None)
    rate = min(1.0, SAMPLE_TOKENS / tokens.total()) if sampled else 1.0
    for word, count in progress(words, "Learning subwords", "words"):
        repeats = math.ceil(count * rate)
        for done in range(0, repeats, 10_000):  # the learner takes text, not counts
            learner.ingest(f"{word.strip(JOINER)} " * min(10_000, repeats - done))
    # The learner fails with nothing to merge, as in pure Chinese. One pair is too rare to learn.
    learner.ingest("\U0010fffd\U0010fffc")
    with TemporaryDirectory() as folder:
        learner.learn(str(path := Path(folder, "merges")))
        return path.read_bytes().decode().split("\n")[:-1]


def more_merges(known: Sequence[str], tokens: Counter[str], merges: int) -> list[str]:
    """A BPE model with further merges, learnt from the pieces that it makes of the tokens.

    A new piece has to be learnt, so there are none unless they make the text much shorter.
    """
    split, letters = token_splitter(known), dict[str, str]()
    # To the learner, each piece is one private character.
    spelt: Counter[str] = Counter()
    for token, count in tokens.items():
        pieces = [piece.strip(JOINER) for piece in split(token)]
        spelt["".join(letters.setdefault(p, chr(_PRIVATE + len(letters))) for p in pieces)] += count
    pieces_of = {ord(letter): piece for piece, letter in letters.items()}
    learnt = (line.translate(pieces_of) for line in learn_merges(spelt, merges, True)[1:])
    grown = list(dict.fromkeys([*known, *learnt]))
    before, after = (
        sum(count * len(way(token)) for token, count in tokens.items())
        for way in (split, token_splitter(grown))
    )
    return grown if after < _MUCH_SHORTER * before else list(known)


def letter_forms(tokens: Counter[str]) -> list[str]:
    """Each letter and digit of an alphabet, as a word's last piece and as another."""
    letters = {c for token in tokens for c in token if c.isalnum() and c < FIRST_HAN}
    return [letter + mark for letter in sorted(letters) for mark in ("", JOINER)]


def read_merges(path: Path) -> list[str]:
    lines = map(tidy, read_lines(path))
    merges = [next(lines, "")]
    if merges != ["#version: 0.2"]:
        raise UserError(f"{path}, line 1: expected `#version: 0.2`, as subword-nmt writes it.")
    for number, line in enumerate(lines, 2):
        if line and len(line.split()) != 2:
            raise UserError(f"{path}, line {number}: a merge is two symbols with a space between.")
        merges += [line] if line else []
    if len(merges) == 1:
        raise UserError(f"{path} holds no merges.")
    return merges


def token_splitter(merges: Sequence[str]) -> Callable[[str], list[str]]:
    """From one token to its subwords, given the lines of a BPE model."""
    with TemporaryDirectory() as folder:
        write_lines(model := Path(folder, "merges"), merges)
        tokenizer = pyonmttok.Tokenizer(**PRETOKENIZED, bpe_model_path=str(model))

    def split(token: str) -> list[str]:
        pieces = tokenizer(token.strip(JOINER))
        if pieces and token[0] == JOINER:
            pieces[0] = JOINER + pieces[0]
        if pieces and token[-1] == JOINER:
            pieces[-1] += JOINER
        return pieces

    return split


def split_tokens(tokens: Counter[str], merges: Sequence[str]) -> Counter[str]:
    """The counts of the subwords that the tokens are split into."""
    split = token_splitter(merges)
    return _recount(progress(tokens.items(), "Building the vocabulary", "words"), split)


def write_vocabulary(subwords: Counter[str], path: Path) -> None:
    """In the format of `onmt_build_vocab`."""
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{subword}\t{count}\n" for subword, count in subwords.most_common())
