"""Saved searches and stores tell adopted puzzles apart by the code that they wrap."""

import pytest

import puzzlekit
from puzzlekit import UsageError, from_functions, from_problem
from puzzlekit.model.code_digest import source_digest

from helpers import column


def counting(limit, step=1, **options):
    return from_functions(0, lambda n: [n + step] if n < limit else [], **{"goal": limit} | options)


class Counting:
    initial = 0

    def __init__(self, goal):
        self.goal = goal

    def actions(self, state):
        return [1] if state < self.goal else []

    def result(self, state, action):
        return state + action


class Skipping(Counting):
    def result(self, state, action):
        return state + 2 * action


def test_the_digest_covers_every_argument():
    def puzzles():
        return [
            counting(8),
            counting(8, step=2),
            counting(8, goal=7),
            counting(8, goal=lambda n: n == 7),
            counting(8, goal=lambda n: n == 6),
            counting(8, cost=lambda a, b: 1),
            counting(8, cost=lambda a, b: 2),
            counting(8, heuristic=lambda n: 0),
            counting(8, key=str),
            counting(8, key=lambda n: n % 4),
            counting(8, other_starts=[3]),
            counting(8, yields="state,cost"),
            counting(8, yields="cost,state"),
            from_functions(0, {0: [1], 1: []}.get),
            from_functions(0, {0: [2], 2: []}.get),
            from_problem(Counting(8)),
            from_problem(Counting(9)),
            from_problem(Skipping(8)),
        ]

    first, again = ([source_digest(puzzle, type(puzzle)) for puzzle in puzzles()] for _ in range(2))
    assert first == again
    assert len(set(first)) == len(first)


@pytest.mark.parametrize("options", [{}, {"key": str}, {"goal": None}, {"other_starts": [1]}])
def test_a_checkpoint_refuses_other_functions(options, tmp_path):
    puzzlekit.explore(counting(8, **options), checkpoint=tmp_path, max_depth=3)
    with pytest.raises(UsageError, match="other"):
        puzzlekit.explore(counting(8, step=2, **options), checkpoint=tmp_path)
    resumed = puzzlekit.explore(counting(8, **options), checkpoint=tmp_path)
    assert (resumed.states, resumed.notes[0]) == (9, "It went on from a checkpoint at depth 3.")


def test_a_folder_on_disk_refuses_other_functions(tmp_path):
    assert puzzlekit.distance(counting(8), disk=tmp_path).distance == 8
    with pytest.raises(UsageError, match="other"):
        puzzlekit.distance(counting(8, step=2), disk=tmp_path)


def test_a_sweep_sends_it_to_workers_and_reuses_only_its_own_rows(tmp_path):
    def swept(step):
        def family(n):
            return from_functions([0], lambda row: [[row[0] + step]], [2 * n], key=tuple, other_starts=[[-9]])

        return puzzlekit.sweep(family, n="1..2", store=tmp_path / "store.db", workers=1)

    assert column(swept(1), "distance") == [2, 4]
    assert column(swept(1), "stored") == [True, True]
    assert column(swept(2), "distance") == [1, 2]


def test_a_sweep_takes_one_adopted_puzzle_with_other_starts():
    assert column(puzzlekit.sweep(from_problem(Counting(8)), start="2,5", workers=1), "distance") == [6, 3]
