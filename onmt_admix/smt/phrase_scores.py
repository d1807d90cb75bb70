"""Each phrase pair's relative frequencies and lexical weights (Koehn, Och and Marcu 2003)."""

from collections.abc import Sequence

import numpy as np

from onmt_admix.smt.extraction import Spans, extract
from onmt_admix.smt.ngrams import Text, key
from onmt_admix.smt.phrase_table import ENTRY, PhraseTable, number_phrases
from onmt_admix.smt.reordering import orientation_scores, orientations


def score_phrases(
    source: Text, target: Text, alignments: Sequence[np.ndarray], longest: int
) -> PhraseTable:
    """Each alignment, of links [n, 2] between positions, gives an equal share of the counts."""
    found = [(links, *extract(source, target, links, longest)) for links in alignments]
    _, s_parts, t_parts = zip(*found, strict=True)
    keys, s_nodes = number_phrases(source, Spans.join(s_parts))
    _, t_nodes = number_phrases(target, t_spans := Spans.join(t_parts))
    _, seen, pair, count = np.unique(key(s_nodes, t_nodes), True, True, True)
    entries = np.zeros(len(seen), ENTRY)
    if len(entries):
        entries["start"], entries["length"] = t_spans.start[seen], t_spans.length[seen]
        entries["count"] = count / len(alignments)
        scores = np.full((4, len(seen)), -np.inf, np.float32)
        scores[0], scores[2] = (np.log(count / np.bincount(n)[n[seen]]) for n in (s_nodes, t_nodes))
        # A pair that occurs with several alignments gets its highest weights.
        np.maximum.at(scores[1], pair, _lexical_weights(source, target, alignments, t_parts))
        turned = [links[:, ::-1] for links in alignments]
        np.maximum.at(scores[3], pair, _lexical_weights(target, source, turned, s_parts))
        entries["scores"] = scores.T
        placed = np.concatenate([orientations(source, target, *part) for part in found])
        entries["orientations"] = orientation_scores(placed, pair, 1 / len(alignments))
    order = np.lexsort((-entries["scores"][:, 1::2].sum(1), -count, s_nodes[seen]))
    return PhraseTable.of(source, target, keys, s_nodes[seen][order], entries[order])


def _lexical_weights(
    given: Text, text: Text, alignments: Sequence[np.ndarray], spans: Sequence[Spans]
) -> np.ndarray:
    """log lex(span | its other side): over its words, the product of the mean w(word | linked).

    No link leaves a phrase pair, so a word's factor is the same in every span that holds it.
    """
    causes, positions = zip(*(_with_null(given, text, links) for links in alignments), strict=True)
    cause = given.ids[np.concatenate(causes)]
    _, pair, count = np.unique(key(cause, text.ids[np.concatenate(positions)]), False, True, True)
    shares = np.split(count[pair] / np.bincount(cause)[cause], np.cumsum(list(map(len, causes))))
    weights = []
    for w, at, part in zip(shares, positions, spans, strict=False):
        total, number = (np.bincount(at, x, len(text.ids))[text.is_word] for x in (w, None))
        logs = np.zeros(len(text.ids))
        logs[text.is_word] = np.log(total / number)
        through = np.cumsum(logs)
        weights.append(through[part.start + part.length - 1] - through[part.start - 1])
    return np.concatenate(weights, dtype=np.float32)


def _with_null(given: Text, text: Text, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A word without a link has one to NULL, for which position 0, a START, stands."""
    lone_given, lone = (
        np.flatnonzero(t.is_word & (np.bincount(links[:, side], minlength=len(t.ids)) == 0))
        for side, t in enumerate((given, text))
    )
    return (
        np.concatenate([links[:, 0], np.zeros_like(lone), lone_given]),
        np.concatenate([links[:, 1], lone, np.zeros_like(lone_given)]),
    )
