"""From parallel text to a phrase table and language models."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from onmt_admix.data.alignment import align, align_by_subwords
from onmt_admix.smt.kneser_ney import estimate
from onmt_admix.smt.language_model import LanguageModel
from onmt_admix.smt.model import Tables
from onmt_admix.smt.ngrams import Text
from onmt_admix.smt.phrase_scores import score_phrases
from onmt_admix.smt.settings import Settings
from onmt_admix.smt.words import Words, bare, split_source, split_target, truecased, usual_capitals
from onmt_admix.util.errors import UserError
from onmt_admix.util.workers import start_pool

# Each alignment counts words as equal by so many letters, or splits the source by so many merges.
_STEMS, _MERGES = (5, None, 4, 3), (3000, 1000)
_ALIGNED_WORDS = 2_500_000  # a large corpus gets only the first few alignments
_MANY_FORMS = 0.1  # of the source's running words occur once. With fewer, subwords gain nothing
_OWN_CLASSES, _CLASS_ORDER = 200, 6


@dataclass(frozen=True)
class Material:
    """What a model is estimated from."""

    pairs: Sequence[Sequence[str]]
    raw: bool  # the text is not tokenised
    dictionary: Sequence[Sequence[str]] = field(default_factory=list)
    monolingual: Sequence[str] = field(default_factory=list)


def estimate_tables(material: Material, settings: Settings, seed: int, cores: int) -> Tables:
    raw, pairs = material.raw, [*material.pairs, *material.dictionary]
    sources = [[word.lower() for word in split_source(source, raw)] for source, _ in pairs]
    lines = [*(target for _, target in pairs), *material.monolingual]
    targets = truecased([split_target(line, raw) for line in lines])
    targets, monolingual = targets[: len(pairs)], targets[len(pairs) :]
    split = [pair for pair in zip(sources, targets, strict=True) if all(pair)]
    if not split:
        raise UserError("no training pair has words on both sides.")
    frequent = Counter(word for words in targets for word in words).most_common(_OWN_CLASSES)
    alphabet = "".join(sorted({character for source, _ in pairs for character in source}))
    sides = list(zip(*split, strict=True))
    sizes = [sum(len(bare(word)) for s in side for word in s) for side in sides]
    capitals, stretch = usual_capitals(material.pairs), sizes[1] / max(1, sizes[0])
    words = Words(raw, True, capitals, [word for word, _ in frequent], alphabet, stretch)

    source, target = map(Text, sides)
    aligners = _aligners(source)[: max(1, _ALIGNED_WORDS // len(target.ids))]
    with start_pool(min(cores, len(aligners))) as pool:
        aligning = [pool.submit(aligner, *sides, seed) for aligner in aligners]
        sentences = targets[: len(material.pairs)]
        models = [
            estimate(Text(sentences), settings.order),
            estimate(Text(list(map(words.word_class, s)) for s in sentences), _CLASS_ORDER),
            estimate(Text(monolingual), settings.order)
            if monolingual
            else LanguageModel.indifferent(),
        ]
        starts = np.stack([source.starts, target.starts], axis=1)
        alignments = [np.concatenate(list(map(np.add, x.result(), starts))) for x in aligning]
    phrases = score_phrases(source, target, alignments, settings.phrase_length)
    if not len(phrases.entries):
        raise UserError("no phrase pair was found. Give more sentence pairs.")
    return Tables(words, phrases, models)


def _aligners(source: Text) -> list[Callable[..., list[np.ndarray]]]:
    by_stems = [partial(align, stem=stem) for stem in _STEMS]
    if (np.bincount(source.ids) == 1).sum() < _MANY_FORMS * source.is_word.sum():
        return [*by_stems]
    return [*(partial(align_by_subwords, merges=merges) for merges in _MERGES), *by_stems]
