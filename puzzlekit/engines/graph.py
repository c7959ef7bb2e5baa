"""The reference engine: build the state graph, and let networkx search it."""

from collections import Counter
from functools import reduce
from itertools import pairwise
from math import inf
from time import perf_counter
from typing import Any

import networkx as nx

from puzzlekit.engines.base import Engine, ListedTable, Route, Table, Tally, moves_along
from puzzlekit.model.costs import plus, units
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State
from puzzlekit.model.soundness import explained


class GraphEngine(Engine):
    title = "graph"
    algorithms = ("bfs", "dijkstra", "astar")

    def build(self, start: State, *, until_goal: bool = False, most: float = inf) -> "nx.DiGraph[Any]":
        """All that is reachable, or only as far as the first layer that holds a goal, or until it has over `most`."""
        puzzle, task, weighted = self.puzzle, self.task, self.task.has_costs
        graph: nx.DiGraph[Any] = nx.DiGraph(start=start)
        self.tally = Tally()

        def add(state: State, depth: int) -> None:
            if state is None:
                raise EngineDeclined("networkx cannot hold None as a state. Use the python engine.")
            graph.add_node(state, depth=depth, goal=bool(task.is_goal(state)))

        add(start, 0)
        layer, depth = [start], 0
        while layer:
            self.tally.add_layers([len(layer)], depth)
            if until_goal:
                if any(graph.nodes[state]["goal"] for state in layer):
                    break
                self.tally.bound = depth + 1
            depth, previous, layer = depth + 1, layer, []
            for state in previous:
                self.budget.states, self.budget.depth = len(graph), depth
                self.tally.expanded += 1
                with explained(puzzle, state):
                    for move, after in puzzle.successors(state):
                        self.budget.tick(headroom=200 * len(graph))
                        if after not in graph:
                            add(after, depth)
                            layer.append(after)
                            if len(graph) > most:
                                return graph
                        if not graph.has_edge(state, after):
                            graph.add_edge(state, after, move=move, moves=[])
                        edge = graph.edges[state, after]
                        edge["moves"].append(move)
                        if weighted and (cost := task.cost(state, move)) < edge.get("cost", float("inf")):
                            edge.update(move=move, cost=cost)
        return graph

    def shortest(self, start: State, *, with_moves: bool, known: float = inf) -> Route | None:
        algorithm, weighted = self.asked_algorithm(), self.task.has_costs
        graph = self.build(start, until_goal=not weighted)
        self.tally.algorithm = ("dijkstra" if weighted else "bfs") if algorithm == "auto" else algorithm
        if not (goals := goals_in(graph)):
            return None
        end = object()  # one step past every goal
        graph.add_edges_from([(goal, end) for goal in goals], cost=0)
        if algorithm == "astar" and self.task.has_heuristic:
            self.tally.rests_on = ("heuristic",)
            states = nx.astar_path(
                graph, start, end, lambda s, _: 0 if s is end else units(self.task.estimate(s)), exact_cost
            )
        else:
            states = nx.shortest_path(graph, start, end, weight=None if self.tally.algorithm == "bfs" else exact_cost)
        states.pop()
        cost = reduce(plus, [graph.edges[edge].get("cost", 1) for edge in pairwise(states)], 0)
        return Route(cost, len(states) - 1, lambda: moves_along(self.task, states))

    def explore(self) -> None:
        began = perf_counter()
        try:
            graph = self.build(self.task.start)
            sizes = Counter(nx.single_source_shortest_path_length(graph, self.task.start).values())
            self.tally = Tally(expanded=len(graph), algorithm="bfs")
            self.tally.add_layers([sizes[depth] for depth in range(len(sizes))], len(sizes) - 1)
        finally:
            self.tally.seconds = perf_counter() - began

    def table(self, horizon: int | None = None) -> Table:
        self._decline_costs_in_table()
        return ListedTable(self.task.start, self._distances_from)

    def _distances_from(self, start: State) -> dict[State, int | None]:
        graph = self.build(start)
        layers = nx.bfs_layers(graph.reverse(copy=False), goals_in(graph))
        return dict.fromkeys(graph) | {state: depth for depth, layer in enumerate(layers) for state in layer}


def goals_in(graph: "nx.DiGraph[Any]") -> list[State]:
    return [state for state, data in graph.nodes(data=True) if data["goal"]]


def exact_cost(before: State, after: State, edge: dict[str, Any]) -> Any:
    """An edge's weight for networkx, whose own sums of floats would round."""
    return units(edge.get("cost", 1))


def distances_in(graph: "nx.DiGraph[Any]") -> dict[State, float]:
    """To the nearest goal, for the states that can reach one."""
    goals = goals_in(graph)
    exact = nx.multi_source_dijkstra_path_length(graph.reverse(copy=False), goals, weight=exact_cost) if goals else {}
    distances: dict[State, float] = dict.fromkeys(goals, 0)
    for state in exact:  # nearest first
        for after, edge in graph[state].items() if state not in distances else ():
            if after in distances and exact[after] + exact_cost(state, after, edge) == exact[state]:
                distances[state] = plus(edge.get("cost", 1), distances[after])
                break
    return distances
