"""Beam search over phrases, with a distortion limit, future costs and recombination.

There is one stack for each number of source words translated. A stack is filled by cube pruning:
extensions wait in a heap by an estimate, and only the most promising meet the language model.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from heapq import heapify, heappop, heappush, heapreplace, nlargest
from itertools import count
from operator import attrgetter

import kenlm

from onmt_admix.smt.features import Features
from onmt_admix.smt.ngrams import END
from onmt_admix.smt.options import Chart, Option

# Extensions that are scored in full, for each hypothesis that a stack keeps.
_TRIED_PER_KEPT = 5

# One way to reach a hypothesis: the score, the hypothesis before it, the phrase, the language
# model's log-probability of that, and the jump. Plain tuples keep the inner loop fast.
Arc = tuple[float, "Hypothesis", Option, float, int]
# A span that can come next: its start and end, then the coverage and future cost after it.
_Move = tuple[int, int, int, float, list[Option]]


@dataclass(slots=True, eq=False)
class Hypothesis:
    """All partial translations that no later step can tell apart."""

    coverage: int  # bit n is set if source word n is translated
    end: int  # of the last source span
    state: kenlm.State
    score: float
    outlook: float  # `score` and the future cost
    arcs: list[Arc]


class Search:
    """The search for one sentence, of one word or more."""

    def __init__(
        self, chart: Chart, lm: kenlm.Model, weights: Features, beam: int, distortion: int
    ):
        self._chart, self._lm, self._weights = chart, lm, weights
        self._beam, self._distortion = beam, distortion
        self._length = max(end for _, end in chart)
        self._ends: list[list[int]] = [[] for _ in range(self._length)]  # by start
        for start, end in chart:
            self._ends[start].append(end)
        self._future = self._future_costs()
        self._heaps: list[list[tuple]] = [[] for _ in range(self._length + 1)]
        self._tickets = count()  # settle ties in a heap

    def run(self) -> Hypothesis:
        """The hypothesis in which all whole translations end."""
        state = kenlm.State()
        self._lm.BeginSentenceWrite(state)
        stack = [Hypothesis(0, 0, state, 0.0, 0.0, [])]
        for covered in range(self._length):
            self._queue_extensions(stack, covered)
            stack = self._fill_stack(covered + 1)
        return stack[0]

    def _future_costs(self) -> list[list[float]]:
        """[start][end]: the best estimate for a span, over all ways to cut it into phrases."""
        costs = [[-math.inf] * (self._length + 1) for _ in range(self._length + 1)]
        for start in reversed(range(self._length + 1)):
            costs[start][start] = 0.0
            for cut in self._ends[start] if start < self._length else ():
                head = self._chart[start, cut][0].estimate
                costs[start] = list(map(max, costs[start], (head + x for x in costs[cut])))
        return costs

    def _moves(self, coverage: int) -> list[_Move]:
        """A span after the first gap must end within a jump of it, so no search gets stuck."""
        gaps, left = [], ~coverage & ((1 << self._length) - 1)
        while left:
            lowest = left & -left
            left += lowest  # the carry clears the lowest run of ones, and sets the bit after it
            after = left & -left
            left -= after
            gaps.append((lowest.bit_length() - 1, after.bit_length() - 1))
        costs, first = self._future, gaps[0][0]
        reach, total, moves = first + self._distortion, sum(costs[a][b] for a, b in gaps), []
        for low, high in gaps:
            others = total - costs[low][high]
            for start in range(low, min(high, max(reach, first + 1))):
                for end in self._ends[start]:
                    if end > high or (start > first and end > reach):
                        break
                    future = others + costs[low][start] + costs[end][high]
                    if start > first:  # the jump back is certain, so it is a future cost too
                        future += self._weights.distortion * (end - first)
                    covering = coverage | (1 << end) - (1 << start)
                    moves.append((start, end, covering, future, self._chart[start, end]))
        return moves

    def _queue_extensions(self, stack: list[Hypothesis], covered: int) -> None:
        """Hypotheses with one coverage and end form a grid with a span's options, best first."""
        groups: dict[int, dict[int, list[Hypothesis]]] = defaultdict(lambda: defaultdict(list))
        for hypothesis in stack:
            groups[hypothesis.coverage][hypothesis.end].append(hypothesis)
        for coverage, by_end in groups.items():
            for start, end, covering, future, options in self._moves(coverage):
                heap = self._heaps[covered + end - start]
                for last, group in by_end.items():
                    if (jump := abs(start - last)) <= self._distortion:
                        toll = self._weights.distortion * jump
                        cost = -(toll + future + group[0].score + options[0].estimate)
                        grid = (group, options, covering, end, jump, toll, future)
                        heap.append((cost, next(self._tickets), 0, 0, grid))

    def _fill_stack(self, covered: int) -> list[Hypothesis]:
        heap, whole = self._heaps[covered], covered == self._length
        lm_score, lm_weight = self._lm.BaseScore, self._weights.language_model
        new_state, tickets = kenlm.State, self._tickets
        stack: dict[tuple | None, Hypothesis] = {}
        heapify(heap)
        for _ in range(_TRIED_PER_KEPT * self._beam):
            if not heap:
                break
            cost, _, row, column, grid = heap[0]
            group, options, coverage, end, jump, toll, future = grid
            before, option = group[row], options[column]
            # Each cell of a grid is queued once: by the one to its left, or else the one above.
            if column + 1 < len(options):
                right = cost + option.estimate - options[column + 1].estimate
                heapreplace(heap, (right, next(tickets), row, column + 1, grid))
            else:
                heappop(heap)
            if not column and row + 1 < len(group):
                below = cost + before.score - group[row + 1].score
                heappush(heap, (below, next(tickets), row + 1, 0, grid))

            state, fluency = before.state, 0.0
            for word in (*option.words, END) if whole else option.words:
                fluency += lm_score(state, word, state := new_state())
            score = before.score + toll + option.score + lm_weight * fluency
            arc = (score, before, option, fluency, jump)
            key = None if whole else (coverage, end, state)
            if (same := stack.get(key)) is None:
                stack[key] = Hypothesis(coverage, end, state, score, score + future, [arc])
            else:
                same.arcs.append(arc)
                if score > same.score:
                    same.score, same.outlook = score, score + future
        heap.clear()
        return nlargest(self._beam, stack.values(), key=attrgetter("outlook"))
