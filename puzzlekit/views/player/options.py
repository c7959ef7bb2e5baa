"""A state's legal moves as the page names them, and a sample of states from which to learn how the puzzle looks."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from random import Random
from typing import NamedTuple, TypeAlias

from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.support.labels import distinct_labels
from puzzlekit.support.text import plain, shorten

_LONGEST_LABEL = 200  # letters
_WALKS = 20
_WALK_LENGTH = 15
_MOST_SAMPLED_OPTIONS = 3000


class Option(NamedTuple):
    move: Move
    label: str
    after: State


Sample: TypeAlias = dict[State, list[Option]]


class MoveLabels:
    """Gives moves their texts. Where the puzzle's forms could read a text in several ways, it adds the intended one.

    For sliding tiles, "up" becomes "blank up".
    """

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._rivals = [form for form in puzzle.forms if form.reading]
        self._with_reading = cache(self._add_reading)

    def of(self, move: Move) -> str:
        return plain(shorten(self._with_reading(self._puzzle.format_move(move)), _LONGEST_LABEL))

    def distinct(self, moves: Iterable[Move]) -> list[str]:
        """Labels for the moves of one state, which differ even where the moves print alike."""
        return distinct_labels((self._with_reading(self._puzzle.format_move(move)) for move in moves), _LONGEST_LABEL)

    def _add_reading(self, text: str) -> str:
        readings = [form.reading for form in self._rivals if re.fullmatch(form.pattern, text, re.IGNORECASE)]
        return f"{readings[0]} {text}" if len(set(readings)) > 1 else text


def options_in(task: Task, labels: MoveLabels, state: State) -> list[Option]:
    return [Option(move, labels.of(move), task.hashable(after)) for move, after, _ in task.steps(state)]


def sample_of(task: Task, labels: MoveLabels, origins: Sequence[State], tick: Callable[[], None]) -> Sample:
    """The states of some short random walks, which begin at evenly spaced `origins`."""
    random = Random(0)
    sample: Sample = {}
    option_count = 0
    for walk in range(_WALKS):
        state = origins[walk * len(origins) // _WALKS]
        for _ in range(_WALK_LENGTH):
            tick()
            if state not in sample:
                sample[state] = options_in(task, labels, state)
                option_count += len(sample[state])
            if option_count > _MOST_SAMPLED_OPTIONS:
                return sample
            if not sample[state]:
                break
            state = random.choice(sample[state]).after
    return sample
