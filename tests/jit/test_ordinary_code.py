"""Search code as people write it compiles, and does in machine code what it does in Python."""

import copy
import math
from collections import defaultdict
from functools import cache

import networkx as nx
import ordinary
import pytest
from ordinary import PUZZLES, puzzle

import puzzlekit as pk
from puzzlekit.frontends.purity.watch import PurityWatch

from helpers import dying_after, made, reference
from programs import compared

pytestmark = pytest.mark.usefixtures("in_process")


def layers_of(puzzle):
    return list(map(len, nx.bfs_layers(reference(puzzle)[0], [puzzle.start])))


@pytest.mark.long
@pytest.mark.parametrize("make", PUZZLES, ids=lambda make: make.__name__)
def test_machine_code_takes_every_state_but_an_odd_start(make):
    taken = compared(make(), most=200)
    assert taken[None] >= max(taken.total() - 1, 100), taken


@pytest.mark.long
@pytest.mark.parametrize("make", PUZZLES, ids=lambda make: make.__name__)
def test_a_compiled_search_finds_the_same_layers_as_python(make):
    found, expected = (pk.explore(make(), engine=engine, max_seconds=20) for engine in ("compiled", "python"))
    assert (found.layers, found.limit) == (expected.layers, None)


def test_an_assertion_that_pytest_has_rewritten_compiles():
    def following(row):
        assert len(row) == 6 and row[0] != row[1], row
        return row[1:] + row[:1], (row[1], row[0], *row[2:])

    assert list(compared(puzzle(tuple(range(6)), following))) == [None]


# Side effects


def side_effects_of(function):
    effects = PurityWatch([function], lambda: None).side_effects
    return sorted(effects.unread_variables), len(effects.unread_containers), len(effects.memos)


def test_only_what_cannot_influence_a_move_counts_as_harmless():
    calls, fuel, table, log = 0, 0, {}, []

    def counts(n):
        nonlocal calls, fuel
        calls, fuel = calls + 1, fuel - 1
        log.append(n)
        return fuel

    def remembers(n):
        if n not in table:
            table[n] = n * n
        return table[n]

    def numbers_states(n):
        return table.setdefault(n, len(table))

    def prunes(n):
        if n in table:
            return []
        table[n] = True
        return [n + 1]

    def opens_a_door(n):
        if n == 77:
            table["open"] = True
        return table.get(n % 2 and "open")

    def counts_visits(n):
        table[n] = table.get(n, 0) + 1
        return table[n]

    def hands_on(n):
        table[n] = n
        return lambda: table[n]

    def forgets_an_argument(x, y):
        if x not in table:
            table[x] = y > 25
        return table[x]

    def computes_first(x, y):
        value = x + y
        return table.setdefault(x, value)

    def leaks(n):
        log.append(n)
        return math.prod(log)

    assert side_effects_of(counts) == (["calls"], 1, 0)
    assert side_effects_of(remembers) == ([], 0, 1)
    for function in numbers_states, prunes, opens_a_door, counts_visits, hands_on, leaks:
        assert side_effects_of(function) == ([], 0, 0), function
    for function in forgets_an_argument, computes_first:
        assert "more than their keys" in PurityWatch([function], lambda: None).obstacle


def test_a_note_names_a_counter_that_machine_code_does_not_keep_up():
    class Counting(pk.Puzzle):
        start, goal, calls = 1, 77, 0

        def successors(self, n):
            self.calls += 1
            return [("triple", 3 * n % 503), ("add", (n + 7) % 503)]

    (note,) = pk.distance(Counting(), engine="compiled").notes
    assert "`calls`" in note and "`expanded`" in note


def test_a_default_that_is_changed_later_is_noticed():
    lists = defaultdict(list)
    watch = PurityWatch([lambda n: lists[n]], lambda: None)
    assert (lists[1], watch.changed()) == ([], None)
    lists[1].append(2)
    assert watch.changed() == "lists"


@cache
def scratch_row(row):
    return [row[1]] * 5


def changes_a_cached_list(row):
    cells = scratch_row(row)
    cells[row[0]] = 1
    return [(*row[1:], (row[0] + 1) % 5)]


def changes_the_state(board):
    board.cells.reverse()
    board.cells.reverse()
    return [Board([*board.cells[1:], (board.cells[0] + 1) % 4])]


class Board:
    def __init__(self, cells, depth=0, last=None):
        self.cells, self.depth, self.last = cells, depth, last

    def __eq__(self, other):
        return isinstance(other, Board) and self.cells == other.cells

    def __hash__(self):
        return hash(str(self.cells))


def paints_one_cell_twice(members):
    cells = [0] * 3
    for member in members:
        cells[member % 2] = member
    return [frozenset({(cells[0] * 2 + 2) % 40, 41, 43})]


def does_not_undo(members):
    cells, found = [0] * 3, []
    for member in members:
        cells[member % 3] += member
        found.append(members ^ {sum(cells) % 7 + 50})
    return found


@pytest.mark.parametrize(
    ("start", "following", "reason"),
    [
        ((0, 1, 2, 3, 4), changes_a_cached_list, "changes the result of a cached function"),
        (Board([0, 1, 2, 3]), changes_the_state, "changes the state that it was given. Copy"),
        (frozenset({2, 41, 43}), paints_one_cell_twice, "order of a set. Loop over sorted"),
        (frozenset({2, 9, 40}), does_not_undo, "order of a set"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_what_has_no_exact_model_stays_in_python(start, following, reason):
    with pytest.raises(pk.EngineDeclined, match=f"line .* in {following.__name__}, .*{reason}"):
        pk.explore(puzzle(start, following), engine="compiled")


# Equality


def turns(board):
    first, *rest = board.cells
    for name, cells in (
        ("roll", [*rest, first]),
        ("add", [(first + 1) % 4, *rest]),
        ("back", [rest[-1], first, *rest[:-1]]),
    ):
        yield name, Board(cells, board.depth + 1, name)


def test_an_attribute_that_equality_ignores_is_kept_if_the_moves_depend_on_it():
    def without_undoing(board):
        return [(name, after) for name, after in turns(board) if {name, board.last} != {"roll", "back"}]

    def within_five(board):
        return turns(board) if board.depth < 5 else []

    for successors in without_undoing, within_five:
        rules = made(Board([0, 0, 0, 1, 2]), successors)
        assert pk.explore(rules, engine="compiled").layers == layers_of(rules)


def test_a_cheaper_path_brings_its_own_ignored_attributes():
    """A state may not go back to where it came from. The first path to the junction comes from the goal's side."""
    arcs = {0: {1: 1, 2: 3}, 1: {3: 9}, 2: {3: 1}, 3: {4: 1}, 4: {}}

    def successors(board):
        (node,) = board.cells
        is_barred = node == 3 and board.last == 1
        return [(toll, Board([to], 0, node)) for to, toll in arcs[node].items() if not is_barred]

    rules = made(Board([0], 0, 0), successors, goal=Board([4]), cost=lambda _, toll: toll)
    assert [pk.distance(rules, engine=engine).distance for engine in ("python", "compiled")] == [5, 5]


class Necklace(Board):
    """Equal to its mirror image, which no attribute shows."""

    def __eq__(self, other):
        return sorted(self.cells) == sorted(other.cells)

    def __hash__(self):
        return hash(tuple(sorted(self.cells)))


class Written(Board):
    def __eq__(self, other):
        return str(self.cells) == str(other.cells)

    __hash__ = Board.__hash__


def raised(board):
    return [
        (at, type(board)([(cell + (at == place)) % 5 for place, cell in enumerate(board.cells)])) for at in range(4)
    ]


def test_states_are_counted_only_if_their_equality_is_understood():
    with pytest.raises(pk.EngineDeclined, match="different contents as equal"):
        pk.explore(made(Necklace([0] * 4), raised), engine="compiled")
    rules = made(Written([0] * 4), raised, is_goal=lambda board: sum(board.cells) == 13)
    assert pk.distance(rules, engine="compiled").distance == 13
    with pytest.raises(pk.EngineDeclined, match="can find a solution, but cannot count"):
        pk.explore(rules, engine="compiled")


def test_a_state_that_holds_one_list_twice_is_not_taken_apart():
    def successors(board):
        rows = copy.deepcopy(board.cells)
        rows[0][0] = (rows[0][0] + 1) % 30
        return [(0, Board(rows))]

    with pytest.raises(pk.EngineDeclined, match="twice"):
        pk.explore(made(Board([[0]] * 2), successors), engine="compiled")


def test_an_odd_start_is_the_same_state_as_an_equal_one_of_the_usual_form():
    rules = made((0, 0), lambda at: [(step, ordinary.Cell((at[0] + step) % 30, (at[1] + 1) % 7)) for step in (1, 4)])
    assert pk.explore(rules, engine="compiled").layers == layers_of(rules)


@pytest.mark.long
@pytest.mark.parametrize("key", [tuple, lambda cells: tuple(sorted(cells))], ids=["as it is", "sorted"])
def test_keys_and_several_starts_compile(key):
    def following(cells):
        return [[(cell + (at == place)) % 7 for place, cell in enumerate(cells)] for at in range(4)]

    rules = pk.from_functions([0] * 4, following, [2, 3, 5, 6], key=key, other_starts=[[0, 1, 1, 2]])
    for verb, field in (pk.solve, "distance"), (pk.explore, "layers"):
        assert getattr(verb(rules, engine="compiled"), field) == getattr(verb(rules, engine="graph"), field)


@pytest.mark.long
@pytest.mark.parametrize("make", [ordinary.nodes_with_parents, ordinary.complex_walk, ordinary.points_in_sets])
def test_a_search_over_converted_states_can_be_saved(make, tmp_path):
    layers = pk.explore(make(), engine="python").layers
    with dying_after(4):
        pk.explore(make(), engine="compiled", checkpoint=tmp_path / "saved")
    resumed = pk.explore(make(), checkpoint=tmp_path / "saved")
    assert (resumed.layers, resumed.engine) == (layers, "compiled")
    assert "went on from a checkpoint" in resumed.notes[0]


@pytest.mark.long
@pytest.mark.parametrize("make", [ordinary.complex_walk, ordinary.points_in_sets])
def test_converted_states_can_be_searched_on_disk(make, tmp_path):
    assert pk.explore(make(), disk=tmp_path).layers == pk.explore(make(), engine="python").layers


class Walker:
    def __init__(self, at, key=None, depth=0):
        self.at, self.key, self.depth = at, key, depth
        self.is_armed = at >= 3000

    def __hash__(self):
        return hash(self.at)

    def __eq__(self, other):
        return self.at == other.at


class HashesItsKey(Walker):
    def __hash__(self):
        return hash((self.at, self.key))


class TestsForNone(Walker):
    __test__ = False
    __hash__ = Walker.__hash__

    def __eq__(self, other):
        return self.at == other.at and (self.key is None) == (other.key is None)


class ComparesItsKeyLater(Walker):
    __hash__ = Walker.__hash__

    def __eq__(self, other):
        return self.at == other.at and self.is_armed == other.is_armed and (not self.is_armed or self.key == other.key)


@pytest.mark.parametrize("kind", [HashesItsKey, TestsForNone, ComparesItsKeyLater])
def test_an_attribute_that_tells_states_apart_only_late_is_not_lost(kind):
    def successors(walker):
        if walker.at < 3005:
            yield "step", kind(walker.at + 1, walker.key)
        if walker.at == 3000:
            yield "take", kind(3000, "key")

    rules = made(kind(0), successors, is_goal=lambda walker: walker.at == 3005 and walker.key is not None)
    assert pk.distance(rules, engine="compiled").distance == 3006


def test_an_ignored_attribute_that_raises_a_caught_error_is_kept():
    def successors(walker):
        try:
            1 // (walker.depth - 3000)
        except ZeroDivisionError:
            yield "jump", Walker(walker.at + 20, None, walker.depth + 20)
        yield "step", Walker(walker.at + 1, None, walker.depth + 1)

    rules = made(Walker(0), successors, is_goal=lambda walker: walker.at == 3050)
    assert pk.distance(rules, engine="compiled").distance == 3031


def test_a_generator_that_is_added_to_a_log_still_runs():
    log = []

    def following(n):
        steps = [1, 2, 3]
        log.extend(steps.pop() for _ in range(n % 3))
        return [(n + steps[-1]) % 500]

    with pytest.raises(pk.EngineDeclined, match="changes a list"):
        pk.explore(puzzle(0, following), engine="compiled")


def test_a_position_that_the_sample_took_for_one_of_few_is_taken_apart():
    def successors(state):
        (row, column), heading = state
        yield "turn", ((row, column), (heading + 1) % 4)
        down, right = ordinary.STEPS[heading]
        is_door = (row, column, heading) == (9, 9, 0) or row > 9 or column > 9
        size = 150 if is_door else 10
        if 0 <= row + down < size and 0 <= column + right < size:
            yield "on", ((row + down, column + right), heading)

    rules = made(((0, 0), 0), successors)
    assert pk.explore(rules, engine="compiled").layers == pk.explore(rules, engine="python").layers
