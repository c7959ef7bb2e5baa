"""Checks of a puzzle's `heuristic`: it must be zero at a goal, and fall along no move by more than the move's cost.

A search checks the edges that it makes, but an estimate that is too high hides exactly the edges which would expose it.
So probes also go on from the states that the search left unexpanded, and outwards from the start and the goal.
"""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from heapq import heappop, heappush
from itertools import count, islice
from math import inf
from random import Random
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.dijkstra import costs_to
from puzzlekit.engines.hints.probe import Probe, nearest_first, shown
from puzzlekit.engines.hints.refutation import ShortSearch
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Attempt
from puzzlekit.model.costs import excess, plus, units
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.soundness import same_state
from puzzlekit.model.text import brief, printable

Trail = Iterable[tuple[State, float]]  # states along a solution, each with the cost of getting there

_START_STEPS = 1500
_GOAL_STEPS = 2000
_FRONTIER_STEPS = 15_000  # for one move onward from each unexpanded state of one kind
_DESCENT_STEPS = 3000
_MOST_DESCENTS = 4  # from one kind of state
_MOST_SAMPLED = 1 << 14
# An excess counts as rounding if it is at most one such part of the estimate, or of the cheapest move's cost.
_PARTS_OF_ESTIMATE = 10**12
_PARTS_OF_COST = 10**9


class EstimateProbe(Probe):
    """Checks the estimate along every move from the states that it expands."""

    def __init__(self, job: Job, start: State) -> None:
        super().__init__(job, "heuristic")
        self.has_seen_rounding = False
        self._start = start
        self._estimates: dict[State, float] = {}
        self._moves: dict[State, list[tuple[Move, float, State]]] = {}  # with their costs
        self._cut_short: set[State] = set()  # states of which only some moves are listed
        self._goals: list[State] = []
        self._least_cost: float = 0 if self.task.has_costs else 1  # of those above 0, once one is known

    def expand(self, state: State, *, wholly: bool = False) -> list[State]:
        """Check the moves from a state, and return its successors.

        `wholly` lifts the limits on one state's moves and time. Use it only for a state that a search has expanded.
        """
        self.steps += 1
        if state not in self._moves or (wholly and state in self._cut_short):
            known_goals = len(self._goals)
            self._moves[state] = self.run(partial(self._estimated_moves, wholly=wholly), state) or []
            self._cut_short.discard(state)
            if self.was_cut_short:
                self._cut_short.add(state)
            for goal in self._goals[known_goals:]:
                self._check_remaining(goal, 0)
            if not self.job.trusts_hints:
                self._check_consistency(state)
        return [after for _, _, after in self._moves[state]]

    def expand_all(self, states: Iterable[State], steps: float) -> None:
        for state in self.within(steps, states):
            self.expand(state)

    def _estimate(self, state: State) -> float:
        if state not in self._estimates:
            self._estimates[state] = self.task.estimate(state)
            if self.task.is_goal(state):
                self._goals.append(state)
        return self._estimates[state]

    def _estimated_moves(self, state: State, *, wholly: bool) -> list[tuple[Move, float, State]]:
        self._estimate(state)
        moves = []
        for move, after in self.task.puzzle.successors(state) if wholly else self.moves(state):
            self._estimate(after)
            cost = self.task.cost(state, move) if self.task.has_costs else 1
            if cost and not 0 < self._least_cost <= cost:
                self._least_cost = cost
            moves.append((move, cost, after))
        return moves

    def _exceeds(self, estimate: float, cost: float, rest: float) -> bool:
        """Whether the estimate is above `cost + rest` by more than rounding explains. Whole numbers are exact."""
        if type(estimate) is type(cost) is type(rest) is int:
            return estimate > cost + rest
        if inf in (estimate, rest):
            return rest != inf
        over = units(estimate) - units(cost) - units(rest)
        if over <= 0:
            return False
        if not any(isinstance(number, float | Decimal) and number != int(number) for number in (estimate, cost, rest)):
            return True
        at_start = self._estimates.get(self._start, inf)
        scale = units(estimate if at_start == inf else max(estimate, at_start))
        if over * _PARTS_OF_ESTIMATE > scale and over * _PARTS_OF_COST > units(self._least_cost):
            return True
        self.has_seen_rounding = True
        return False

    def _check_consistency(self, state: State) -> None:
        for move, cost, after in self._moves[state]:
            here, there = self._estimates[state], self._estimates[after]
            if not self.has_failed and self._exceeds(here, cost, there):
                if after in self._goals:
                    self._check_remaining(state, cost)
                self.reject(
                    f"is not consistent: it gives {printable(here)} in {shown(self.task, state)}, but "
                    f"{printable(there)} after the move {brief(self.task.puzzle.format_move(move))}, which costs "
                    f"{printable(cost)}.",
                    "If it is never too high, say so with --trust-hints (trust_hints=True).",
                )

    def _check_remaining(self, state: State, remaining: float) -> None:
        """`remaining` is the cost of a real path to a goal, so no trust excuses an estimate above it."""
        estimate = self._estimates[state]
        if not self.has_failed and self._exceeds(estimate, remaining, 0):
            truth = "which is a goal" if state in self._goals else f"from which a solution costs {printable(remaining)}"
            self.reject(f"is too high: it gives {printable(estimate)} in {shown(self.task, state)}, {truth}.")

    def check_trail(self, trail: Trail, total: float) -> None:
        for state, spent in self.within(inf, trail):
            if self.run(self._estimate, state) is not None:
                self._check_remaining(state, excess(total, spent))

    def check_paths(self) -> None:
        """Check each estimate against the cheapest path to a goal that uses only the moves seen so far."""
        sources: dict[State, list[tuple[float, State]]] = {}
        for state, moves in self._moves.items():
            for _, cost, after in moves:
                sources.setdefault(after, []).append((cost, state))
        for state, remaining in costs_to(self._goals, lambda state: sources.get(state, ())).items():
            self._check_remaining(state, remaining)

    def descend_from(self, seeds: Sequence[State], steps: float) -> None:
        """Greedy searches, which head for where an estimate that is too high must fall."""
        seeds = list(islice(filter(self.expand, self.within(steps / 4, seeds)), _MOST_DESCENTS))
        for seed in self.within(steps, seeds):
            self.expand_all(self._lowest_first(seed), steps / len(seeds))

    def _lowest_first(self, seed: State) -> Iterator[State]:
        order, seen = count(), {seed}
        frontier: list[tuple[float, int, State]] = [(0, next(order), seed)]
        while frontier:
            yield (state := heappop(frontier)[-1])
            for after in self.expand(state):
                if after not in seen:
                    seen.add(after)
                    heappush(frontier, (self._estimates[after], next(order), after))

    def surround(self, end: State, steps: int) -> None:
        """Check the states around a start or a goal, once for the job."""
        if self.is_first_from(end):
            neighbours = self.expand if same_state(end, self._start) else self._neighbours
            self.expand_all(nearest_first(end, neighbours), steps)
            self._follow_lines(end, steps)
            self.note_probed(end)

    def _follow_lines(self, end: State, steps: int) -> None:
        """Repeat each move for as long as it is legal. That reaches edges of the space that no search comes near."""
        self.expand(end)
        moves = [move for move, _, _ in self._moves[end]]
        for move in self.within(steps, moves):
            self.expand_all(self._line(end, move), steps / len(moves))

    def _line(self, state: State, move: Move) -> Iterator[State]:
        seen = set()
        while state not in seen:
            seen.add(state)
            yield state
            state = next((after for other, _, after in self._moves[state] if other == move), state)

    def _neighbours(self, state: State) -> list[State]:
        """Without `predecessors`, the moves towards a goal are found only where they undo moves away from it."""
        if not self.task.overrides("predecessors"):
            return self.expand(state)
        return [before for before in self.run(self.predecessors, state) or () if self.leads_to(before, state)]


class _Sample:
    """Each state that is offered has the same chance of being kept."""

    def __init__(self) -> None:
        self.states: list[State] = []
        self._offered = 0
        self._chance = Random(0)

    def offer(self, state: State) -> None:
        self._offered += 1
        if self._offered <= _MOST_SAMPLED:
            self.states.append(state)
        elif (slot := int(self._chance.random() * self._offered)) < _MOST_SAMPLED:
            self.states[slot] = state

    def shuffled(self) -> list[State]:
        return self._chance.sample(self.states, len(self.states))


class EstimateChecks:
    """The checks of one search by the puzzle's estimates. Make it before the search, and call `conclude` after."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._start = attempt.question.start
        self._suspects = _Sample()  # their estimates differ from a neighbour's by more than the cost
        self._dead_ends = _Sample()  # they are estimated at infinity
        self._cut_off = _Sample()
        self.note_cut_off = self._cut_off.offer  # for a state that the search drops for a finite estimate
        self.probe = probe = EstimateProbe(attempt.job, self._start)
        attempt.rests_on = ("heuristic",)
        probe.expand(self._start)
        if not attempt.task.overrides("is_goal"):
            probe.surround(attempt.task.goal, _GOAL_STEPS)
        probe.surround(self._start, _START_STEPS)
        if attempt.job.trusts_hints:
            probe.check_paths()

    def note_fall(self, state: State) -> None:
        """The search saw the estimate fall by more than the cost, along some move from this state."""
        if self._attempt.job.trusts_hints:
            self._suspects.offer(state)
        elif not self.probe.has_failed:
            self.probe.expand(state, wholly=True)

    def note_edge(self, state: State, after: State, here: Any, there: Any, cost: Any) -> None:
        """For an edge along which the estimates differ by more than the cost. The numbers are in the search's units."""
        if there == inf:
            self._dead_ends.offer(after)
        elif there > here:
            self._suspects.offer(after)
        elif not self.probe.has_seen_rounding or (here - there - cost) * _PARTS_OF_ESTIMATE > here:
            self.note_fall(state)

    def examine(self, states: Iterable[State], more_steps: int = 0) -> None:
        """Go one move onward from each."""
        self.probe.expand_all(states, _FRONTIER_STEPS + more_steps)

    def conclude(self, states: Sequence[State] | None, waiting: Iterable[State] = ()) -> Route | None:
        """`states` are those along the solution. `waiting` are those still in the queue, the most promising first."""
        route = self._attempt.job.solution_through(states)
        frontier = [*islice(waiting, _MOST_SAMPLED), *self._cut_off.shuffled()]
        groups = [self._suspects.shuffled(), frontier, self._dead_ends.shuffled()]
        for group in groups:
            self.examine(group, self._attempt.statistics.states)
        Random(0).shuffle(frontier)
        self.finish(states, route, groups)
        return route

    def finish(self, states: Sequence[State] | None, route: Route | None, groups: list[list[State]]) -> None:
        """Once the unexpanded states have been examined. Descents begin from some of each group."""
        attempt, probe = self._attempt, self.probe
        if states and route:
            self._check_solution(states, route)
            probe.surround(states[-1], _GOAL_STEPS)
        groups = [group for group in groups if group] or [[self._start]]
        for group in groups:
            probe.descend_from(group, _DESCENT_STEPS / len(groups))
        if attempt.job.trusts_hints:
            probe.check_paths()
        if not states and attempt.question.known == inf:
            self._check_that_none_was_missed()
        if not probe.has_failed:
            attempt.explanation.append(f"The heuristic passed its checks, with {probe.steps:,} steps of probes.")

    def _check_solution(self, states: Sequence[State], route: Route) -> None:
        """The search has checked each of its edges, unless inconsistency is excused."""
        if self._attempt.job.trusts_hints:
            self._check_trail(states, route)
            self.examine(reversed(states))

    def _check_trail(self, states: Sequence[State], route: Route) -> None:
        assert route.moves
        trail: list[tuple[State, float]] = [(states[0], 0)]
        for move, after in zip(route.moves(), states[1:], strict=True):
            state, spent = trail[-1]
            trail.append((after, plus(spent, self._attempt.task.cost(state, move))))
        self.probe.check_trail(trail, route.distance)

    def _check_that_none_was_missed(self) -> None:
        """A search that found no solution has estimated some state of each solution at infinity."""
        if states := ShortSearch(self._attempt.job, "heuristic", self._start).solution():
            self._check_trail(states, Route.through(self._attempt.task, states))
