"""Tuning the weights for BLEU: translate, add the candidates to those known, choose anew."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from sacrebleu.metrics import BLEU

from onmt_admix.data.formats import Row
from onmt_admix.smt.decoder import LINES_PER_TASK, decoder_for
from onmt_admix.smt.expected_bleu import best_weights
from onmt_admix.smt.features import Features
from onmt_admix.smt.model import Model
from onmt_admix.smt.words import join, split_source
from onmt_admix.util.workers import chunked, map_ahead

_CANDIDATES = 50


def tune(
    model: Model,
    pairs: Sequence[Row],
    metric: BLEU,
    rounds: int,
    pool: Executor,
    log: Callable[[str], None],
) -> Model:
    """The model with the weights that scored best, of the first and those after each round."""
    known: list[np.ndarray] = []
    tried: list[tuple[float, Model]] = []
    decoder_for(model)
    for done in range(rounds + 1):
        work = partial(_candidates, model, metric, _CANDIDATES if done < rounds else 1)
        lists = list(chain.from_iterable(map_ahead(pool, work, chunked(pairs, LINES_PER_TASK))))
        length, wanted, *counts = np.sum([rows[0, -10:] for rows in lists], 0).astype(int)
        bleu = metric.compute_bleu(counts[:4], counts[4:], length, wanted, metric.smooth_method)
        log(f"Validation BLEU after {done} of {rounds} rounds of tuning: {bleu.score:.2f}")
        tried.append((bleu.score, model))
        if done < rounds:
            both = zip(known or lists, lists, strict=True)
            known = [np.unique(np.concatenate(rows), axis=0) for rows in both]
            weights = best_weights(known, np.array(model.weights))
            model = replace(model, weights=Features(*weights.tolist()))
    return max(reversed(tried), key=lambda result: result[0])[1]


def _candidates(model: Model, metric: BLEU, wanted: int, pairs: list[Row]) -> list[np.ndarray]:
    """For each pair, a row of features and BLEU's counts per translation, the best first."""
    lists, raw = [], model.settings.raw
    for source, reference in pairs:
        rows = []
        for words, features in decoder_for(model).best(split_source(source, raw), wanted).items():
            bleu = metric.corpus_score([join(words, raw)], [[reference]])
            rows.append([*features, bleu.sys_len, bleu.ref_len, *bleu.counts, *bleu.totals])
        # Rounding lets a candidate that is found again be known as the same.
        lists.append(np.array(rows).round(4))
    return lists
