"""Every private name on a puzzle's class is the user's."""

import pytest

import puzzlekit as pk

from helpers import SMALL, Arcs, Marked, Tolls, finite, small

PUZZLES = [
    *map(small, SMALL),
    Arcs((("S", "G"),)),
    Tolls((("S", "G", 0.5),)),
    Marked(),
    finite([range(3)], [0], lambda state, _: {0: min(state[0] + 1, 2)}),
]


def private(names):
    return {name for name in names if name.startswith("_") and not name.endswith("__")}


@pytest.mark.long
@pytest.mark.parametrize("puzzle", PUZZLES, ids=lambda puzzle: type(puzzle).__name__)
def test_no_private_name_is_kept_or_looked_up_on_a_puzzle(puzzle, monkeypatch, tmp_path):
    asked = set()

    def spy(self, name):
        asked.add(name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr(pk.Puzzle, "__getattribute__", spy, raising=False)
    text = "\n".join(map(puzzle.format_move, pk.solve(puzzle).moves))
    assert pk.verify(puzzle, text).verdict == "optimal"
    pk.explore(puzzle, checkpoint=tmp_path)
    pk.show(puzzle, output=tmp_path / "sheet.svg", last=1)
    assert "successors" in asked
    assert private(asked) == private(dir(puzzle)) == set()


def test_a_helper_named_step_does_not_replace_the_legality_check():
    class Frog(pk.Puzzle):
        start, goal = 0, 6
        _moves = _rules = _domains = _start = _goal = "the user's"

        def _step(self, state, jump):
            return state + jump

        def successors(self, state):
            return [(jump, after) for jump in (1, 2, 3) if (after := self._step(state, jump)) <= 6]

    checked = pk.verify(frog := Frog(), [6])
    assert (checked.verdict, checked.first_error, checked.minimum) == ("illegal", 1, 2)
    assert vars(frog) == {}
