"""The whole game as a table, so that the page lets a visitor play and still knows no rules."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from puzzlekit.analysis.bounded import graph_within
from puzzlekit.analysis.session import Session
from puzzlekit.engines.graph import distances_in, goals_in
from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.errors import PuzzleError
from puzzlekit.model.labels import distinct_labels
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.model.text import plain, shorten
from puzzlekit.views.film import MOST_DRAWN, Film

_MOST_STATES = 100_000
_MOST_EDGES = 3_000_000
_GOALS_LISTED = 4


def game_table(film: Film, session: Session) -> dict[str, Any] | None:
    """Every reachable state's scene, distance, moves and hint. None if they are too many."""
    puzzle, task, graph = session.puzzle, session.task, graph_within(session, _MOST_STATES)
    if graph is None or graph.number_of_edges() > _MOST_EDGES or len(graph) * len(film.opening) > MOST_DRAWN:
        return None
    numbers, distances = {state: number for number, state in enumerate(graph)}, distances_in(graph)
    explicit, goals = with_reading(puzzle), goals_in(graph)
    labels: dict[tuple[str, float, bool], int] = {}  # a move's text, its cost, and whether it is on a cheapest way
    exits: list[list[int]] = []  # for each state, pairs: a label, and how far on the next state is numbered
    entries: list[list[tuple[int, int]]] = [[] for _ in graph]  # on cheapest ways: a state before, and which exit
    for state, number in numbers.items():
        moves = [(move, after) for after, edge in graph[state].items() for move in edge["moves"]]
        texts = distinct_labels((explicit(puzzle.format_move(move)) for move, _ in moves), 200)
        exits.append([])
        for k, ((move, after), text) in enumerate(zip(moves, texts, strict=True)):
            cost = task.cost(state, move)
            best = after in distances and same_cost(plus(cost, distances[after]), distances[state])
            exits[-1] += labels.setdefault((text, cost, best), len(labels)), numbers[after] - number
            if best:
                entries[numbers[after]].append((number, k))
    return {
        "scenes": [sorted(film.frames.scene(state) ^ film.opening) for state in graph],
        "distances": [distances.get(state) for state in graph],
        "goals": [numbers[state] for state in goals],
        "goal": _goal(film, task, goals),
        "labels": list(labels),
        "exits": exits,
        "hints": _hints(entries, [numbers[state] for state in goals]),
    }


def with_reading(puzzle: Puzzle) -> Callable[[str], str]:
    """Where the puzzle's forms read a move's text in rival ways, this names the one meant: "blank up"."""
    rivals = [form for form in puzzle.forms if form.reading]

    @cache
    def explicit(text: str) -> str:
        readings = [form.reading for form in rivals if re.fullmatch(form.pattern, text, re.IGNORECASE)]
        return f"{readings[0]} {text}" if len(set(readings)) > 1 else text

    return explicit


def _hints(entries: list[list[tuple[int, int]]], goals: list[int]) -> list[int | None]:
    """Each state's exit on the cheapest way that has the fewest moves. Cost alone could circle among free moves."""
    hints: dict[int, int | None] = dict.fromkeys(goals)
    queue = list(goals)
    for state in queue:
        for before, k in entries[state]:
            if before not in hints:
                hints[before] = k
                queue.append(before)
    return [hints.get(state) for state in range(len(entries))]


def _goal(film: Film, task: Task, goals: list[State]) -> dict[str, Any] | None:
    """The first goal's scene, and the texts of a few. One that is out of reach is shown too, if the puzzle names it."""
    shown, scene = goals[:_GOALS_LISTED], frozenset[int]()
    if shown:
        scene = film.frames.scene(shown[0])
    else:
        with suppress(PuzzleError):
            shown = [task.goal] if task.goal is not None and task.is_goal(task.goal) else []
            for goal in shown:
                scene = film.frames.scene(task.as_state(goal))  # no picture, if it breaks the rules
    return {"scene": sorted(scene), "texts": [_in_words(task, goal) for goal in shown]} if shown else None


def _in_words(task: Task, state: State) -> str:
    if isinstance(task, RodsTask):
        piles = [
            f"{task.puzzle.rod_word} {name}: {', '.join(map(task.puzzle.describe, stack))}"
            for name, stack in zip(state.names, state, strict=True)
            if stack
        ]
        return plain(shorten("; ".join(piles), 300)) + " (bottom first)" * any(len(stack) > 1 for stack in state)
    return "\n".join(map(plain, shorten(task.puzzle.format_state(state), 2000).expandtabs().splitlines()))
