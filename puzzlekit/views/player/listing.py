"""A world that lists states and moves: all that can be reached, or those nearest to a solution.

States are numbered from 0, the start. `worlds.js` reads these keys:

- `scenes`: for each state, the sprites in which its scene differs from the start's, which is `opening`.
- `labels`: each distinct triple of a move's text, its cost, and whether it begins a cheapest solution, if known.
- `exits`: for each state, a flat list with two entries for each move: its index in `labels`, and the next state's
  number minus this state's, or None if that state is not listed. Such differences repeat, so they compress well.
- `goals`: the numbers of the goal states.
- `guide`, which has `distances` and `hints`: for each state, the cost of the cheapest solution through listed states
  and the index of its first move, or None. `exact` lists the states whose cost is the minimum. It is None in a listing
  of all states, where every cost is, and where a state with no cost is a dead end.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import networkx as nx

from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.search.graph import Graph, distances_in, goals_in
from puzzlekit.support.errors import EngineDeclined, wrong_guess_suppressed
from puzzlekit.views.frames import MOST_DRAWN, Frames
from puzzlekit.views.player.options import MoveLabels

_MOST_NEAR = 10_000  # states beside those of the solution
_MOST_NEAR_MOVES = 150_000
_MOST_NEAR_SPRITES = 10_000  # a picture that is a line of text needs a sprite for each state
_MARGIN = 0.75  # by which those states may reach beyond the solution's picture, over its size
_UNLISTED: Any = object()  # in a graph, the one node that stands for all the states that are left out


def neighbourhood(task: Task, frames: Frames, solution: Sequence[State], tick: Callable[[], None]) -> Graph:
    """The graph of a solution's states, and of those that are the fewest moves from them.

    A state is left out if it cannot be drawn, or lies far outside the solution's picture, as on an endless board.
    """
    graph: Graph = nx.DiGraph()
    most_states = min(len(solution) + _MOST_NEAR, MOST_DRAWN // max(len(frames.scene(solution[0])), 1))
    most_sprites = len(frames.sprites) + _MOST_NEAR_SPRITES
    move_count = 0
    queue: list[State] = []

    def add(state: State) -> None:
        if state is None:
            raise EngineDeclined("one of its states is None")  # networkx cannot hold that
        graph.add_node(state, goal=bool(task.is_goal(state)))
        queue.append(state)

    for state in dict.fromkeys(solution):
        tick()
        frames.scene(state)
        add(state)
    left, top, width, height = frames.box()
    margin = _MARGIN * max(width, height)

    def is_drawn(state: State) -> bool:
        with wrong_guess_suppressed(), frames.tentatively():
            for sprite in frames.still(frames.scene(state)):
                across = abs(sprite.x - left - width / 2) + (sprite.width - width) / 2
                down = abs(sprite.y - top - height / 2) + (sprite.height - height) / 2
                if max(across, down) > margin:
                    raise EngineDeclined("it lies outside the picture")
            return True
        return False

    for expanded, state in enumerate(queue):
        for move, after, cost in task.steps(state):
            tick()
            move_count += 1
            expected_moves = len(queue) * move_count / (expanded + 1)
            has_room = len(queue) < most_states and len(frames.sprites) < most_sprites
            if task.hashable(after) not in graph and has_room and expected_moves < _MOST_NEAR_MOVES and is_drawn(after):
                add(after)
            target = after if after in graph else _UNLISTED
            if not graph.has_edge(state, target):
                graph.add_edge(state, target, moves=[], cost=cost)
            edge = graph.edges[state, target]
            edge["moves"].append(move)
            edge["cost"] = min(edge["cost"], cost)
    if _UNLISTED in graph:
        graph.nodes[_UNLISTED]["goal"] = False
    return graph


def listed_states(graph: Graph) -> list[State]:
    return [state for state in graph if state is not _UNLISTED]


def is_whole(graph: Graph) -> bool:
    return _UNLISTED not in graph


def listed_world(
    task: Task, frames: Frames, move_labels: MoveLabels, graph: Graph, optimal_path: Collection[State]
) -> dict[str, Any]:
    """The world's data. `optimal_path` has the states of a solution that is proved shortest, or is empty."""
    numbers = {state: number for number, state in enumerate(listed_states(graph))}
    distances = distances_in(graph)
    goals = goals_in(graph)
    have_minimum = numbers.keys() if is_whole(graph) else {*optimal_path, *goals}
    labels: dict[tuple[str, float, bool | None], int] = {}
    exits: list[list[int | None]] = []
    # For each state, the cheapest moves that lead to it. Each is the state before, and the move's index there.
    best_entries: list[list[tuple[int, int]]] = [[] for _ in numbers]
    for state, number in numbers.items():
        moves = [(move, after) for after, edge in graph[state].items() for move in edge["moves"]]
        texts = move_labels.distinct(move for move, _ in moves)
        exits.append([])
        for index, ((move, after), text) in enumerate(zip(moves, texts, strict=True)):
            cost = task.cost(state, move)
            is_best = after in distances and same_cost(plus(cost, distances[after]), distances[state])
            if is_best:
                best_entries[numbers[after]].append((number, index))
            verdict = is_best if state in have_minimum and after in have_minimum else None
            step = numbers[after] - number if after in numbers else None
            exits[-1] += labels.setdefault((text, cost, verdict), len(labels)), step
    opening = frames.scene(next(iter(numbers)))
    return {
        "opening": sorted(opening),
        "scenes": [sorted(frames.scene(state) ^ opening) for state in numbers],
        "labels": list(labels),
        "exits": exits,
        "goals": [numbers[state] for state in goals],
        "guide": {
            "distances": [distances.get(state) for state in numbers],
            "hints": _hints(best_entries, [numbers[state] for state in goals]),
            "exact": None if is_whole(graph) else sorted(numbers[state] for state in have_minimum),
        },
    }


def _hints(best_entries: list[list[tuple[int, int]]], goals: list[int]) -> list[int | None]:
    """For each state, the first move of the cheapest solution that has the fewest moves.

    This is a breadth-first search back from the goals. Hints by cost alone could go round a cycle of free moves.
    """
    hints: dict[int, int | None] = dict.fromkeys(goals)
    queue = list(goals)
    for state in queue:
        for before, index in best_entries[state]:
            if before not in hints:
                hints[before] = index
                queue.append(before)
    return [hints.get(state) for state in range(len(best_entries))]
