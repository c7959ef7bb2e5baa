"""Lists every state and move in a table, so that the page can let a visitor play without knowing the rules.

States are numbered from 0, the start. `game.js` reads these keys:

- `scenes`: for each state, the sprites in which its scene differs from the film's opening scene.
- `distances`: for each state, the distance to a goal, or None at a dead end.
- `labels`: each distinct triple of a move's text, its cost, and whether it begins a cheapest solution.
- `exits`: for each state, a flat list with two numbers for each move: its index in `labels`, and the next state's
  number minus this state's. Such differences repeat, so they compress well.
- `hints`: for each state, the index of the move to suggest, or None.
- `goals`: the numbers of the goal states. `goal` has the picture and the texts that show the goal.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from puzzlekit.api.bounded_graph import graph_within
from puzzlekit.api.session import Session
from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.search.graph import distances_in, goals_in
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.labels import distinct_labels
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.film import MOST_DRAWN, Film
from puzzlekit.views.frames import Scene

_MOST_STATES = 100_000
_MOST_EDGES = 3_000_000
_GOALS_LISTED = 4


def game_table(film: Film, session: Session) -> dict[str, Any] | None:
    """The table, or None if the puzzle has too many states or moves."""
    puzzle, task = session.puzzle, session.task
    graph = graph_within(session, _MOST_STATES, [film.played.start])
    if graph is None or graph.number_of_edges() > _MOST_EDGES or len(graph) * len(film.opening) > MOST_DRAWN:
        return None
    numbers = {state: number for number, state in enumerate(graph)}
    distances = distances_in(graph)
    goals = goals_in(graph)
    disambiguate = disambiguator(puzzle)
    labels: dict[tuple[str, float, bool], int] = {}
    exits: list[list[int]] = []
    # For each state, the optimal moves that lead to it. Each is the state before, and the move's index there.
    optimal_entries: list[list[tuple[int, int]]] = [[] for _ in graph]
    for state, number in numbers.items():
        moves = [(move, after) for after, edge in graph[state].items() for move in edge["moves"]]
        texts = distinct_labels((disambiguate(puzzle.format_move(move)) for move, _ in moves), 200)
        exits.append([])
        for index, ((move, after), text) in enumerate(zip(moves, texts, strict=True)):
            cost = task.cost(state, move)
            is_optimal = after in distances and same_cost(plus(cost, distances[after]), distances[state])
            exits[-1] += labels.setdefault((text, cost, is_optimal), len(labels)), numbers[after] - number
            if is_optimal:
                optimal_entries[numbers[after]].append((number, index))
    return {
        "scenes": [sorted(film.frames.scene(state) ^ film.opening) for state in graph],
        "distances": [distances.get(state) for state in graph],
        "goals": [numbers[state] for state in goals],
        "goal": _goal(film, task, goals),
        "labels": list(labels),
        "exits": exits,
        "hints": _hints(optimal_entries, [numbers[state] for state in goals]),
    }


def disambiguator(puzzle: Puzzle) -> Callable[[str], str]:
    """A function that adds the intended reading to a move's text, if the puzzle's forms could read it in several ways.

    For sliding tiles, "up" becomes "blank up".
    """
    rivals = [form for form in puzzle.forms if form.reading]

    @cache
    def disambiguate(text: str) -> str:
        readings = [form.reading for form in rivals if re.fullmatch(form.pattern, text, re.IGNORECASE)]
        return f"{readings[0]} {text}" if len(set(readings)) > 1 else text

    return disambiguate


def _hints(optimal_entries: list[list[tuple[int, int]]], goals: list[int]) -> list[int | None]:
    """For each state, the first move of the cheapest solution that has the fewest moves.

    This is a breadth-first search back from the goals. Hints by cost alone could go round a cycle of free moves.
    """
    hints: dict[int, int | None] = dict.fromkeys(goals)
    queue = list(goals)
    for state in queue:
        for before, index in optimal_entries[state]:
            if before not in hints:
                hints[before] = index
                queue.append(before)
    return [hints.get(state) for state in range(len(optimal_entries))]


def _goal(film: Film, task: Task, goals: list[State]) -> dict[str, Any] | None:
    """The first goal's scene, and the texts of a few goals. If none is reachable, the puzzle's `goal` is shown."""
    shown = goals[:_GOALS_LISTED]
    scene: Scene = frozenset()
    if shown:
        scene = film.frames.scene(shown[0])
    else:
        with suppress(PuzzleError):
            if task.goal is not None and task.is_goal(task.goal):
                shown = [task.goal]
                scene = film.frames.scene(task.as_state(task.goal))  # a goal that breaks the rules gets only its text
    return {"scene": sorted(scene), "texts": [_in_words(task, goal) for goal in shown]} if shown else None


def _in_words(task: Task, state: State) -> str:
    if isinstance(task, RodsTask):
        piles = [
            f"{task.puzzle.rod_word} {name}: {', '.join(map(task.puzzle.describe, stack))}"
            for name, stack in zip(state.names, state, strict=True)
            if stack
        ]
        order = " (bottom first)" if any(len(stack) > 1 for stack in state) else ""
        return plain(shorten("; ".join(piles), 300)) + order
    return "\n".join(map(plain, shorten(task.puzzle.format_state(state), 2000).expandtabs().splitlines()))
