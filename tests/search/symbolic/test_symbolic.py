from itertools import islice

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Rings

from helpers import finite


@pytest.mark.long
@pytest.mark.parametrize(
    ("puzzle", "minimum"),
    [
        (Hanoi(64), 2**64 - 1),
        (Hanoi(64, routes="cyclic"), 9281930384193481307156643839),
        (Rings(64), 12297829382473034410),
        (Hanoi(500), 2**500 - 1),
        (Hanoi(13, 4, "cyclic", target="C"), 5162),  # OEIS A292764
    ],
    ids=range(5),
)
def test_exact_minima_of_huge_puzzles(puzzle, minimum):
    assert pk.distance(puzzle, engine="symbolic").distance == minimum


def test_auto_takes_diagrams_where_they_win_and_drops_them_where_they_do_not():
    assert pk.distance(Hanoi(40)).engine == "symbolic"
    assert pk.distance(Hanoi(12, 4)).engine == "compiled"


def test_a_huge_space_is_counted_and_its_moves_streamed():
    found = pk.explore(Hanoi(64))
    assert (found.states, found.radius, found.layers) == (3**64, 2**64 - 1, None)
    solution = pk.solve(Hanoi(64), engine="symbolic")
    assert list(islice(solution.moves, 200)) == list(islice(Hanoi(64).solvers["recursive"](), 200))
    assert pk.distances(Hanoi(64))[Hanoi(64).state_after(10**19)] == 2**64 - 1 - 10**19


def test_the_variables_may_be_listed_in_either_order():
    def toggle(state, ring):
        return {ring: 1 - state[ring]} if ring == 39 or (state[ring + 1] and not any(state[ring + 2 :])) else None

    puzzle = finite([(1, 0)] * 40, range(40), toggle)
    assert pk.distance(puzzle, engine="symbolic", max_seconds=20).distance == (2**41 - 2) // 3


def test_caches_may_be_emptied_at_any_time(monkeypatch):
    monkeypatch.setattr("puzzlekit.search.symbolic.edge_valued.MOST_CACHED", 500)
    assert pk.distance(Hanoi(8, 4, "cyclic", target="C"), engine="symbolic").distance == 360
