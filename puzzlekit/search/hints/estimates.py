"""Checks of a puzzle's `heuristic`, whose value at a state is called the *estimate*.

The heuristic must be consistent: zero at a goal, and falling along no move by more than the move's cost. If the user
passes `trust_hints`, it need only be admissible, and is rejected only where it exceeds the cost of a real solution.

A search checks the edges that it generates. But an estimate that is too high keeps the search away from exactly the
edges that would expose it. So probes also continue from the states that the search left unexpanded, and outwards from
the start and the goal.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from math import inf
from random import Random
from typing import Any

from puzzlekit.model.costs import excess, plus, units
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.validation import same_state
from puzzlekit.search.backward_dijkstra import costs_to
from puzzlekit.search.hints.probe import HintProbe, greedy_search, nearest_first, state_in_message
from puzzlekit.search.hints.refutation import ShortSearch
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt
from puzzlekit.search.route import Route
from puzzlekit.support.text import brief, printable

Trail = Iterable[tuple[State, float]]  # states along a solution, each with the cost of getting there
KnownEstimate = Callable[[State], float | None]  # gives the estimate of a state, if the search has kept it

# A *group* is one kind of state that the search left unexpanded, such as its dead ends or its frontier.
_START_STEPS = 1500  # for the probe around the start
_GOAL_STEPS = 2000  # for the probe around a goal
_GROUP_STEPS = 15_000  # for expanding the states of one group
_DESCENT_STEPS = 3000  # for all greedy descents together
_MOST_DESCENTS = 4  # from one group
_MOST_SAMPLED = 1 << 14  # states in one group
# An excess is put down to rounding if it is at most 1 / 10**12 of the estimate, or 1 / 10**9 of the cheapest move.
_PARTS_OF_ESTIMATE = 10**12
_PARTS_OF_COST = 10**9
_SCREENED_AT_ONCE = 16  # states
_MOST_SCREENED = 2**52  # a greater estimate could lose a whole number when it is rounded


def _may_be_rounded(number: float) -> bool:
    return isinstance(number, float | Decimal) and number != int(number)


def _batches(states: Iterable[State]) -> Iterator[list[State]]:
    """Batches that begin small, as the puzzle's code may be slow."""
    remaining = iter(states)
    size = 1
    while batch := list(islice(remaining, size)):
        yield batch
        size = min(2 * size, _SCREENED_AT_ONCE)


class EstimateProbe(HintProbe):
    """Checks the estimate along every move from the states that it expands."""

    def __init__(self, job: Job, start: State) -> None:
        super().__init__(job, "heuristic")
        self.has_seen_rounding = False
        self._start = start
        self._estimates: dict[State, float] = {}
        self._moves: dict[State, list[tuple[Move, float, State]]] = {}  # each move, its cost and where it leads
        self._cut_short: set[State] = set()  # states of which only some moves are listed
        self._goals: list[State] = []
        # The least positive cost of a move so far, or 0 until one has been seen.
        self._least_cost: float = 0 if self.task.has_costs else 1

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

    def screen_all(self, states: Iterable[State], steps: float, known: KnownEstimate) -> None:
        """Make the same checks as `expand_all` does of an untrusted heuristic, but quicker, and without a record."""
        for batch in self.within(steps, _batches(states)):
            steps_before = self.steps
            doubtful = self.run(partial(self._doubtful, known=known), batch)
            if doubtful is None or self.was_cut_short:
                self.steps, doubtful = steps_before, batch
            self.expand_all(doubtful, steps)

    def _doubtful(self, states: list[State], known: KnownEstimate) -> list[State]:
        """Those states that are not plainly in order. Their steps are left for `expand` to count."""
        doubtful = []
        for state in states:
            steps_before = self.steps
            self.steps += 2
            if not self._is_plainly_in_order(state, known):
                doubtful.append(state)
                self.steps = steps_before
        return doubtful

    def _is_plainly_in_order(self, state: State, known: KnownEstimate) -> bool:
        """Rounding here can hide only an excess that `_exceeds` would excuse."""
        task = self.task
        here = known(state)
        if here is None:
            here = task.estimate(state)
        if type(here) not in (int, float) or not here < _MOST_SCREENED or (here and task.is_goal(state)):
            return False
        for _, after, cost in self.limited(task.steps(state)):
            there = known(after)
            if there is None:
                there = task.estimate(after)
            if not here - there <= cost or (there and task.is_goal(after)):
                return False
        return True

    def _estimate(self, state: State) -> float:
        if state not in self._estimates:
            self._estimates[state] = self.task.estimate(state)
            if self.task.is_goal(state):
                self._goals.append(state)
        return self._estimates[state]

    def _estimated_moves(self, state: State, *, wholly: bool) -> list[tuple[Move, float, State]]:
        self._estimate(state)
        moves = []
        steps = self.task.steps(state)
        for move, after, cost in steps if wholly else self.limited(steps):
            self._estimate(after)
            if cost and (not self._least_cost or cost < self._least_cost):
                self._least_cost = cost
            moves.append((move, cost, after))
        return moves

    def _exceeds(self, estimate: float, cost: float, rest: float) -> bool:
        """Whether the estimate is above `cost + rest` by more than rounding explains. Integers are never rounded."""
        if type(estimate) is type(cost) is type(rest) is int:
            return estimate > cost + rest
        if inf in (estimate, rest):
            return rest != inf
        over = units(estimate) - units(cost) - units(rest)
        if over <= 0:
            return False
        if not any(map(_may_be_rounded, (estimate, cost, rest))):
            return True
        at_start = self._estimates.get(self._start, inf)
        scale = units(estimate if at_start == inf else max(estimate, at_start))
        if over * _PARTS_OF_ESTIMATE > scale and over * _PARTS_OF_COST > units(self._least_cost):
            return True
        self.has_seen_rounding = True
        return False

    def _check_consistency(self, state: State) -> None:
        for move, cost, after in self._moves[state]:
            here = self._estimates[state]
            there = self._estimates[after]
            if not self.has_failed and self._exceeds(here, cost, there):
                if after in self._goals:
                    self._check_remaining(state, cost)
                self.reject(
                    f"is not consistent: it gives {printable(here)} in {state_in_message(self.task, state)}, but "
                    f"{printable(there)} after the move {brief(self.task.puzzle.format_move(move))}, which costs "
                    f"{printable(cost)}.",
                    "If it never overestimates, say so with --trust-hints (trust_hints=True).",
                )

    def _check_remaining(self, state: State, remaining: float) -> None:
        """Check admissibility: `remaining` is the cost of a real path to a goal. This applies to trusted hints too."""
        estimate = self._estimates[state]
        if not self.has_failed and self._exceeds(estimate, remaining, 0):
            truth = "which is a goal" if state in self._goals else f"from which a solution costs {printable(remaining)}"
            self.reject(
                f"is too high: it gives {printable(estimate)} in {state_in_message(self.task, state)}, {truth}."
            )

    def check_trail(self, trail: Trail, total: float) -> None:
        """Check each estimate along a solution against the rest of that solution's `total` cost."""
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
        """Run greedy searches from the first few seeds that have moves.

        An estimate that is too high must fall too fast somewhere on the way to a goal, and these searches head there.
        """
        with_moves = (seed for seed in self.within(steps / 4, seeds) if self.expand(seed))
        chosen = list(islice(with_moves, _MOST_DESCENTS))
        for seed in self.within(steps, chosen):
            self.expand_all(self._lowest_first(seed), steps / len(chosen))

    def _lowest_first(self, seed: State) -> Iterator[State]:
        for state, is_expansion in greedy_search(seed, self.expand, self._estimates.__getitem__):
            if is_expansion:
                yield state

    def surround(self, end: State, steps: int) -> None:
        """Check the states around a start or a goal, once for the job."""
        if not self.was_probed(end):
            neighbours = self.expand if same_state(end, self._start) else self._towards_goal
            self.expand_all(nearest_first(end, neighbours), steps)
            self._follow_lines(end, steps)
            self.note_probed(end)

    def _follow_lines(self, end: State, steps: int) -> None:
        """Repeat each move for as long as it is legal. That reaches far borders of the space, which searches miss."""
        self.expand(end)
        moves = [move for move, _, _ in self._moves[end]]
        for move in self.within(steps, moves):
            self.expand_all(self._line(end, move), steps / len(moves))

    def _line(self, state: State, move: Move) -> Iterator[State]:
        seen = set()
        while state not in seen:
            seen.add(state)
            yield state
            state = next((after for legal, _, after in self._moves[state] if legal == move), state)

    def _towards_goal(self, state: State) -> list[State]:
        """Return states that may lead to this one. Without `predecessors`, its successors are the best guess."""
        if not self.task.overrides("predecessors"):
            return self.expand(state)
        return [before for before in self.run(self.predecessors, state) or () if self.leads_to(before, state)]


class _Reservoir:
    """Reservoir sampling: each state that is offered has the same chance of being kept."""

    def __init__(self) -> None:
        self.states: list[State] = []
        self._offered = 0
        self._random = Random(0)

    def offer(self, state: State) -> None:
        self._offered += 1
        if self._offered <= _MOST_SAMPLED:
            self.states.append(state)
            return
        slot = int(self._random.random() * self._offered)
        if slot < _MOST_SAMPLED:
            self.states[slot] = state

    def shuffled(self) -> list[State]:
        return self._random.sample(self.states, len(self.states))


class EstimateChecks:
    """All the checks for one heuristic search.

    Create this object before the search, report to its `note_` methods during the search, and call `conclude` after.
    """

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._start = attempt.question.start
        self._suspects = _Reservoir()  # states whose estimates differ from a neighbour's by more than the cost
        self._dead_ends = _Reservoir()  # states whose estimates are infinite
        self._cut_off = _Reservoir()  # states that the search pruned because of a finite estimate
        self.note_cut_off = self._cut_off.offer  # bound directly, as searches call it in their inner loops
        self.probe = probe = EstimateProbe(attempt.job, self._start)
        attempt.rests_on = ("heuristic",)
        probe.expand(self._start)
        if not attempt.task.overrides("is_goal"):
            probe.surround(attempt.task.goal, _GOAL_STEPS)
        probe.surround(self._start, _START_STEPS)
        if attempt.job.trusts_hints:
            probe.check_paths()

    def note_fall(self, state: State) -> None:
        """Report that the estimate falls by more than the cost along some move from this state."""
        if self._attempt.job.trusts_hints:
            self._suspects.offer(state)
        elif not self.probe.has_failed:
            self.probe.expand(state, wholly=True)

    def note_edge(self, state: State, after: State, here: Any, there: Any, cost: Any) -> None:
        """Report an edge whose estimates, `here` at `state` and `there` at `after`, differ by more than its cost.

        The three numbers may be in any one unit that the search uses.
        """
        if there == inf:
            self._dead_ends.offer(after)
        elif there > here:
            self._suspects.offer(after)
        elif not self.probe.has_seen_rounding or (here - there - cost) * _PARTS_OF_ESTIMATE > here:
            self.note_fall(state)

    def examine(self, states: Iterable[State], more_steps: int = 0) -> None:
        """Check the moves from each of these states, for as long as the steps for one group last."""
        self.probe.expand_all(states, _GROUP_STEPS + more_steps)

    def conclude(
        self, states: Sequence[State] | None, waiting: Iterable[State] = (), known: KnownEstimate = lambda _: None
    ) -> Route | None:
        """Run the checks that follow a search, and return its solution as a route.

        `states` lists the states along the solution, or is None if there is none. `waiting` gives the states that are
        still in the search's queue, the most promising first.
        """
        route = self._attempt.job.solution_through(states)
        frontier = [*islice(waiting, _MOST_SAMPLED), *self._cut_off.shuffled()]
        groups = [self._suspects.shuffled(), frontier, self._dead_ends.shuffled()]
        for group in groups:
            if self._attempt.job.trusts_hints:
                self.examine(group, self._attempt.statistics.states)
            else:
                self.probe.screen_all(group, _GROUP_STEPS + self._attempt.statistics.states, known)
        Random(0).shuffle(frontier)  # so that the descents do not all begin at the head of the queue
        self.finish(states, route, groups)
        return route

    def finish(self, states: Sequence[State] | None, route: Route | None, groups: list[list[State]]) -> None:
        """Run the last checks, once the groups have been examined. Greedy descents begin from each group."""
        attempt = self._attempt
        probe = self.probe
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
        """Only a trusted heuristic needs this. Otherwise the search has checked each edge of the solution already."""
        if self._attempt.job.trusts_hints:
            self._check_trail(states, route)
            self.examine(reversed(states))

    def _check_trail(self, states: Sequence[State], route: Route) -> None:
        trail: list[tuple[State, float]] = [(states[0], 0)]
        for after in states[1:]:
            state, spent = trail[-1]
            trail.append((after, plus(spent, Route.through(self._attempt.task, [state, after]).distance)))
        self.probe.check_trail(trail, route.distance)

    def _check_that_none_was_missed(self) -> None:
        """If a solution exists although the search found none, then a state on it has a wrong, infinite estimate."""
        if states := ShortSearch(self._attempt.job, "heuristic", self._start).solution():
            self._check_trail(states, Route.through(self._attempt.task, states))
