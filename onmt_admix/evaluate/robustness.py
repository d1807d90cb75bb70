"""The paper's Table 3: text in which 0 to 3 words per sentence give way to their neighbours."""

import random
from collections.abc import Sequence
from pathlib import Path

import regex
import torch

from onmt_admix.data.readers.aligned import read_text
from onmt_admix.evaluate.scores import Lines
from onmt_admix.host.model.conversion import SavedModel
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import write_lines

LEVELS = 4
NEIGHBOURS = 5
# A Han character, or a run of other letters that is no part of an entity, subword or placeholder.
_WORD = regex.compile(
    r"(?:&\w+;|｟[^｠]*｠|\S*(?:@@|￭) ?\S*)(*SKIP)(*FAIL)|\p{Han}|[^\W\d_\p{Han}]+"
)


def write_noisy(model: Path, source: Path, output: Path, seed: int) -> None:
    """`LEVELS` copies of the text, end to end. Each changes one more word per sentence."""
    lines = list(read_text(source))
    neighbours = _neighbours(model, sorted({w for line in lines for w in _WORD.findall(line)}))
    if not neighbours:
        raise UserError(f"{model} knows too few of the words of {source} to find neighbours.")
    rng = random.Random(seed)
    levels: list[list[str]] = [[] for _ in range(LEVELS)]
    for line in lines:
        words = [word for word in _WORD.finditer(line) if word[0] in neighbours]
        chosen = rng.sample(words, min(len(words), LEVELS - 1))
        changes = [(word.start(), word.end(), rng.choice(neighbours[word[0]])) for word in chosen]
        for count, level in enumerate(levels):
            noisy = line
            for start, end, other in sorted(changes[:count], reverse=True):
                noisy = noisy[:start] + other + noisy[end:]
            level.append(noisy)
    write_lines(output, (line for level in levels for line in level))


def split_levels(lines: Lines) -> list[Lines]:
    size = len(lines) // LEVELS
    return [lines[level * size : (level + 1) * size] for level in range(LEVELS)]


def _neighbours(model: Path, words: Sequence[str]) -> dict[str, list[str]]:
    """The nearest by cosine, among those `words` that the model has one embedding for.

    The candidates come from the text, since in a shared vocabulary a word's nearest neighbour
    is its translation.
    """
    saved = SavedModel(model)
    tokens, table = saved.vocabularies["src"], saved.source_embeddings()
    ids = {token: i for i, token in enumerate(tokens)}
    known = {}
    for word in words:
        spellings = (
            f"▁{word}",
            word,
            *([f"￭{word}", f"{word}￭"] if regex.match(r"\p{Han}", word) else []),
        )
        if spelling := next((spelling for spelling in spellings if spelling in ids), None):
            known[word] = ids[spelling]
    if len(known) < 2:
        return {}
    names, vectors = list(known), torch.nn.functional.normalize(table[list(known.values())].float())
    nearest = []
    for start in range(0, len(names), 1024):
        similarity = vectors[start : start + 1024] @ vectors.T
        similarity.diagonal(start).fill_(-torch.inf)
        nearest += similarity.topk(min(NEIGHBOURS, len(names) - 1)).indices.tolist()
    return {word: [names[i] for i in row] for word, row in zip(names, nearest, strict=True)}
