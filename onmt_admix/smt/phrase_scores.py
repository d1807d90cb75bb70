"""Each phrase pair's relative frequencies and lexical weights (Koehn, Och and Marcu 2003)."""

from collections.abc import Iterator

import numpy as np

from onmt_admix.smt.extraction import Spans, extract
from onmt_admix.smt.ngrams import Text, rows
from onmt_admix.smt.phrase_table import Entry


def score_phrases(source: Text, target: Text, links: np.ndarray, longest: int) -> Iterator[Entry]:
    """In the phrase table's order."""
    s_spans, t_spans = extract(source, target, links, longest)
    s_ids, t_ids = _phrase_ids(source, s_spans, longest), _phrase_ids(target, t_spans, longest)
    _, seen, pair, count = np.unique(
        s_ids << 32 | t_ids, return_index=True, return_inverse=True, return_counts=True
    )
    s_count, t_count = np.bincount(s_ids)[s_ids[seen]], np.bincount(t_ids)[t_ids[seen]]
    # A pair that occurs with several alignments gets its highest weight.
    t_lex, s_lex = np.zeros((2, len(seen)))
    np.maximum.at(t_lex, pair, _lexical_weights(source, target, links, t_spans))
    np.maximum.at(s_lex, pair, _lexical_weights(target, source, links[:, ::-1], s_spans))

    order = np.lexsort((-t_lex * s_lex, -count, s_ids[seen]))
    seen = seen[order]
    for s, t, (both, of_s, of_t, lex_t, lex_s) in zip(
        source.spell(s_spans.start[seen], s_spans.length[seen]),
        target.spell(t_spans.start[seen], t_spans.length[seen]),
        rows(*(column[order] for column in (count, s_count, t_count, t_lex, s_lex))),
        strict=True,
    ):
        yield Entry(s, t, (both / of_s, lex_t, both / of_t, lex_s), (of_t, of_s, both))


def _phrase_ids(text: Text, spans: Spans, longest: int) -> np.ndarray:
    """Equal for equal words, and ordered by length and then by words."""
    ids, shorter = np.empty(len(spans.start), np.int64), 0
    for length, ngrams in enumerate(text.ngrams(longest), 1):
        chosen = spans.length == length
        ids[chosen] = shorter + ngrams.at[spans.start[chosen]].astype(np.int64)
        shorter += len(ngrams.first)
    return ids


def _lexical_weights(given: Text, text: Text, links: np.ndarray, spans: Spans) -> np.ndarray:
    """lex(span | its other side): the product over its words of the mean w(word | linked word).

    No link leaves a phrase pair, so a word's factor is the same in every span that holds it.
    """
    lone_given, lone = (
        np.flatnonzero(t.is_word & (np.bincount(links[:, side], minlength=len(t.ids)) == 0))
        for side, t in enumerate((given, text))
    )
    # A word without a link has one to NULL, for which position 0, a START, stands.
    causes = given.ids[np.concatenate([links[:, 0], np.zeros_like(lone), lone_given])]
    positions = np.concatenate([links[:, 1], lone, np.zeros_like(lone_given)])
    _, pair, count = np.unique(
        causes.astype(np.int64) << 32 | text.ids[positions], return_inverse=True, return_counts=True
    )
    w = count[pair] / np.bincount(causes)[causes]
    total, number = (np.bincount(positions, x, len(text.ids))[text.is_word] for x in (w, None))
    logs = np.zeros(len(text.ids))
    logs[text.is_word] = np.log(total / number)
    through = np.cumsum(logs)
    return np.exp(through[spans.start + spans.length - 1] - through[spans.start - 1])
