"""Another start or goal, for classes that compute attributes from their own start or goal."""

import copy
import dataclasses
import functools
import heapq
import threading
from functools import cached_property, partial

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.authoring import with_ends
from puzzlekit.model.other_ends.introspection import attributes_of

from helpers import column


class Doubling(pk.Puzzle):
    """From 1 to 100 takes 8 moves, unless the ceiling is still that of the goal 10."""

    def fits(self, number):
        return number <= self.ceiling

    def successors(self, number):
        return [(move, after) for move, after in (("add 1", number + 1), ("double", 2 * number)) if self.fits(after)]


class FromOne(Doubling):
    start = 1


def twice_the_goal(puzzle):
    return 2 * puzzle.goal


def made(initialise, *arguments, base=FromOne, **members):
    """Return an instance of a new class with this `__init__` and these members."""
    return type("Made", (base,), {"__init__": initialise, **members})(*arguments)


# Classes that take the goal


@attrs.frozen
class Factory(FromOne):
    goal: int
    ceiling: int = attrs.Factory(twice_the_goal, takes_self=True)


@attrs.frozen
class Decorated(FromOne):
    goal: int = 10
    half: int = attrs.field()
    _ceiling: int = attrs.field()
    ceiling = property(lambda self: self._ceiling)

    @half.default
    def _half(self):
        return self.goal

    @_ceiling.default
    def _whole(self):
        return 2 * self.half


@attrs.define(slots=False)
class AttrsHook(FromOne):
    goal: int = attrs.field(converter=int)
    ceiling: int | None = None

    def __attrs_post_init__(self):
        self.ceiling = self.ceiling or 2 * self.goal


@attrs.frozen
class Converted(FromOne):
    goal: int
    step: int = attrs.field(default=1, converter=lambda given: given + 1)
    ceiling: int = attrs.field(init=False, default=attrs.Factory(lambda self: self.step * self.goal, takes_self=True))


@attrs.frozen
class SlottedCache(FromOne):
    goal: int
    ceiling = cached_property(twice_the_goal)


@dataclasses.dataclass(frozen=True, slots=True)
class PostInit(FromOne):
    goal: int
    ceiling: int | None = None

    def __post_init__(self):
        if self.ceiling is None:
            object.__setattr__(self, "ceiling", 2 * self.goal)


@dataclasses.dataclass
class WithInitVar(FromOne):
    goal: int
    factor: dataclasses.InitVar[int] = 2

    def __post_init__(self, factor):
        self.ceiling = factor * self.goal


@attrs.frozen
class TargetField(FromOne):
    target: int
    ceiling: int = attrs.Factory(lambda self: 2 * self.target, takes_self=True)
    goal = property(lambda self: self.target)


class Plain(FromOne):
    __slots__ = "ceiling", "goal"

    def __init__(self, goal=10, ceiling=None):
        self.goal, self.ceiling = goal, 2 * goal if ceiling is None else ceiling


class Renamed(Plain):
    def __init__(self, target, /):
        super().__init__(target, ceiling=2 * target)


class TestedOnly(FromOne):
    __test__ = False

    def __init__(self, target):
        self.target, self.ceiling = target, 2 * target

    def is_goal(self, number):
        return number == self.target


class Closure(FromOne):
    def __init__(self, goal):
        self.fits = lambda number: number <= 2 * goal
        self.goal = goal


class Lazy(FromOne):
    def __init__(self, goal):
        self.goal, self.ceiling, self.lock = goal, None, threading.Lock()

    def fits(self, number):
        if self.ceiling is None:
            self.ceiling = 2 * self.goal
        return number <= self.ceiling


class Evaluated(FromOne):
    def __init__(self, goal):
        self.goal = goal
        exec("self.ceiling = 2 * self.goal")


class Properties(FromOne):
    def __init__(self, target):
        self._last = target

    goal = property(lambda self: self._last)
    ceiling = property(lambda self: 2 * self._last)


@attrs.define
class Appending(FromOne):
    goal: int
    _limits: list = attrs.Factory(list)
    ceiling = property(lambda self: self._limits[-1])

    def __attrs_post_init__(self):
        self._limits.insert(0, 2 * self.goal)


@dataclasses.dataclass
class WithOptions(FromOne):
    goal: int
    options: dict = dataclasses.field(default_factory=dict)
    ceiling = property(lambda self: self.options["ceiling"])

    def __post_init__(self):
        self.options.setdefault("ceiling", 2 * self.goal)


class FillsItsArgument(FromOne):
    def __init__(self, goal, options):
        options.setdefault("ceiling", 2 * goal)
        self.goal, self.options, self.ceiling = goal, options, options["ceiling"]


@dataclasses.dataclass
class LazyField(FromOne):
    goal: int
    ceiling: int | None = None
    fits = Lazy.fits


class Forwarding(Plain):
    def __init__(self, usual, **keywords):
        self.usual = usual
        super().__init__(**{"goal": usual, **keywords})


TAKING = Factory, Decorated, AttrsHook, Converted, SlottedCache, PostInit, WithInitVar, TargetField, Plain, Renamed
TAKING += TestedOnly, Closure, Lazy, Evaluated, Properties, Appending, WithOptions, Forwarding


@pytest.mark.parametrize("family", TAKING)
def test_a_class_that_takes_the_goal_is_made_again(family):
    puzzle = family(10)
    assert pk.distance(puzzle).distance == 4
    assert pk.distance(puzzle, goal=100).distance == 8
    assert pk.distance(with_ends(with_ends(puzzle, start=25), goal=100)).distance == 2
    assert pk.distance(puzzle, start=50, goal=100).distance == 1
    assert pk.explore(puzzle).states == 20


@pytest.mark.parametrize("family", [Factory, AttrsHook, PostInit, Plain])
def test_a_value_that_was_given_is_kept(family):
    assert pk.explore(family(10, ceiling=50), goal=100).states == 50


@pytest.mark.parametrize("puzzle", [WithInitVar(10, 3), Converted(10, 2)])
def test_an_argument_that_the_puzzle_does_not_keep_is_never_guessed(puzzle):
    with pytest.raises(pk.UsageError, match="computed 'ceiling' from its own goal"):
        with_ends(puzzle, goal=100)


@pytest.mark.parametrize(
    ("puzzle", "stale"),
    [
        (Appending(10, [20]), "_limits"),
        (WithOptions(10, {"label": "mine"}), "options"),
        (FillsItsArgument(10, {}), "ceiling"),
        (LazyField(10), "ceiling"),
    ],
)
def test_an_argument_that_the_class_has_filled_is_neither_reused_nor_changed(puzzle, stale):
    assert pk.distance(puzzle).distance == 4
    before = copy.deepcopy(attributes_of(puzzle))
    with pytest.raises(pk.UsageError, match=f"computed '{stale}' from its own goal"):
        with_ends(puzzle, goal=100)
    assert pk.distance(puzzle, start=5).distance == 1
    assert attributes_of(puzzle) == before


def test_an_attribute_that_was_set_afterwards_is_kept():
    puzzle = Plain()
    puzzle.label = "mine"
    assert with_ends(puzzle, goal=100).label == "mine"


# Classes that do not take the goal. Each function below serves as an `__init__`.


def assigns(self):
    self.goal = 10
    self.ceiling = 2 * self.goal


def uses_a_local(self):
    last = 10
    self.goal, self.ceiling = last, 2 * last


def parses(self, text):
    self.goal = int(text.strip())
    self.ceiling = twice_the_goal(self)


def branches(self):
    self.goal = 10
    if self.goal > 50:
        self.spare = None
    else:
        self.ceiling = 20


def chooses(self):
    self.goal = 10
    self.ceiling = 200 if self.goal > 50 else 20


def delegates(self):
    self.goal = 10
    set_ceiling(self)


def set_ceiling(puzzle):
    object.__setattr__(puzzle, "ceiling", 2 * puzzle.goal)


def captures_self(self):
    self.goal = 10
    self.fits = lambda number: number <= 2 * self.goal


def binds_a_method(self):
    self.goal = 10
    self.fits = self.is_low


def binds_the_goal(self):
    self.goal = 10
    self.fits = partial(lambda goal, number: number <= 2 * goal, self.goal)


class Judge:
    def __init__(self, puzzle):
        self.puzzle = puzzle

    def __call__(self, number):
        return number <= 2 * self.puzzle.goal


def hands_itself_over(self):
    self.goal = 10
    self.fits = Judge(self)


def fills_a_table(self):
    self.goal, self.table = 10, []
    for number in range(2 * self.goal + 1):
        heapq.heappush(self.table, number)


def has_a_table_filled(self):
    self.goal, self.table = 10, set()
    fill(self.table, self.goal)


def fill(table, goal):
    table.update(range(2 * goal + 1))


def builds_a_table(self):
    self.goal = 10
    self.table = {number: True for number in range(1000) if number <= 2 * self.goal}


def updates_its_dict(self):
    self.goal = 10
    vars(self).update(ceiling=2 * self.goal)


def reads_settings(self, settings):
    self.goal, self.ceiling = settings["goal"], 2 * settings["goal"]


def has_a_size(self, size):
    self.size = self.goal = size
    self.ceiling = 2 * size


def has_only_a_size(self, size):
    self.size = self.goal = size


def unpacks_a_pair(self, ends):
    self.start, self.goal = ends
    self.ceiling = 2 * max(ends)


def takes_an_item(self, row):
    self.goal, self.ceiling = row[1], 2 * row[1]


def gets_an_option(self, **options):
    self.goal, self.ceiling = options.get("goal", 10), 2 * options.get("goal", 10)


def shares_an_input(self, half):
    self.goal, self.ceiling = 2 * half, 4 * half


def chains_a_local(self):
    self.goal = last = 10
    self.ceiling = 2 * last


def chains_an_attribute(self):
    self.goal = self.ceiling = 10


def breaks_out(self):
    self.goal = 10
    for number in range(1000):
        if number >= 2 * self.goal:
            break
    self.ceiling = number


def evaluates(self):
    self.goal = 10
    exec("self.ceiling = 2 * self.goal")


def sets_the_class(self, goal=10):
    self.goal = goal
    type(self).ceiling = 2 * goal


def sets_a_global(self, goal=10):
    global CEILING
    self.goal = goal
    CEILING = 2 * goal


class WithCeiling(FromOne):
    def __init__(self, ceiling):
        self.ceiling = ceiling


class Unpacking(WithCeiling):
    def __init__(self):
        self.goal = 10
        options = {"ceiling": 2 * self.goal}
        super().__init__(**options)


class OddlyNamed(FromOne):
    def __init__(self, want=10):
        self.want, self.ceiling = want, 2 * want

    def is_goal(self, number):
        return number == self.want


class Built(FromOne):
    @classmethod
    def up_to(cls, goal):
        puzzle = cls()
        puzzle.goal, puzzle.ceiling = goal, 2 * goal
        return puzzle


@attrs.frozen
class ConstantGoal(FromOne):
    goal = 10
    ceiling: int = attrs.Factory(twice_the_goal, takes_self=True)


class Overriding(Plain):
    def __init__(self):
        super().__init__(10)


class NotForwarding(Plain):
    def __init__(self, **keywords):
        super().__init__(goal=10, **keywords)


def keeps_a_number(self):
    self._last = 10


def keeps_settings(self, settings):
    self.settings = settings


def copies_a_setting(self, settings):
    self.settings, self.goal = settings, settings["goal"]


FROM_NUMBER = {"goal": Properties.goal, "ceiling": Properties.ceiling}
FROM_SETTINGS = {"ceiling": property(lambda self: 2 * self.settings["goal"])}
TWICE_THE_SIZE = property(lambda self: 2 * self.size)
GOAL_IN_SETTINGS = property(lambda self: self.settings["goal"])
IN_TABLE = {"fits": lambda self, number: number in self.table}
STALE = [
    *(
        (made(initialise), "ceiling")
        for initialise in (assigns, uses_a_local, branches, chooses, delegates, updates_its_dict)
    ),
    (made(parses, " 10"), "ceiling"),
    (made(reads_settings, {"goal": 10}), "ceiling"),
    (made(has_a_size, 10), "ceiling"),
    (made(assigns, fits=lambda self, number: number <= getattr(self, "".join(["ceil", "ing"]))), "ceiling"),
    *(
        (made(initialise), "ceiling")
        for initialise in (gets_an_option, chains_a_local, chains_an_attribute, breaks_out)
    ),
    (made(takes_an_item, (1, 10)), "ceiling"),
    (made(shares_an_input, 5), "ceiling"),
    (made(evaluates), "ceiling"),
    (made(sets_the_class), "ceiling"),
    (made(sets_a_global, fits=lambda self, number: number <= CEILING), "CEILING"),
    (Unpacking(), "ceiling"),
    (OddlyNamed(), "ceiling"),
    (Built.up_to(10), "ceiling"),
    (ConstantGoal(), "ceiling"),
    (Overriding(), "ceiling"),
    (NotForwarding(), "ceiling"),
    (made(keeps_a_number, **FROM_NUMBER), "_last"),
    (made(has_only_a_size, 10, ceiling=TWICE_THE_SIZE), "size"),
    (made(keeps_settings, {"goal": 10}, goal=GOAL_IN_SETTINGS, **FROM_SETTINGS), "settings.goal"),
    (made(copies_a_setting, {"goal": 10}, **FROM_SETTINGS), "settings.goal"),
    *((made(initialise), "fits") for initialise in (captures_self, binds_the_goal, hands_itself_over)),
    (made(binds_a_method, is_low=lambda self, number: number <= 2 * self.goal), "fits"),
    *((made(initialise, **IN_TABLE), "table") for initialise in (fills_a_table, has_a_table_filled, builds_a_table)),
]


@pytest.mark.parametrize(("puzzle", "stale"), STALE, ids=[type(puzzle).__init__.__name__ for puzzle, _ in STALE])
def test_any_other_class_is_refused_by_the_stale_attribute(puzzle, stale):
    with pytest.raises(pk.UsageError, match=f"computed '{stale}' from its own goal"):
        pk.distance(puzzle, goal=100)
    assert pk.distance(puzzle, goal=10).distance == 4
    assert pk.distance(puzzle, start=5).distance == 1


def test_a_pair_of_ends_stands_for_both():
    with pytest.raises(pk.UsageError, match="computed 'ceiling' from its own goal"):
        pk.distance(made(unpacks_a_pair, (1, 10)), goal=19)


def test_a_note_says_that_the_other_end_has_moved():
    def nine_ahead(self, start=1):
        self.start, self.goal, self.ceiling = start, start + 9, 50

    assert "the goal is now 14" in " ".join(pk.distance(made(nine_ahead), start=5).notes)
    assert not pk.distance(made(nine_ahead), start=5, goal=10).notes


def test_another_start_is_treated_alike():
    def takes_it(self, start=1):
        self.start, self.goal, self.ceiling = start, 100, 20 * start

    def fixes_it(self):
        takes_it(self)

    assert pk.distance(made(takes_it), start=25).distance == 2
    with pytest.raises(pk.UsageError, match="computed 'ceiling' from its own start"):
        pk.distance(made(fixes_it), start=25)


def test_commands_and_sweeps_refuse_it_too(cli, tmp_path):
    name = f"{__file__}:ConstantGoal"
    outcome = cli("distance", name, "goal=100")
    assert (outcome.status, "'ceiling'" in outcome.err) == (2, True)
    assert cli("distance", f"{__file__}:TargetField", "target=10", "goal=100").out == "8\n"
    (instances := tmp_path / "instances.csv").write_text("goal\n10\n100\n")
    swept = pk.sweep(ConstantGoal, instances=instances, workers=1)
    assert (column(swept, "status"), "'ceiling'" in swept.rows[1]["error"]) == (["solved", "error"], True)


# Classes whose rules read nothing that was computed from the goal


class ClassLevel(FromOne):
    goal = 10
    ceiling = 20 * goal


def independent(self):
    self.goal, self.ceiling = 10, 200


def validates(self, text):
    self.goal = int(text[:2])
    if self.goal < 0:
        raise ValueError(self.goal)
    assert self.goal != self.start
    self.ceiling = int(text[2:])


def reads_a_row(self, row):
    self.start, self.goal, self.ceiling = row


def rejects_large_goals(self, goal=10):
    if goal > 50:
        raise ValueError(goal)
    self.goal, self.ceiling = goal, 200


def prepares_a_hint(self, text):
    self.goal = int(text[:2])
    self.near = set(range(self.goal))
    self.ceiling = 200


class Once:
    """A cached property, as other libraries write it."""

    def __get__(self, puzzle, family):
        return self if puzzle is None else vars(puzzle).setdefault("ceiling", 2 * puzzle.goal)


def comes_out_alike(self):
    self.goal = 10
    self.ceiling = max(200, self.goal)


def waits(self):
    self.goal, self.ceiling = 10, None


def remembers(self):
    self.goal, self.memo = 10, {}


def remembered_fit(self, number):
    return self.memo.setdefault(number, number <= 2 * self.goal)


@pytest.mark.parametrize(
    "puzzle",
    [
        ClassLevel(),
        ConstantGoal(200),
        made(independent),
        made(reads_a_row, (1, 10, 200)),
        made(rejects_large_goals),
        made(validates, "10200"),
        made(prepares_a_hint, "10", heuristic=lambda self, number: number in self.near),
        made(lambda self: None, goal=10, ceiling=Once()),
        made(comes_out_alike),
        made(waits, fits=Lazy.fits),
        made(copies_a_setting, {"goal": 10, "top": 200}, ceiling=property(lambda self: self.settings["top"])),
        made(remembers, fits=remembered_fit),
        made(independent, fits=functools.cache(lambda self, number: number <= 2 * self.goal)),
    ],
    ids=lambda puzzle: type(puzzle).__init__.__name__,
)
def test_a_class_with_nothing_stale_keeps_its_rules(puzzle):
    assert pk.explore(puzzle, goal=100).states == 200
    assert (pk.distance(puzzle, goal=100).distance, pk.distance(puzzle).distance) == (8, 4)


def test_a_lazy_attribute_is_computed_again_after_a_search():
    puzzle = made(waits, fits=Lazy.fits)
    assert (pk.distance(puzzle).distance, pk.distance(puzzle, goal=100).distance) == (4, 8)


def test_a_size_is_part_of_the_rules_for_a_goal_within_it():
    assert pk.explore(made(has_a_size, 10), goal=3).states == 20


def test_a_size_that_the_rules_read_directly_stays_for_any_goal():
    puzzle = made(has_only_a_size, 10, fits=lambda self, number: number <= 20 * self.size)
    assert pk.distance(puzzle, goal=100).distance == 8


class Maze(pk.Puzzle):
    def __init__(self, text):
        self.free = set()
        for row, line in enumerate(text.split()):
            for col, letter in enumerate(line):
                cell = row, col
                if letter == "S":
                    self.start = cell
                elif letter == "G":
                    self.goal = cell
                if letter != "#":
                    self.free.add(cell)
        self.axes = range(len(self.goal))

    def successors(self, cell):
        for axis in self.axes:
            for step in -1, 1:
                if (after := (*cell[:axis], cell[axis] + step, *cell[axis + 1 :])) in self.free:
                    yield (axis, step), after


def test_a_maze_that_is_read_from_a_text_takes_other_ends():
    assert pk.distance(Maze("S#G ..."), start=(1, 0), goal=(1, 2)).distance == 2


def test_the_shape_of_a_board_is_stale_only_for_a_start_of_another_shape():
    class Lamps(pk.Puzzle):
        goal = ((1, 1),)

        def __init__(self, text):
            board = (tuple(map(int, text)),)
            self.start, self.width = board, len(board[0])

        def successors(self, board):
            return [(at, ((*board[0][:at], 1, *board[0][at + 1 :]),)) for at in range(self.width)]

    assert pk.distance(Lamps("00"), start=((1, 0),)).distance == 1
    with pytest.raises(pk.UsageError, match="'width'"):
        pk.distance(Lamps("00"), start=((0, 0, 0),), goal=((1, 1, 1),))


class Swaps(pk.Puzzle):
    def successors(self, row):
        return [(at, (*row[:at], row[at + 1], row[at], *row[at + 2 :])) for at in range(len(row) - 1)]


def test_the_other_end_stays_unless_the_class_computes_it_from_the_new_end():
    def solved(self, start=(0, 1, 2)):
        self.start = self.goal = start

    def mirrored(self, tiles=(0, 1, 2)):
        self.start = tuple(tiles)
        self.goal = self.start[::-1]

    def fixed(self):
        mirrored(self)

    goals = [with_ends(made(initialise, base=Swaps), start=(1, 0, 2)).goal for initialise in (solved, mirrored, fixed)]
    assert goals == [(0, 1, 2), (2, 0, 1), (2, 1, 0)]


def test_a_solver_is_tested_from_every_start_with_its_plan_made_again():
    class Walk(pk.Puzzle):
        goal = 3
        solvers = property(lambda self: {"plan": lambda: self.plan})

        def __init__(self, start=0):
            self.start, self.plan = start, ["on"] * (3 - start)

        def successors(self, place):
            return [("on", place + 1)] * (place < 3)

    assert pk.verify(Walk(), solver="plan", every_start=True).verdict == "optimal"


class Hops(pk.Puzzle):
    def successors(self, place):
        return [(step, place + step) for step in (1, 2) if place + step < 20 and place + step not in self.walls]


def test_an_argument_from_which_the_old_goal_was_taken_out_is_refused():
    def clears_its_goal(self, start=0, goal=5, walls=()):
        self.start, self.goal = start, goal
        self.walls = set(walls) - {goal}

    with pytest.raises(pk.UsageError, match="'walls'"):
        with_ends(type("Cleared", (Hops,), {"__init__": clears_its_goal})(walls=(5, 6)), goal=9)


def test_an_argument_that_is_only_checked_against_the_goal_is_passed_again():
    def checks_its_goal(self, start=0, goal=4, walls=()):
        if goal in walls:
            raise ValueError("The goal is in a wall.")
        self.start, self.goal = start, goal
        self.walls = frozenset(walls)

    assert pk.distance(type("Checked", (Hops,), {"__init__": checks_its_goal})(walls=(5, 7)), goal=9).distance == 5
