"""Reading translations out of a finished search, the best first."""

from heapq import heappop, heappush

import numpy as np
from numba import njit

from onmt_admix.smt.chart import Chart
from onmt_admix.smt.features import AFTER, APART, BEFORE, DISTORTION, JUMPED_MARKS, MODELS, MONOTONE
from onmt_admix.smt.search import Arc, jumped_marks, orientation, search

# Most paths only cut the same words into other phrases.
_PATHS_PER_TRANSLATION = 20


@njit(cache=True, nogil=True)
def best_translations(
    chart: Chart, bounds: np.ndarray, weights: np.ndarray, beam: int, distortion: int, wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `wanted` different translations: their words, each followed by -1, and features."""
    arcs, worse, goal = search(chart, bounds, weights, beam, distortion)
    # A path waits as its last arcs, in a linked list, and the arc before them. The rest is greedy.
    links, heap = [(0, -1)][:0], [(0.0, goal, -1)]
    words, features, seen = [0][:0], np.zeros((wanted, len(weights))), {0}
    found = 0
    for _ in range(_PATHS_PER_TRANSLATION * wanted):
        if not heap or found == wanted:
            break
        loss, arc, path = heappop(heap)
        while arc:
            if worse[arc] >= 0 and wanted > 1:
                heappush(heap, (loss + arcs[arc].score - arcs[worse[arc]].score, worse[arc], path))
            links.append((arc, path))
            arc, path = arcs[arc].before, len(links) - 1
        steps, spelling, first = [arcs[0]], 1, len(words)
        while path >= 0:
            arc, path = links[path]
            steps.append(arcs[arc])
            for n in range(
                chart.word_bounds[steps[-1].option], chart.word_bounds[steps[-1].option + 1]
            ):
                words.append(chart.words[n])
                spelling = spelling * 1_000_000_007 + chart.words[n] + 1
        if spelling in seen:
            del words[first:]
        else:
            seen.add(spelling)
            words.append(-1)
            _add_features(features[found], chart, steps)
            found += 1
    return np.array(words), features[:found]


@njit(cache=True)
def _add_features(total: np.ndarray, chart: Chart, steps: list[Arc]) -> None:
    features = chart.features
    for n in range(1, len(steps)):
        last, arc = steps[n - 1], steps[n]
        for column in range(MODELS):
            total[column] += features[arc.option, column]
        for model in range(len(arc.fluency)):
            total[MODELS + model] += arc.fluency[model]
        total[DISTORTION] += abs(arc.start - last.end)
        total[JUMPED_MARKS] += jumped_marks(chart.marks, last, arc.option)
        turn = orientation(last, arc.start, arc.end)
        total[AFTER + turn] += features[arc.option, AFTER + turn]
        if n > 1:
            total[BEFORE + turn] += features[last.option, BEFORE + turn]
    turn = MONOTONE if steps[-1].end == steps[-1].gap else APART
    total[BEFORE + turn] += features[steps[-1].option, BEFORE + turn]
