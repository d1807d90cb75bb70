"""The phrase table in Moses's text format, and a language model in ARPA's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from onmt_admix.smt.extraction import Spans
from onmt_admix.smt.language_model import LanguageModel
from onmt_admix.smt.ngrams import UNKNOWN, Text
from onmt_admix.smt.phrase_table import ENTRY, PhraseTable, number_phrases

# The fourth field, the alignment inside the pair, is optional and left empty.
_LINE = "%s ||| %s ||| %.6g %.6g %.6g %.6g |||  ||| %.6g %.6g %.6g"
_BLOCK = 2**16


def moses_lines(table: PhraseTable) -> Iterator[str]:
    sources = _spell(table.keys >> 32, table.keys & 0xFFFFFFFF, table.source_vocabulary)
    nodes = np.arange(len(sources)).repeat(np.diff(table.bounds))
    for start in range(0, len(nodes), _BLOCK):
        entries = table.entries[start : start + _BLOCK]
        scores, count = np.exp(entries["scores"].astype(float)), entries["count"][:, None]
        numbers = np.hstack([scores, (count / scores[:, [2, 0]]).round(2), count]).tolist()
        rows = zip(
            nodes[start : start + _BLOCK].tolist(), table.targets(entries), numbers, strict=True
        )
        yield from (_LINE % (sources[node], " ".join(words), *row) for node, words, row in rows)


def read_moses(path: Path) -> PhraseTable:
    with path.open(encoding="utf-8", newline="\n") as file:
        sources, targets, scores, _, counts = zip(*(x.split(" ||| ") for x in file), strict=True)
    source, target = (Text(phrase.split(" ") for phrase in side) for side in (sources, targets))
    keys, nodes = number_phrases(source, _sentences(source))
    entries, spans = np.zeros(len(nodes), ENTRY), _sentences(target)
    entries["start"], entries["length"] = spans.start, spans.length
    entries["scores"], entries["count"] = np.log(np.loadtxt(scores)), np.loadtxt(counts, usecols=2)
    order = np.argsort(nodes, kind="stable")
    return PhraseTable.of(source, target, keys, nodes[order], entries[order])


def _sentences(text: Text) -> Spans:
    return Spans(text.starts, np.flatnonzero(text.is_end) - text.starts)


def arpa_lines(model: LanguageModel) -> Iterator[str]:
    nodes = model.nodes[:-1]
    parents = np.arange(len(nodes)).repeat(np.diff(model.nodes["children"]))
    ngrams = [UNKNOWN, *_spell(parents, nodes["word"][1:], model.vocabulary)[1:]]
    # The n-grams of a length end where the children of the last ones begin.
    ends = [0, int(model.nodes["children"][1])]
    while ends[-1] < len(nodes):
        ends.append(int(model.nodes["children"][ends[-1]]))
    yield "\\data\\"
    yield from (f"ngram {n}={size}" for n, size in enumerate(np.diff(ends), 1))
    backoffs = [0.0, *nodes["backoff"][1:].tolist()]
    probabilities = nodes["probability"].tolist()
    for n in range(1, len(ends)):
        yield f"\n\\{n}-grams:"
        for node in range(ends[n - 1], ends[n]):
            backoff = f"\t{backoffs[node]:.7f}" if n + 1 < len(ends) else ""
            yield f"{probabilities[node]:.7f}\t{ngrams[node]}{backoff}"
    yield "\n\\end\\"


def read_arpa(path: Path) -> LanguageModel:
    """For a file whose n-grams of each length are in the order of their words."""
    nodes, index, keys, values = {"": 0}, dict[str, int](), [], [(0.0, 0.0)]
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            probability, *fields = line.rstrip("\n").split("\t")
            if fields and fields[0] == UNKNOWN:
                values[0] = float(probability), 0.0
            elif fields:
                context, _, word = fields[0].rpartition(" ")
                keys.append(nodes[context] << 32 | index.setdefault(word, len(index)))
                values.append((float(probability), float(fields[1]) if fields[1:] else 0.0))
                nodes[fields[0]] = len(keys)
    return LanguageModel.of(list(index), np.array(keys), *np.array(values).T)


def _spell(parents: np.ndarray, words: np.ndarray, vocabulary: list[str]) -> list[str]:
    """The text of each node of a tree."""
    texts = [""]
    for parent, word in zip(parents.tolist(), words.tolist(), strict=True):
        texts.append(f"{texts[parent]} {vocabulary[word]}" if parent else vocabulary[word])
    return texts
