"""`from_functions` takes the shapes that existing search code has, and names what is wrong with the others."""

import pickle
from itertools import permutations
from types import MappingProxyType

import numpy as np
import pytest

import puzzlekit
from puzzlekit import EngineDeclined, PuzzleError, UsageError, from_functions

ROADS = {"a": {"b": 1, "d": 9}, "b": {"c": 2, "a": 1}, "c": {"d": 3}, "d": {}}
SHAPES = [
    parts
    for names in (["state"], ["state", "move"], ["state", "cost"], ["state", "move", "cost"])
    for parts in permutations(names)
]


def items_of(parts):
    def successors(town):
        for after, toll in ROADS[town].items():
            item = {"state": after, "move": f"to {after}", "cost": toll}
            yield after if len(parts) == 1 else tuple(item[part] for part in parts)

    return successors


def doubling(n):
    return [after for after in (n + 1, 2 * n) if after <= 300]


@pytest.mark.parametrize("parts", SHAPES, ids=",".join)
@pytest.mark.parametrize("container", [iter, list, set])
@pytest.mark.parametrize("key", [None, str.upper])
def test_the_parts_of_an_item_may_come_in_any_order(parts, container, key):
    puzzle = from_functions("a", lambda town: container(items_of(parts)(town)), "d", yields=",".join(parts), key=key)
    solution = puzzlekit.solve(puzzle)
    path = "abcd" if "cost" in parts else "ad"
    assert (solution.distance, solution.metric) == ((6, "cost") if "cost" in parts else (1, "moves"))
    assert list(solution.path) == list(path)
    assert list(solution.moves) == [f"to {town}" if "move" in parts else town for town in path[1:]]


@pytest.mark.parametrize("parts", [parts for parts in SHAPES if "cost" not in parts], ids=",".join)
def test_a_cost_function_takes_both_states(parts):
    puzzle = from_functions("a", items_of(parts), "d", yields=",".join(parts), cost=lambda a, b: ROADS[a][b])
    assert puzzlekit.distance(puzzle).distance == 6


def test_a_dict_stands_for_its_items_or_with_one_part_for_its_keys():
    assert puzzlekit.distance(from_functions("a", ROADS.get, "d", yields="state, cost")).distance == 6
    assert puzzlekit.distance(from_functions("a", ROADS.get, "d")).distance == 1

    def cells(at):  # the keys would unpack as pairs too
        return {(at[0] + 1, at[1]): 5} if at[0] < 3 else []

    assert puzzlekit.distance(from_functions((0, 0), cells, (3, 0), yields="state,cost")).distance == 15


def test_items_that_need_no_change_are_not_wrapped():
    successors = items_of(("move", "state", "cost"))
    assert from_functions("a", successors, yields="move,state,cost").successors is successors


def test_a_goal_is_a_state_or_a_test_and_a_heuristic_is_used():
    assert puzzlekit.distance(from_functions(1, doubling, lambda n: n % 50 == 0)).distance == 7
    found = puzzlekit.distance(from_functions(1, doubling, 100, heuristic=lambda n: int(n != 100)), algorithm="astar")
    assert (found.distance, found.rests_on) == (8, ("heuristic",))


def test_another_goal_drops_the_heuristic_and_another_start_keeps_it():
    puzzle = from_functions(1, doubling, lambda n: n == 100, heuristic=lambda n: int(n != 100))
    assert puzzlekit.distance(puzzle, start="25", algorithm="astar").rests_on == ("heuristic",)
    found = puzzlekit.distance(puzzle, goal=8)
    assert (found.distance, found.rests_on, found.notes) == (3, (), ())
    assert puzzlekit.distance(puzzle).distance == 8


def test_a_start_of_another_shape_is_not_taken_for_a_mistake():
    def successors(state):
        at, steps = (state, 0) if isinstance(state, int) else state
        return [(at + 1, steps + 1)]

    assert puzzlekit.distance(from_functions(0, successors, (3, 3))).distance == 3


def test_a_puzzle_can_be_pickled():
    puzzle = pickle.loads(pickle.dumps(from_functions(1, doubling, 100, key=str, other_starts=[7])))
    assert puzzlekit.distance(puzzle).distance == 8


@pytest.mark.parametrize("yields", ["state", "state,cost", "move,state"])
def test_it_runs_as_machine_code(yields):
    def plain(n):
        return [after for after in (n + 1, 2 * n) if after <= 3000]

    def priced(n):
        return [(after, 2) for after in plain(n)]

    def named(n):
        return [("on", n + 1), ("double", 2 * n)] if n <= 1500 else [("on", min(n + 1, 3000))]

    successors = {"state": plain, "state,cost": priced, "move,state": named}[yields]
    puzzle = from_functions(1, successors, 2999, yields=yields)
    found = puzzlekit.distance(puzzle, engine="compiled")
    assert (found.engine, found.distance) == ("compiled", puzzlekit.distance(puzzle, engine="graph").distance)


def test_machine_code_is_not_trusted_with_functions_that_change_what_they_read():
    limit = [10]

    def growing(n):
        limit[0] = max(limit[0], min(n + 10, 500))
        return [n + 1] if n < limit[0] else []

    with pytest.raises(EngineDeclined, match="growing, changes a list"):
        puzzlekit.distance(from_functions(0, growing, 400), engine="compiled")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"yields": "move"}, "yields is 'move'. Name the parts"),
        ({"yields": "state,weight"}, "yields is"),
        ({"yields": ("state", "cost")}, "yields is"),
        ({"yields": "state,cost", "cost": max}, "The costs are given twice"),
        ({"successors": ROADS}, r"successors must be a function of \(state\)"),
        ({"successors": lambda grid, at: []}, r"but it takes \(grid, at\)"),
        ({"cost": lambda state: 1}, r"cost must be a function of \(state, next_state\)"),
        ({"heuristic": lambda state, goal: 1}, "heuristic must be a function"),
        ({"key": "name"}, "key must be a function"),
        ({"other_starts": 3}, "Give a list of states"),
        ({"other_starts": "bc"}, "Give a list of states"),
        ({"goal": frozenset("cd")}, "For several goals, give a test"),
        ({"goal": ["c", "d"]}, "For several goals, give a test"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        from_functions(**{"start": "a", "successors": ROADS.get, "goal": "d"} | arguments)


class Plain:
    def __init__(self, n):
        self.n = n


class Loose(Plain):
    def __eq__(self, other):
        return isinstance(other, Loose)

    def __hash__(self):
        return self.n

    def __str__(self):
        return f"row {self.n}\nand another row\n"


def test_a_state_that_prints_as_a_grid_is_one_line_as_a_move():
    puzzle = from_functions(Loose(0), lambda state: [Loose(state.n + 1), Loose(state.n + 2)], Loose(4), key=str)
    lines = list(map(puzzle.format_move, puzzlekit.solve(puzzle).moves))
    assert lines == ["row 2 / and another row", "row 4 / and another row"]
    assert puzzlekit.verify(puzzle, "\n".join(lines)).verdict == "optimal"


@pytest.mark.parametrize(
    ("start", "successors", "yields", "message"),
    [
        ("a", lambda town: list(ROADS.get(town, {}).items()), "state", "seems to hold more than a state"),
        ((0, 0), lambda at: [((at[0] + 1, at[1]), 1)], "state", "seems to hold more than a state"),
        (0, lambda n: [n + 1], "state,cost", 'gave 1 for 0, but yields="state,cost" names 2 parts'),
        (0, lambda n: [(n + 1, 1) if n < 90 else (n + 1, 1, 1)], "state,cost", "for 90, but yields"),
        (0, lambda n: [n + 1] if n < 90 else None, "state", "returned None for 90"),
        (0, lambda n: {"up": (n + 1, 1)}, "move,state,cost", "returned a dict, whose items have 2 parts"),
        (0, lambda n: MappingProxyType({(1, 1): 1}), "state,cost", r"Return its items\(\)"),
        (0, lambda n: [(n + 1, -1)], "state,cost", "gave the cost -1"),
        ([0], lambda row: [[*row, 0]], "state", "is not hashable .* Give key="),
        (Plain(0), lambda state: [Plain(state.n + 1)], "state", "compared by address. Give key="),
        (Loose(0), lambda state: [Loose(1), Loose(2)], "state", "that __hash__ tells apart. Give key="),
        (0, lambda n: [(np.array([1, 0]), n + 1)], "move,state", "moves of Adopted are ndarray objects"),
        (0, lambda n: [(Plain(1), n + 1)], "move,state", "moves of Adopted are Plain objects"),
    ],
)
def test_items_that_do_not_fit_are_named(start, successors, yields, message):
    with pytest.raises(PuzzleError, match=message):
        puzzlekit.distance(from_functions(start, successors, lambda _: False, yields=yields), engine="python")


@pytest.mark.parametrize("as_class", [False, True])
def test_a_seen_set_left_in_the_successor_function_is_an_error_and_no_verdict(as_class):
    seen = set()

    def following(n):
        fresh = [("step", after) for after in (n + 1, n * 2) if after not in seen]
        seen.update(after for _, after in fresh)
        return fresh

    class Leftover(puzzlekit.Puzzle):
        start, goal = 1, 10
        successors = staticmethod(following)

    with pytest.raises(PuzzleError, match="not deterministic"):
        puzzlekit.solve(Leftover() if as_class else from_functions(1, following, 10, yields="move,state"))
