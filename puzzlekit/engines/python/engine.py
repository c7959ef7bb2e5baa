"""Chooses among the searches in Python, and holds the breadth-first one."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import pairwise, starmap
from math import inf
from time import perf_counter
from typing import Any

from puzzlekit.engines.base import WEIGHTS, Engine, ListedTable, Route, Table, Tally, moves_along
from puzzlekit.engines.python.informed import astar, idastar
from puzzlekit.engines.python.meeting import RESIZE_BYTES, ROOT, ancestry, meet
from puzzlekit.model.costs import plus
from puzzlekit.model.errors import EngineDeclined, PuzzleError
from puzzlekit.model.puzzle import State
from puzzlekit.model.soundness import GLANCE_SECONDS, explained, mutation_error, vetted_predecessors, vetted_successors


class PythonEngine(Engine):
    title = "python"
    algorithms = ("bfs", "bidirectional", "dijkstra", "astar", "idastar")

    def _reach(
        self, start: State, parents: dict[State, Any], on_edge: Callable[[State, State], object] | None = None
    ) -> Iterator[State]:
        """Yield each state as breadth-first search first meets it."""
        puzzle, budget, successors = self.puzzle, self.budget, self.puzzle.successors
        self.tally = tally = Tally(algorithm="bfs")
        parents[start] = ROOT
        yield start
        layer, depth, vet_at, edges = [start], 0, 64, 0
        while layer:
            tally.add_layers([len(layer)], depth)
            depth, previous, layer = depth + 1, layer, []
            tally.bound = budget.depth = depth
            for state in previous:
                budget.states = known = len(parents)
                budget.tick(known * RESIZE_BYTES)
                if known > vet_at:  # a spot check, ever more rarely
                    vet_at = known + known // 8
                    vetted_successors(puzzle, state, GLANCE_SECONDS)
                fingerprint, tally.expanded = hash(state), tally.expanded + 1
                try:
                    for _, after in successors(state):
                        if on_edge:
                            on_edge(state, after)
                        if after not in parents:
                            parents[after] = state
                            layer.append(after)
                            yield after
                        edges += 1
                        if not edges & 4095:  # one state may have endless successors
                            budget.tick(len(parents) * RESIZE_BYTES)
                except (TypeError, ValueError):
                    vetted_successors(puzzle, state)
                    raise
                if hash(state) != fingerprint:
                    raise mutation_error(puzzle)

    @property
    def _steps_back(self) -> bool:
        return self.task.overrides("predecessors") and not self.task.overrides("is_goal")

    def shortest(self, start: State, *, with_moves: bool, known: float = inf) -> Route | None:
        if (algorithm := self.asked_algorithm()) == "auto":
            algorithm = "dijkstra" if self.task.has_costs else "bfs"
            if self.trusting and (self.task.has_heuristic or (algorithm == "bfs" and self._steps_back)):
                algorithm = "astar" if self.task.has_heuristic else "bidirectional"
        self.tally = Tally(algorithm=algorithm)
        if algorithm == "bfs":
            states = self._nearest(start, known)
        elif algorithm == "bidirectional":
            states = self._meeting(start, known)
        else:
            search = idastar if algorithm == "idastar" else astar
            states = search(self.job, start, self._estimate(wanted=algorithm != "dijkstra"), known, self.tally)
        return self._route(states) if states else self.none_shorter(known)

    def improving(self, start: State, known: float) -> Iterator[Route]:
        if not self.task.has_heuristic:
            raise EngineDeclined(f"A quick search in Python needs {self.task.name}.heuristic(state).")
        self.tally = Tally(algorithm="weighted astar")
        for weight in WEIGHTS:
            if (found := astar(self.job, start, self._estimate(wanted=True), known, self.tally, weight)) is None:
                self.tally.bound = known
                return
            yield (route := self._route(found))
            known = route.distance

    def _route(self, states: list[State]) -> Route:
        task, length = self.task, len(states) - 1
        steps = zip(states, moves_along(task, states), strict=False)
        cost = reduce(plus, starmap(task.cost, steps), 0) if task.has_costs else length
        return Route(cost, length, lambda: moves_along(task, states))

    def _estimate(self, *, wanted: bool) -> Callable[[State], float]:
        if wanted and self.task.has_heuristic:
            self.tally.rests_on = ("heuristic",)
            self.tally.argument = "Every state that can be reached was either searched or estimated at infinity."
            return self.task.estimate
        if wanted:
            self.job.explain("The puzzle has no heuristic(state), so every estimate is 0.")
        if self.tally.algorithm == "idastar":
            self.tally.argument = "No state that can be reached is a goal."
        return lambda state: 0

    def _nearest(self, start: State, known: float) -> list[State] | None:
        parents: dict[State, Any] = {}
        is_goal = self.task.is_goal
        for state in self._reach(start, parents):
            if self.tally.bound >= known:
                break
            if is_goal(state):
                self.tally.states = len(parents)
                return ancestry(state, parents)[::-1]
        return None

    def _meeting(self, start: State, known: float) -> list[State] | None:
        """Over the rules turned round, as they need no trust; or else by the puzzle's own `predecessors`."""
        from puzzlekit.engines.structure.problem import Problem

        puzzle, limits = self.puzzle, (known, self.budget, self.tally)
        try:
            rules = self.job.rules_for(self.title)
            problem = Problem(rules, rules.encode(start), self.budget.tick)
            obstacle = problem.obstacle_to_reversing
        except EngineDeclined:
            obstacle = "it needs a goal and predecessors(state), or rules that trace"
        if not obstacle and (backward := problem.rules.reversed):
            codes = meet(problem.start, problem.goals or (), (problem.rules.successors, backward.successors), *limits)
            return codes and list(map(rules.decode, codes))
        if not self._steps_back:
            raise EngineDeclined(f"The python engine cannot search {type(puzzle).__name__} from both ends: {obstacle}.")

        def onward(state: State) -> Iterator[State]:
            with explained(puzzle, state):
                for _, after in puzzle.successors(state):
                    yield self.task.hashable(after)

        self.tally.rests_on = ("predecessors",)
        states = meet(start, [self.task.goal], (onward, lambda state: vetted_predecessors(puzzle, state)), *limits)
        if any(after not in onward(state) for state, after in pairwise(states or ())):
            raise PuzzleError(f"{type(puzzle).__name__}.predecessors gives a step that successors does not.")
        return states

    def explore(self) -> None:
        began = perf_counter()
        try:
            if checkpoint := self.job.checkpoint:
                from puzzlekit.engines.python.layers import Layers

                self.tally = (layers := Layers(self.job)).tally
                checkpoint.drive(layers, "python", self.title)
            else:
                deque(self._reach(self.task.start, {}), 0)
        finally:
            self.tally.seconds = perf_counter() - began

    def table(self, horizon: int | None = None) -> Table:
        self._decline_costs_in_table()
        return ListedTable(self.task.start, self.distances_from)

    def distances_from(self, start: State) -> dict[State, int | None]:
        """The distance to the goal of each state that is reachable from this one."""
        sources: dict[State, list[State]] = {}
        reached = self._reach(start, {}, lambda state, after: sources.setdefault(after, []).append(state))
        distances: dict[State, int | None] = dict.fromkeys(reached)
        layer, depth = list(filter(self.task.is_goal, distances)), 0
        while layer:
            self.budget.tick()
            distances.update(dict.fromkeys(layer, depth))
            earlier = (source for state in layer for source in sources.get(state, ()) if distances[source] is None)
            layer, depth = list(dict.fromkeys(earlier)), depth + 1
        return distances
