"""What `admix_splice` needs of its corpora: their aligned phrases, and made-up words."""

from argparse import Namespace
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex

from onmt_admix.core.batching import Sentences
from onmt_admix.core.splicing import Phrases, Splicer
from onmt_admix.data.alignment import align
from onmt_admix.data.codec import Codec
from onmt_admix.data.made_up import MadeUp
from onmt_admix.data.pieces import parts
from onmt_admix.host.text.tokenisers import text_in
from onmt_admix.smt.extraction import extract
from onmt_admix.smt.ngrams import Text, key
from onmt_admix.smt.phrase_table import number_phrases

_LONGEST = 2, 3  # words, of the source and of the target
_MADE_UP_WORDS, _STEM = 20_000, 5
_WORDY = regex.compile(r"[^\P{L}\p{Han}]|[\p{M}\p{N}]")


class _Words:
    """One side's subwords, grouped into words. Tags, and start and end tokens, are in none."""

    def __init__(self, sentences: Sentences, tokens: Sequence[str]):
        heads, texts, tails = zip(*map(_parts, tokens), strict=True)
        spaced = "▁" in heads
        ids = sentences.ids[:, 0]
        before = np.array([head != "▁" if spaced else bool(head) for head in heads])[ids]
        after = np.array(list(map(bool, tails)))[ids]
        wordy = np.array([not text or bool(_WORDY.search(text)) for text in texts])[ids]
        place = np.arange(len(ids)) - sentences.starts.repeat(sentences.lengths)
        first, last = sentences.margins.T.repeat(sentences.lengths, axis=1)
        inside = (place >= first) & (place < sentences.lengths.repeat(sentences.lengths) - last)
        goes_on = (
            (place > first) & inside & wordy & np.roll(wordy, 1) & (before | np.roll(after, 1))
        )
        starts = np.flatnonzero(inside & ~goes_on)
        ends = 1 + np.flatnonzero(inside & ~np.roll(goes_on, -1))
        pieces = [texts[n] for n in ids.tolist()]
        words = ["".join(pieces[a:b]) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        bounds = np.searchsorted(starts, [*sentences.starts, len(ids)]).tolist()
        self.sentences = [words[a:b] for a, b in pairwise(bounds)]
        self.text = Text(self.sentences)
        # By position in `text`: each word's subwords, and whether it touches its neighbours.
        self.starts, self.ends, self.before, self.after, self.letters = np.zeros(
            (5, len(self.text.ids)), int
        )
        at = self.text.is_word
        self.starts[at], self.ends[at] = starts, ends
        self.before[at], self.after[at] = before[starts], after[ends - 1]
        self.letters[at] = [any(map(str.isalnum, word)) for word in words]


def _parts(token: str) -> tuple[str, str, str]:
    """SentencePiece's mark can stand alone, as the empty start of a word."""
    return (token, "", "") if token == "▁" else parts(token)


def build_splicer(
    src: Sentences, tgt: Sentences, opt: Namespace, vocabs: dict[str, Any]
) -> Splicer:
    tokens = {side: vocabs[side].ids_to_tokens for side in ("src", "tgt")}
    source, target = _Words(src, tokens["src"]), _Words(tgt, tokens["tgt"])
    made_up = _made_up(source, Codec(text_in(opt), tokens), vocabs, src.ids.shape[1])
    words = np.array(list(map(len, source.sentences)))
    return Splicer((src, tgt), words, _phrases(source, target), made_up)


def _phrases(source: _Words, target: _Words) -> Phrases:
    """The short phrase pairs whose first and last words are linked, and are no punctuation."""
    sides = source, target
    origins = np.stack([side.text.starts for side in sides], axis=1)
    by_pair = align(source.sentences, target.sentences, 1, _STEM)
    links = np.concatenate(list(map(np.add, by_pair, origins)))
    spans = extract(source.text, target.text, links, max(_LONGEST))
    edges = [(span.start, span.start + span.length - 1) for span in spans]
    fit = spans[0].length <= _LONGEST[0]
    for n, side in enumerate(sides):
        linked = np.bincount(links[:, n], minlength=len(side.letters)) * side.letters > 0
        fit &= linked[edges[n][0]] & linked[edges[n][1]]
    kept = np.flatnonzero(fit)[np.argsort(spans[0].start[fit], kind="stable")]
    (s_first, s_last), (t_first, t_last) = ((first[kept], last[kept]) for first, last in edges)
    nodes = (
        number_phrases(side.text, span)[1][kept] for side, span in zip(sides, spans, strict=True)
    )
    s_ids, t_ids = source.text.ids, target.text.ids
    neighbours = [
        key(s_ids[s_first - 1], t_ids[t_first - 1]),
        key(s_ids[s_last + 1], t_ids[t_last + 1]),
        key(t_ids[t_first - 1], t_ids[t_last + 1]),
    ]
    glue = (
        source.before[s_first],
        source.after[s_last],
        target.before[t_first],
        target.after[t_last],
    )
    places = (
        source.starts[s_first],
        source.ends[s_last],
        target.starts[t_first],
        target.ends[t_last],
    )
    return Phrases(
        np.searchsorted(source.text.starts, s_first, "right") - 1,
        np.stack(places, axis=1).reshape(-1, 2, 2),
        np.unique(key(*nodes), return_inverse=True)[1],
        np.stack(glue, axis=1) @ [1, 2, 4, 8],
        np.stack(neighbours, axis=1),
        source.text.is_start[s_first - 1] & source.text.is_end[s_last + 1],
    )


def _made_up(
    source: _Words, codec: Codec, vocabs: dict[str, Any], fields: int
) -> tuple[Sentences, Sentences]:
    """Those that both vocabularies can spell. None can be given source features."""
    maker, spelt = MadeUp(source.sentences), []
    for word in dict.fromkeys(maker.word() for _ in range(_MADE_UP_WORDS * (fields == 1))):
        both = [codec.split(word, side) for side in ("src", "tgt")]
        known = all(x in vocabs["src"] for x in both[0]) and all(
            x in vocabs["tgt"] for x in both[1]
        )
        ends = not any(parts(pieces[-1])[2] for pieces in both)  # or it would join the next word
        if known and ends and codec.decode(both[1]) == word:
            spelt.append((vocabs["src"](both[0]), vocabs["tgt"](both[1])))
    src, tgt = (
        Sentences(
            np.array([n for word in spelt for n in word[side]], np.int32).reshape(-1, width),
            np.array([len(word[side]) for word in spelt], int),
            np.zeros((len(spelt), 2), int),
        )
        for side, width in enumerate((fields, 1))
    )
    return src, tgt
