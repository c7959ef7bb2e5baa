from itertools import product

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Rings


@pytest.mark.parametrize(  # OEIS A000975, A051049
    ("double", "minima"), [(False, [1, 2, 5, 10, 21, 42, 85, 170, 341]), (True, [1, 1, 4, 7, 16, 31, 64, 127, 256])]
)
def test_published_minima(double, minima, engine):
    assert [pk.distance(Rings(n, double), engine=engine).distance for n in range(10)] == [0, *minima]


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("n", range(6))
def test_closed_forms_are_the_shortest_between_any_two_states(n, double):
    for goal in product([False, True], repeat=n):
        table = pk.distances(Rings(n, double, goal=goal), engine="graph")
        for state in product([False, True], repeat=n):
            puzzle = Rings(n, double, start=state, goal=goal)
            moves = list(puzzle.solvers["recursive"]())
            assert list(puzzle.solvers["gray"]()) == moves
            assert len(moves) == puzzle.solvers["gray"].length == table[state]
            for k, move in enumerate(moves, 1):
                state = dict(puzzle.successors(state))[move]
                assert (puzzle.move_at(k), puzzle.state_after(k)) == (move, state)
            assert state == goal


def test_moves_print_as_down_and_up():
    assert [str(move) for move in pk.solve(Rings(4)).moves][:4] == ["down 2", "down 1", "down 4", "up 1"]
    assert [str(move) for move in pk.solve(Rings(2, double=True)).moves] == ["down 1 2"]


@pytest.mark.long
@pytest.mark.parametrize("name", ["recursive", "gray"])
def test_twenty_thousand_rings_meet_no_limit(name):
    solution = pk.solve(Rings(20_000), solver=name)
    assert (str(next(iter(solution.moves))), solution.length) == ("down 2", (2**20_001 - 2) // 3)
    assert str(Rings(20_000).move_at(solution.length)) == "down 1"
