"""Which vehicle of a Rush Hour board must reach the exit."""

import pytest

import puzzlekit as pk
from puzzlekit import puzzles as p


def board(exit_row, top_row="......"):
    return top_row + "......" + exit_row + "....Z." + "....Z." + "......"


@pytest.mark.parametrize(
    ("start", "moves"),
    [
        (board("XX....", "AA...."), ["X+4"]),
        (board(".RR...", "XX.AA."), ["R+3"]),
        (board("QQQ..."), ["Q+3"]),
        (board("BB.XX.", "AA...."), ["X+1"]),
        (board("BB.AA.", "XX...."), ["A+1"]),
        (board("xxRR.."), ["R+2"]),
    ],
)
def test_the_red_car_is_the_horizontal_one_in_the_exits_row(start, moves):
    puzzle = p.Rushhour(start=start)
    assert list(map(str, pk.solve(puzzle, engine="python").moves)) == moves
    assert puzzle.format_state(puzzle.start) == start
    assert [shape.label for shape in puzzle.draw(puzzle.start) if shape.colour == "red"] == [moves[0][0]]


@pytest.mark.parametrize(
    ("start", "cause"),
    [(board("......", "AA...."), "no red car"), (board("BB.CC.", "AA...."), "B and C"), (board("AA.XX."), "A and X")],
)
def test_a_board_whose_red_car_is_unclear_is_refused(start, cause):
    with pytest.raises(pk.UsageError, match=cause):
        p.Rushhour(start=start)
