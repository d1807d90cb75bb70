"""Reading translations out of a finished search, the best first."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, islice
from operator import itemgetter

from onmt_admix.smt.features import Features
from onmt_admix.smt.search import Arc, Hypothesis

Words = tuple[str, ...]

# Most paths only cut the same words into other phrases.
_PATHS_PER_TRANSLATION = 4


def best_translations(goal: Hypothesis, wanted: int) -> dict[Words, Features]:
    """Up to `wanted` different translations, each with the features of its best path."""
    found: dict[Words, Features] = {}
    for path in islice(_paths(goal), _PATHS_PER_TRANSLATION * wanted):
        words = tuple([word for arc in path for word in arc[2].words])
        if words not in found:
            found[words] = _features(path)
            if len(found) == wanted:
                break
    return found


def _paths(goal: Hypothesis) -> Iterator[list[Arc]]:
    """A path waits as its last arcs, and the rank of the arc before them. The rest is greedy."""
    tickets, ranked = count(), set()
    heap: list[tuple[float, int, Hypothesis, int, list[Arc]]] = [(0.0, next(tickets), goal, 0, [])]
    while heap:
        loss, _, hypothesis, rank, path = heappop(heap)
        while arcs := hypothesis.arcs:
            if hypothesis not in ranked:
                ranked.add(hypothesis)
                arcs.sort(key=itemgetter(0), reverse=True)
            if rank + 1 < len(arcs):
                worse = loss + arcs[rank][0] - arcs[rank + 1][0]
                heappush(heap, (worse, next(tickets), hypothesis, rank + 1, path))
            path = [arcs[rank], *path]
            hypothesis, rank = arcs[rank][1], 0
        yield path


def _features(path: list[Arc]) -> Features:
    _, _, options, fluencies, jumps = zip(*path, strict=True)
    phrases = Features(*map(sum, zip(*(option.features for option in options), strict=True)))
    return phrases._replace(language_model=sum(fluencies), distortion=sum(jumps))
