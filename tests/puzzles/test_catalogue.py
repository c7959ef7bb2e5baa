"""Published values. The sources are in each family's module."""

import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit import puzzles as p
from puzzlekit.puzzles import registry
from puzzlekit.testing import check_puzzle, reachable_states

from helpers import SMALL, Arcs, rules_of, small


def minima(family, sizes, **settings):
    return [pk.distance(family(n, **settings)).distance for n in sizes]


@pytest.mark.parametrize(
    ("family", "settings", "expected"),
    [
        (p.Magnetic, {}, [1, 4, 11, 30, 83, 236, 687]),
        (p.Bicolor, {}, [3, 9, 25]),
        (p.Bottleneck, {"k": 2}, [1, 3, 5, 9, 13, 21]),
        (p.Bottleneck, {"k": 1}, [1, 3, 7, 15]),
        (p.Spinout, {}, [1, 2, 5, 10, 21, 42, 85]),
        (p.Checkers, {}, [3, 8, 15, 24, 35, 48]),
        *[(p.River, {"boat": 2, "kind": kind}, [1, 5, 11, None, None]) for kind in ("couples", "missionaries")],
        *[(p.River, {"boat": 3, "kind": kind}, [1, 3, 5, 9, 11, None]) for kind in ("couples", "missionaries")],
    ],
)
def test_minima_are_the_published_ones(family, settings, expected):
    assert minima(family, range(1, len(expected) + 1), **settings) == expected


@pytest.mark.parametrize(
    ("puzzle", "expected"),
    [
        (p.River(6, 4), 9),
        (p.London(goal="-/BG/R"), 2),
        (p.London(goal="RG/B/-"), 4),
        (p.London(start="GR/B/-", goal="RGB/-/-"), 5),
        (p.Sliding(start="8 6 7/2 5 4/3 _ 1"), 31),
        (p.Rushhour(start="IBBxooIooLDDJAALooJoKEEMFFKooMGGHHHM"), 60),
        (p.Jugs((3, 5), 4), 6),
        (p.Jugs((8, 5, 3), tap=False, goal="4 4 0"), 7),
        (p.Blocks(start="AC/B", goal="A on B+B on C", table=True), 3),  # Sussman's anomaly
        (p.Ballsort(start="RG/GR/-"), 3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_single_instances_take_the_known_number_of_moves(puzzle, expected):
    assert pk.solve(puzzle).length == expected


@pytest.mark.parametrize(
    ("puzzle", "layers"),
    [
        (p.Sliding(2, 3), [1, 2, 3, 5, 6, 7, 10, 12, 12, 16, 23, 25, 28, 39, 44, 40, 29, 21, 18, 12, 6, 1]),
        (p.Pancake(6), [1, 5, 20, 79, 199, 281, 133, 2]),
        (p.Topspin(6, 4), [1, 3, 6, 11, 20, 37, 63, 103, 165, 152, 106, 46, 7]),
    ],
    ids=["sliding", "pancake", "topspin"],
)
def test_layers_are_the_published_ones(puzzle, layers):
    assert pk.explore(puzzle).layers == pk.explore(puzzle, engine="compiled").layers == layers


@pytest.mark.long
def test_whole_spaces_have_the_published_sizes():
    lights, tiles = pk.explore(p.Lightsout(5), engine="compiled"), pk.explore(p.Sliding(3, 3))
    assert (lights.states, lights.radius, tiles.states, tiles.radius) == (8_388_608, 15, 181_440, 31)
    assert lights.layers[:8] == [1, 25, 300, 2300, 12650, 53130, 176176, 467104]
    assert [pk.explore(p.Pancake(n)).radius for n in range(1, 10)] == [0, 1, 3, 4, 5, 7, 8, 9, 10]
    assert pk.explore(p.Rushhour()).states == 2332
    assert [pk.explore(p.Blocks(n, table=True)).states for n in range(1, 6)] == [1, 3, 13, 73, 501]


def test_the_tower_of_london_has_its_known_problem_space():
    found, by_moves = pk.explore(p.London(), all_pairs=True), [0] * 8
    for problem in found.problems:
        by_moves[problem["distance"] - 1] += problem["count"]
    assert (found.states, found.diameter, by_moves) == (36, 8, [108, 168, 216, 174, 168, 186, 174, 66])
    assert found.mean_distance == sum(pair["distance"] for pair in found.pairs) / (36 * 35)
    for pair in found.pairs[::37]:
        table = pk.distances(p.London(start=pair["start"], goal=pair["goal"]))
        assert (table.distance(), table.count()) == (pair["distance"], pair["optimal_solutions"])


def test_all_pairs_counts_unsolvable_pairs():
    assert pk.explore(Arcs((("S", "A"), ("A", "G"))), all_pairs=True).unsolvable_pairs == 3


def test_every_family_has_a_small_instance_here():
    elsewhere = {"pddl"}  # it has no instance without files
    assert (
        {line.split()[0] for line in SMALL} | elsewhere
        == set(registry.FAMILIES)
        == {name.lower() for name in p.__all__}
    )


@pytest.mark.long
@pytest.mark.parametrize("line", SMALL)
def test_every_family_passes_the_public_checks(line):
    puzzle = small(line)
    check_puzzle(puzzle, examples=10)
    assert pickle.loads(pickle.dumps(puzzle)) == puzzle
    assert line.startswith("river") or rules_of(puzzle).goals


@pytest.mark.parametrize("line", SMALL)
def test_every_family_takes_a_state_or_its_text_as_start_and_goal(line):
    puzzle = small(line)
    state = list(pk.graph(puzzle))[-1]
    for written in state, puzzle.format_state(state):
        made = registry.build(type(puzzle), registry.settings_of(puzzle) | {"start": written, "goal": written})
        assert made.start == state
        assert pk.distance(made).distance == 0


@pytest.mark.parametrize("name", registry.FAMILIES)
@pytest.mark.parametrize("setting", ["n=-1", f"n={10**12}", "start=?!", "n=2 goal=1/2/3/4/5", "start="])
def test_bad_parameters_get_an_error_and_no_traceback(cli, name, setting):
    outcome = cli(f"distance {name} {setting}")
    assert outcome.status == 2 or (setting in ("start=", "start=?!") and outcome.status < 2), outcome


@given(st.sampled_from([(2, 2), (2, 3), (3, 2), (1, 4)]), st.data())
def test_sliding_parity_agrees_with_search(shape, data):
    start, goal = (data.draw(st.permutations(range(shape[0] * shape[1]))) for _ in range(2))
    puzzle = p.Sliding(*shape, start=start, goal=goal)
    assert (puzzle.why_unsolvable() is None) == (puzzle.goal in pk.graph(puzzle))


@given(st.lists(st.booleans(), min_size=16, max_size=16))
def test_lights_out_algebra_agrees_with_chasing_the_lights(lights):
    puzzle, state = p.Lightsout(4, start=lights), list(lights)
    for press in list(puzzle.moves())[4:]:  # on 4x4, whatever the top row's presses, the chase ends alike
        if state[(press.row - 2) * 4 + press.column - 1]:
            state = list(dict(puzzle.successors(tuple(state)))[press])
    assert (puzzle.why_unsolvable() is None) == (not any(state))


@pytest.mark.parametrize("start", ["2 1 3/4 5 _", "2 1 3 4/5 6 7 8/9 10 11 12/13 14 15 _"])
def test_wrong_parity_is_reported_without_a_search(start):
    result = pk.distance(p.Sliding(start=start))
    assert (result.status, result.engine, result.rests_on) == ("unsolvable", None, ("why_unsolvable",))
    assert "parity" in result.reason


def test_rush_hour_names_its_metric():
    board = "." * 12 + "AA...." + "." * 18
    slides, steps = (pk.verify(p.Rushhour(counting, start=board), "A+4") for counting in ("slides", "steps"))
    assert (slides.verdict, slides.length, slides.metric) == ("optimal", 1, "slides of any length")
    assert (steps.verdict, steps.length, steps.metric) == ("optimal", 4, "steps of one cell")


@given(reachable_states(p.Hanoi(3, routes="cyclic")))
def test_the_strategy_gives_reachable_states(state):
    assert state in pk.graph(p.Hanoi(3, routes="cyclic"))


@pytest.mark.long
@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ({"why_unsolvable": lambda self: "parity"}, "why_unsolvable"),
        ({"parse_state": lambda self, text: self.start}, "parse_state"),
        ({"parse_move": lambda self, text: next(self.moves())}, "do not read back"),
        ({"solvers": {"short": list}}, "solver 'short' fails"),
    ],
)
def test_check_puzzle_finds_faults(members, fault):
    with pytest.raises(AssertionError, match=fault):
        check_puzzle(type("Faulty", (p.Rings,), members)(3))


def test_an_installed_package_adds_puzzles(cli, tmp_path, monkeypatch):
    (tmp_path / "extra_puzzles.py").write_text("from puzzlekit.puzzles import Hanoi\nclass Mine(Hanoi):\n  'My own.'")
    (info := tmp_path / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    points = ["mine = extra_puzzles:Mine", "broken = nowhere:Gone", "cube = extra_puzzles:Mine"]
    (info / "entry_points.txt").write_text("\n".join(["[puzzlekit.puzzles]", *points]))
    monkeypatch.syspath_prepend(tmp_path)
    assert cli("distance mine n=3").out == "7\n"
    assert "mine: My own." in cli("list").out
    assert (registry.find("cube"), cli("list").out.count("cube: ")) == (p.Cube, 1)
    assert (cli("distance broken").status, "does not load" in cli("list").out) == (2, True)
    assert cli("sample mine n=2 --distance 1").json["puzzle"] == "mine"
    del sys.modules["extra_puzzles"]
