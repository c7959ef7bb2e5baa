"""The first checks of a class cover the same states whatever the load on the machine."""

import itertools
import time

import pytest

import puzzlekit as pk
from puzzlekit.model.validation import task_for, vet


def test_waiting_for_the_processor_hides_no_mistake():
    calls = itertools.count()

    class Delayed(pk.Puzzle):
        start, goal = 0, -1

        def successors(self, state):
            if state == 1:
                time.sleep(0.11)  # as when another process has the processor
            yield "up", state + 1 + (next(calls) if state == 30 else 0)

    with pytest.raises(pk.PuzzleError, match="not deterministic"):
        vet(task_for(Delayed()))


def test_a_puzzle_with_many_moves_is_checked_in_fewer_states():
    expanded = set()

    class Wide(pk.Puzzle):
        start, goal = 0, -1

        def successors(self, state):
            expanded.add(state)
            return [(step, state + step) for step in range(1, 401)]

    vet(task_for(Wide()))
    assert expanded == {0, 1, 2}
