"""The reference engine: build the state graph, and let networkx search it."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any, TypeAlias, cast

import networkx as nx

from puzzlekit.model.costs import plus, units
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.validation import diagnosing_mistakes
from puzzlekit.search.hints.estimates import EstimateChecks
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt
from puzzlekit.search.route import Route
from puzzlekit.search.table import DictTable, Table
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.search_statistics import Statistics

Graph: TypeAlias = "nx.DiGraph[Any]"

_END = -1  # an extra node, one free step past every goal


def state_graph(
    job: Job,
    starts: Sequence[State],
    statistics: Statistics | None = None,
    *,
    until_goal: bool = False,
    most: float = inf,
    horizon: float = inf,
) -> Graph:
    """The graph of the states that the starts reach.

    It ends early at the horizon, at more than `most` states, or, if `until_goal`, at the first layer with a goal.
    """
    task, budget = job.task, job.budget
    statistics = statistics or Statistics()
    graph: Graph = nx.DiGraph(start=starts[0])

    def add(state: State, depth: int) -> None:
        if state is None:
            raise EngineDeclined("networkx cannot hold None as a state")
        graph.add_node(state, depth=depth, goal=bool(task.is_goal(state)))

    def successors(state: State) -> Iterator[tuple[Move, State]]:
        budget.states, budget.depth = len(graph), search.depth
        statistics.expanded += 1
        with diagnosing_mistakes(task.puzzle, state):
            for move, after, cost in task.steps(state):
                budget.tick(headroom=200 * len(graph))
                statistics.add_generated(1)
                if task.hashable(after) not in graph:
                    add(after, search.depth)
                if not graph.has_edge(state, after):
                    graph.add_edge(state, after, move=move, moves=[])
                edge = graph.edges[state, after]
                edge["moves"].append(move)
                if task.has_costs and cost < edge.get("cost", inf):
                    edge.update(move=move, cost=cost)
                yield move, after

    for start in starts:
        add(start, 0)
    search = BreadthFirst(starts, successors)
    while search.layer and not (until_goal and any(graph.nodes[state]["goal"] for state in search.layer)):
        statistics.add_layers([len(search.layer)], search.depth)
        if not until_goal:
            statistics.bound = 0
        if search.depth >= horizon or any(len(graph) > most for _ in search.deepen()):
            break
    statistics.states = len(graph)
    return graph


def route(attempt: Attempt, *, weighted: bool = False, informed: bool = False) -> Route | None:
    """By breadth-first search; if `weighted`, by Dijkstra's algorithm; and if `informed` too, by A*."""
    task = attempt.task
    graph = state_graph(attempt.job, [attempt.question.start], attempt.statistics, until_goal=not task.has_costs)
    if not goals_in(graph):
        return None
    if informed and task.has_heuristic:
        probe = EstimateChecks(attempt).probe
        probe.expand_all(graph, inf)
        probe.check_paths()
    graph = _numbered(graph)
    graph.add_edges_from([(goal, _END) for goal in goals_in(graph)], cost=0)

    def estimate(node: int, _: int) -> Any:
        return 0 if node == _END else attempt.question.weight * units(task.estimate(graph.nodes[node]["state"]))

    if informed:
        path = nx.astar_path(graph, 0, _END, heuristic=estimate, weight=exact_cost)
    elif weighted:
        path = nx.dijkstra_path(graph, 0, _END, weight=exact_cost)
    else:
        path = nx.shortest_path(graph, 0, _END)
    return Route.through(task, [graph.nodes[node]["state"] for node in path[:-1]])


def _numbered(graph: Graph) -> Graph:
    """A copy whose nodes are numbers, with 0 for the start. networkx would compare states by `==`, even with None."""
    return cast(Graph, nx.convert_node_labels_to_integers(graph, label_attribute="state"))


def layers(attempt: Attempt) -> None:
    start, horizon = attempt.question.start, attempt.question.last_depth
    graph = state_graph(attempt.job, [start], attempt.statistics, horizon=horizon)
    sizes = list(map(len, nx.bfs_layers(graph, [start])))
    attempt.statistics = Statistics(expanded=len(graph), generated=attempt.statistics.generated)
    attempt.statistics.add_layers(sizes, len(sizes) - 1)


def table(attempt: Attempt) -> Table:
    def distances_from(start: State) -> dict[State, float | None]:
        graph = state_graph(attempt.job, [start], attempt.statistics)
        if attempt.task.has_costs:
            return dict.fromkeys(graph) | distances_in(graph)
        by_distance = nx.bfs_layers(graph.reverse(copy=False), goals_in(graph))
        return dict.fromkeys(graph) | {state: depth for depth, layer in enumerate(by_distance) for state in layer}

    return DictTable(attempt.question.start, distances_from)


def goals_in(graph: Graph) -> list[State]:
    return [state for state, data in graph.nodes(data=True) if data["goal"]]


def starts_in(graph: Graph) -> list[State]:
    return [state for state, data in graph.nodes(data=True) if data["depth"] == 0]


def exact_cost(before: State, after: State, edge: dict[str, Any]) -> Any:
    """An edge's weight for networkx, whose own sums of floats would round."""
    return units(edge.get("cost", 1))


def distances_in(graph: Graph) -> dict[State, float]:
    """The cost from each state to the nearest goal, added up as for a route. Dead ends are left out."""
    graph = _numbered(graph)
    goals = goals_in(graph)
    exact = nx.multi_source_dijkstra_path_length(graph.reverse(copy=False), goals, weight=exact_cost) if goals else {}
    distances: dict[State, float] = dict.fromkeys(goals, 0)
    for state in exact:  # nearest first
        if state in distances:
            continue
        for after, edge in graph[state].items():
            if after in distances and exact[after] + exact_cost(state, after, edge) == exact[state]:
                distances[state] = plus(edge.get("cost", 1), distances[after])
                break
    return {graph.nodes[node]["state"]: distance for node, distance in distances.items()}
