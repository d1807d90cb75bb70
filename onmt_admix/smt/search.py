"""Beam search over phrases, with a distortion limit, future costs and recombination.

There is one stack for each number of source words translated. A stack is filled best first:
extensions wait in a heap by an estimate, and only the most promising meet the language models.
"""

from heapq import heapify, heappop, heapreplace
from typing import NamedTuple

import numpy as np
from numba import njit

from onmt_admix.smt.chart import Chart
from onmt_admix.smt.features import (
    AFTER,
    APART,
    BEFORE,
    DISTORTION,
    JUMPED_MARKS,
    MODELS,
    MONOTONE,
    SWAPPED,
)
from onmt_admix.smt.language_model import score_word, score_words

LONGEST_JUMP = 60  # what is translated beyond the first gap has to fit into one integer
# Extensions that are scored in full, for each hypothesis that a stack keeps.
_TRIED_PER_KEPT = 5


class Arc(NamedTuple):
    """A phrase, and the partial translation that it ends."""

    score: float
    outlook: float  # `score` and the future cost
    before: int  # the arc that it extends
    option: int
    start: int
    end: int
    gap: int  # the first word that is not translated
    beyond: int  # bit n is set if word gap + n is
    states: tuple[int, int, int]  # of the language models
    fluency: tuple[float, float, float]  # their log-probabilities of this phrase


@njit(cache=True, nogil=True)
def search(
    chart: Chart, bounds: np.ndarray, weights: np.ndarray, beam: int, distortion: int
) -> tuple[list[Arc], list[int], int]:
    """For one sentence's rows of `chart.bounds`: all arcs, for each the next best one that no
    later step can tell from it (or -1), and the last arc of the best translation."""
    length, longest = len(bounds), bounds.shape[1] - 1
    costs = _future_costs(chart, bounds)
    arcs = [Arc(0.0, 0.0, -1, -1, -1, 0, 0, 0, chart.first_states, (0.0, 0.0, 0.0))]
    worse, stacks = [-1], [[0]]
    for covered in range(1, length + 1):
        heap = [(0.0, 0, 0, 0, 0, 0.0)][:0]
        for size in range(1, min(longest, covered) + 1):
            for before in stacks[covered - size]:
                arc = arcs[before]
                # A span after the first gap must end within a jump of it, so no search gets stuck.
                for start in range(arc.gap, min(length, arc.gap + max(1, distortion - size + 1))):
                    option = int(bounds[start, size - 1])
                    if option == bounds[start, size] or abs(start - arc.end) > distortion:
                        continue
                    if arc.beyond >> (start - arc.gap) & (1 << size) - 1:
                        continue
                    gap, beyond = _cover(arc, start, size)
                    future = _future(costs, gap, beyond)
                    if start > arc.gap:  # the jump back is certain, so it is a future cost too
                        future += weights[DISTORTION] * (start + size - arc.gap)
                    hope = arc.score + future + chart.estimates[option]
                    hope += _order_score(chart, weights, arc, option, start, start + size)
                    heap.append((-hope, before, start, size, option, future))
        heapify(heap)
        first = len(arcs)
        while heap and len(arcs) - first < _TRIED_PER_KEPT * beam:
            cost, before, start, size, option, future = heap[0]
            if option + 1 < bounds[start, size]:
                cost += chart.estimates[option] - chart.estimates[option + 1]
                heapreplace(heap, (cost, before, start, size, option + 1, future))
            else:
                heappop(heap)
            step = before, option, start, size
            arcs.append(_extend(chart, weights, arcs[before], step, future, length))
            worse.append(-1)
        stacks.append(_recombine(arcs, worse, first, beam, covered == length))
    return arcs, worse, stacks[-1][0]


@njit(cache=True, inline="always")
def _extend(
    chart: Chart,
    weights: np.ndarray,
    arc: Arc,
    step: tuple[int, int, int, int],
    future: float,
    length: int,
) -> Arc:
    before, option, start, size = step
    gap, beyond = _cover(arc, start, size)
    score = arc.score + chart.scores[option]
    score += _order_score(chart, weights, arc, option, start, start + size)
    words = chart.model_words[:, chart.word_bounds[option] : chart.word_bounds[option + 1]]
    a, state_a = score_words(chart.models[0], arc.states[0], words[0])
    b, state_b = score_words(chart.models[1], arc.states[1], words[1])
    c, state_c = score_words(chart.models[2], arc.states[2], words[2])
    if gap == length:
        a += score_word(chart.models[0], state_a, chart.last_words[0])[0]
        b += score_word(chart.models[1], state_b, chart.last_words[1])[0]
        c += score_word(chart.models[2], state_c, chart.last_words[2])[0]
        last = BEFORE + (MONOTONE if start + size == length else APART)
        score += weights[last] * chart.features[option, last]
    score += weights[MODELS] * a + weights[MODELS + 1] * b + weights[MODELS + 2] * c
    states, end = (state_a, state_b, state_c), start + size
    return Arc(score, score + future, before, option, start, end, gap, beyond, states, (a, b, c))


@njit(cache=True)
def _recombine(arcs: list[Arc], worse: list[int], first: int, beam: int, whole: bool) -> list[int]:
    """The best arcs from `first` on that differ in a way that matters. The others hang on them."""
    stack, last = [0][:0], {}  # type: ignore[var-annotated]
    for n in first + np.argsort(np.array([-arc.outlook for arc in arcs[first:]]), kind="mergesort"):
        arc = arcs[n]
        key = (0, 0, 0, (0, 0, 0)) if whole else (arc.gap, arc.beyond, arc.end, arc.states)
        if key in last:
            worse[last[key]] = n
        elif len(stack) < beam:
            stack.append(n)
        last[key] = n
    return stack


@njit(cache=True, inline="always")
def orientation(arc: Arc, start: int, end: int) -> int:
    """Of a span towards the phrase before it."""
    return MONOTONE if start == arc.end else SWAPPED if end == arc.start else APART


@njit(cache=True, inline="always")
def jumped_marks(marks: np.ndarray, arc: Arc, option: int) -> int:
    return abs(marks[option, 0] - (marks[arc.option, 1] if arc.option >= 0 else 0))


@njit(cache=True, inline="always")
def _order_score(
    chart: Chart, weights: np.ndarray, arc: Arc, option: int, start: int, end: int
) -> float:
    turn, features = orientation(arc, start, end), chart.features
    score = weights[DISTORTION] * abs(start - arc.end)
    score += weights[JUMPED_MARKS] * jumped_marks(chart.marks, arc, option)
    score += weights[AFTER + turn] * features[option, AFTER + turn]
    if arc.option >= 0:
        score += weights[BEFORE + turn] * features[arc.option, BEFORE + turn]
    return score


@njit(cache=True, inline="always")
def _cover(arc: Arc, start: int, size: int) -> tuple[int, int]:
    if start > arc.gap:
        return arc.gap, arc.beyond | ((1 << size) - 1) << (start - arc.gap)
    gap, beyond = start + size, arc.beyond >> size
    while beyond & 1:
        gap, beyond = gap + 1, beyond >> 1
    return gap, beyond


@njit(cache=True, inline="always")
def _future(costs: np.ndarray, gap: int, beyond: int) -> float:
    total, at = 0.0, gap
    while beyond:
        if beyond & 1:
            total += costs[gap, at]
            gap = at + 1
        at, beyond = at + 1, beyond >> 1
    return total + costs[gap, -1]


@njit(cache=True)
def _future_costs(chart: Chart, bounds: np.ndarray) -> np.ndarray:
    """[start, end]: the best estimate for a span, over all ways to cut it into phrases."""
    length = len(bounds)
    costs = np.full((length + 1, length + 1), -np.inf)
    costs[length, length] = 0.0
    for start in range(length - 1, -1, -1):
        costs[start, start] = 0.0
        for size in range(1, bounds.shape[1]):
            if bounds[start, size - 1] < bounds[start, size]:
                head = chart.estimates[bounds[start, size - 1]]
                for end in range(start + size, length + 1):
                    costs[start, end] = max(costs[start, end], head + costs[start + size, end])
    return costs
