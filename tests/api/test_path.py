"""`Solution.path` gives the states along a solution."""

from itertools import islice

import pytest

import puzzlekit
from puzzlekit import PuzzleError, Solver
from puzzlekit.puzzles import Hanoi

from helpers import made


def texts(puzzle, states):
    return list(map(puzzle.format_state, states))


def test_the_path_follows_the_moves_of_every_engine(engine):
    puzzle = Hanoi(2)
    path = puzzlekit.solve(puzzle, engine=engine).path
    assert texts(puzzle, path) == texts(puzzle, path) == ["AA", "BA", "BC", "CC"]


@pytest.mark.parametrize("options", [{}, {"solver": "iterative"}, {"quick": True}])
def test_every_source_of_moves_has_a_path(options):
    puzzle = Hanoi(2)
    assert texts(puzzle, puzzlekit.solve(puzzle, **options).path) == ["AA", "BA", "BC", "CC"]


def test_the_path_begins_at_another_start():
    assert texts(Hanoi(2), puzzlekit.solve(Hanoi(2), start="BC").path) == ["BC", "CC"]
    assert texts(Hanoi(2), puzzlekit.solve(Hanoi(2), start="CC").path) == ["CC"]


def test_a_path_too_long_to_hold_is_produced_lazily():
    path = puzzlekit.solve(Hanoi(64)).path
    assert texts(Hanoi(64), islice(path, 2)) == ["A" * 64, "B" + "A" * 63]
    assert repr(path).endswith(", ...>")


def test_there_is_no_path_without_a_solution():
    assert list(puzzlekit.solve(made(0, lambda n: [], goal=1)).path) == []


def test_a_wrong_solver_that_claims_to_be_proved_has_no_path():
    solvers = {"wrong": Solver(lambda: ["down"], proved=True)}
    puzzle = made(0, lambda n: [("up", n + 1)], goal=1, solvers=solvers)
    with pytest.raises(PuzzleError, match="Move 1 is illegal"):
        list(puzzlekit.solve(puzzle, solver="wrong").path)
