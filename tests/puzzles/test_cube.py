"""The catalogue's cubes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.puzzles import Cube
from puzzlekit.puzzles.cube.geometry import pieces

SCRAMBLES = st.lists(st.sampled_from([face + turn for face in "URFDLB" for turn in ("", "2", "'")]), max_size=25)


def test_stickers_are_in_kociembas_order():
    assert Cube().format_state(Cube(scramble="R").start).replace("/", "") == (
        "UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB"
    )
    assert (Cube(scramble="R U " * 105).start, Cube(scramble="R U " * 35).start == Cube().goal) == (Cube().goal, False)


def test_the_pocket_cube_has_its_published_radii():
    found = [pk.explore(Cube(2, metric=metric), engine="compiled") for metric in ("half", "quarter")]
    assert [(result.states, result.radius) for result in found] == [(3_674_160, 11), (3_674_160, 14)]
    assert pk.explore(Cube(2, faces="RU")).states == 29_160


def test_the_pocket_cube_is_solved_whichever_way_up():
    assert [pk.distance(Cube(2, scramble)).distance for scramble in ("R L'", "L", "D B2 L'")] == [0, 1, 3]


@given(st.sampled_from([2, 3]), SCRAMBLES)
def test_a_scramble_is_solvable_in_any_colours_and_a_tampered_one_is_not(n, scramble):
    cube = Cube(n, " ".join(scramble))
    assert cube.why_unsolvable() is None
    assert Cube(start=cube.format_state(cube.start).translate(str.maketrans("URFDLB", "wrgyob"))) == cube

    def tampered(*cycles):
        state = list(cube.start)
        for cycle in cycles:
            for to, source in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
                state[to] = cube.start[source]
        return Cube(start=state).why_unsolvable()

    assert "twisted" in tampered(pieces(n, 3)[0])
    swapped = tampered(*zip(*pieces(n, 3)[:2], strict=True))
    assert swapped is None if n == 2 else ("swapped" in swapped and "flipped" in tampered(pieces(n, 2)[0]))


@pytest.mark.parametrize(
    ("metric", "text", "verdict", "length"),
    [
        ("half", "F U2 R'", "optimal", 3),
        ("half", "FU2R\N{RIGHT SINGLE QUOTATION MARK}", "optimal", 3),
        ("half", "Solution: F, U2', R'.", "optimal", 3),
        ("half", "1. F\n2. U\n3. U\n4. R'", "suboptimal", 4),
        ("quarter", "F U2 R'", "optimal", 4),
        ("half", "F U2 r'", "malformed", None),
        ("half", "F U2 Rw'", "malformed", None),
    ],
)
def test_the_usual_notation_is_read(metric, text, verdict, length):
    found = pk.verify(Cube(scramble="R U2 F'", metric=metric), text)
    assert (found.verdict, length in (None, found.length)) == (verdict, True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("scramble=RM", "no turn of a face"),
        ("faces=X", "some of URFDLB"),
        ("start=" + "U" * 54, "No cube has"),
        ("start=UUUURRRRFFFFDDDDLLLBLBBB", "No cube has"),
        ("n=4", "from 2 to 3"),
    ],
)
def test_settings_that_describe_no_cube_are_refused(cli, setting, message):
    outcome = cli("distance cube", setting)
    assert (outcome.status, message in outcome.err) == (2, True)
