"""Small functions in everyday Python, written without regard to what the compiler or the tracer can follow.

Each takes three integers from 0 to 3 and returns an integer. `FUNCTIONS` lists them, and `subjects.py` poses them as
puzzles.
"""

import bisect
import copy
import dataclasses
import enum
import functools
import heapq
import itertools
import math
import operator
from collections import ChainMap, Counter, OrderedDict, UserDict, UserList, defaultdict, deque, namedtuple
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType, SimpleNamespace
from typing import NamedTuple

import attrs

FUNCTIONS = []


def listed(function):
    FUNCTIONS.append(function)
    return function


def digest(numbers):
    """A number that depends on the items and on their order."""
    total = 1
    for number in numbers:
        total = total * 7 + number
    return total


# Descriptors and attribute look-up


@dataclass(frozen=True)
class Box:
    width: int
    height: int
    depth = 2

    @property
    def area(self):
        return self.width * self.height

    @functools.cached_property
    def girth(self):
        return 2 * (self.width + self.height)

    @staticmethod
    def margin(size):
        return size + 2

    @classmethod
    def square(cls, side):
        return cls(side, side)

    def scaled(self, factor, extra=0):
        return self.area * factor + extra

    doubled = functools.partialmethod(scaled, 2)


class Crate(Box):
    depth = 5

    @property
    def area(self):
        return super().area + 1


@attrs.frozen
class Jar:
    level: int

    @functools.cached_property
    def room(self):
        return 3 - self.level


class Twice:
    def __get__(self, owner, cls=None):
        return self if owner is None else 2 * owner.raw


class Clamped:
    def __set_name__(self, cls, name):
        self.name = f"_{name}"

    def __get__(self, owner, cls=None):
        return getattr(owner, self.name)

    def __set__(self, owner, value):
        setattr(owner, self.name, min(value, 2))


class Gauge:
    twice = Twice()
    needle = Clamped()

    def __init__(self, raw):
        self.raw = raw
        self.needle = raw


class Reading(NamedTuple):
    raw: int
    twice = Twice()

    def __getattr__(self, name):
        if name.startswith("plus_"):
            return self.raw + int(name[5:])
        raise AttributeError(name)


@dataclass(frozen=True)
class OneBased:
    row: int

    def __getattribute__(self, name):
        value = object.__getattribute__(self, name)
        return value + 1 if name == "row" else value


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


class Wrapped(namedtuple("Wrapped", "x y")):
    @property
    def x(self):
        return self[0] % 2


class Card(NamedTuple):
    rank: int
    suit: int

    def index(self):
        return self.rank * 4 + self.suit

    def count(self, bonus):
        return self.rank + bonus


@listed
def property_of_a_record(a, b, c):
    return Box(a, b).area + c


@listed
def cached_property_compared(a, b, c):
    return int(Box(a, b).girth == 2 * c)


@listed
def cached_property_with_slots(a, b, c):
    return int(Jar(a).room == b) + Jar(c).room * 2


@listed
def property_through_super(a, b, c):
    return (Crate if c % 2 else Box)(a, b).area


@listed
def class_attribute_of_a_subclass(a, b, c):
    box = Crate(a, b) if a > c else Box(a, b)
    return box.depth * box.width


@listed
def static_and_class_methods(a, b, c):
    return Box(a, b).margin(c) + Crate.square(a).area + Crate(b, b).square(c).depth


@listed
def partial_method(a, b, c):
    return Box(a, b).doubled(extra=c)


@listed
def own_descriptor(a, b, c):
    return int(Gauge(a).twice == b) + 2 * int(Reading(c).twice == a)


@listed
def descriptor_that_clamps(a, b, c):
    return Gauge(a + b).needle + c


@listed
def computed_attribute_names(a, b, c):
    return Reading(a).plus_3 * b + getattr(Reading(c), "minus_1", 5)


@listed
def every_attribute_intercepted(a, b, c):
    return OneBased(a).row * 4 + int(OneBased(b).row == c)


@listed
def delegating_wrapper(a, b, c):
    return Wrapper(Box(a, b)).area + Wrapper([a, b, c]).count(c)


@listed
def property_hides_a_field(a, b, c):
    point = Wrapped(a, b)
    x, _ = point
    return digest([point.x, x, point[0], c])


@listed
def methods_hide_those_of_tuple(a, b, c):
    return Card(a, b).index() + Card(b, a).count(c)


@listed
def attribute_chosen_by_name(a, b, c):
    return getattr(Box(a, b), ("width", "height", "area", "girth")[c])


@listed
def has_attribute(a, b, c):
    thing = (Box(a, b), Reading(a), Card(a, b), None)[c]
    return hasattr(thing, "area") + 2 * hasattr(thing, "plus_1") + 4 * hasattr(thing, "count")


@listed
def attribute_getter(a, b, c):
    return max([Box(a, b), Crate(b, c), Box(c, a)], key=operator.attrgetter("area", "width")).height


@listed
def namespace_is_changed(a, b, c):
    place = SimpleNamespace(x=a, y=b)
    same = place
    same.x += c
    return place.x * 5 + place.y


@listed
def instance_attribute_hides_a_method(a, b, c):
    box = Box(a, b)
    if c > 1:
        object.__setattr__(box, "margin", abs)
    return box.margin(a)


# Construction


@dataclass(frozen=True)
class Span:
    low: int
    high: int

    def __post_init__(self):
        if self.low > self.high:
            low = self.low
            object.__setattr__(self, "low", self.high)
            object.__setattr__(self, "high", low)


class NamedSpan(Span):
    pass


@dataclass(frozen=True)
class Load:
    crates: int
    extra: dataclasses.InitVar[int] = 0
    weight: int = dataclasses.field(init=False)

    def __post_init__(self, extra):
        object.__setattr__(self, "weight", 3 * self.crates + extra)


@attrs.frozen
class Dial:
    angle: int = attrs.field(converter=lambda angle: angle % 3)
    opposite: int = attrs.field()

    @opposite.default
    def _across(self):
        return self.angle + 2


@attrs.frozen
class Stock:
    _count: int = attrs.field(validator=attrs.validators.le(4))
    spare: int = attrs.field(init=False)

    def __attrs_post_init__(self):
        object.__setattr__(self, "spare", 4 - self._count)


class Edge(namedtuple("Edge", "u v")):
    def __new__(cls, u, v):
        return super().__new__(cls, min(u, v), max(u, v))


class Hour(int):
    def __new__(cls, value):
        return super().__new__(cls, value % 4)

    def __add__(self, other):
        return Hour(int(self) + other)


@dataclass
class Bag:
    items: list = dataclasses.field(default_factory=list)
    limit: int = dataclasses.field(default=2, kw_only=True)


@attrs.define
class Tank:
    level: int = attrs.field(converter=abs)


class Step(NamedTuple):
    dx: int
    dy: int = 1


@listed
def post_init_orders_the_fields(a, b, c):
    return Span(a, b).low * 4 + Span(high=c, low=a).high


@listed
def post_init_is_inherited(a, b, c):
    return NamedSpan(a, b).high + c


@listed
def replace_runs_post_init(a, b, c):
    return dataclasses.replace(Span(a, b), low=c).low


@listed
def field_derived_from_an_init_var(a, b, c):
    return Load(a, b).weight + Load(c).weight


@listed
def converter_and_computed_default(a, b, c):
    return Dial(a + b).opposite * 3 + Dial(c, b).angle


@listed
def evolve_runs_the_converter(a, b, c):
    return attrs.evolve(Dial(a), angle=b + c).angle


@listed
def attrs_post_init(a, b, c):
    return Stock(count=a).spare * b + c


@listed
def validator_refuses(a, b, c):
    try:
        return Stock(a + b).spare
    except ValueError:
        return 10 + c


@listed
def new_orders_a_named_tuple(a, b, c):
    return digest(Edge(a, b)) + int(Edge(b, c) == Edge(c, a))


@listed
def replace_skips_new(a, b, c):
    return digest(Edge(a, b)._replace(u=c)) + digest(Edge._make([c, a]))


@listed
def subclass_of_int(a, b, c):
    return (Hour(a + b) + c) * 10 + (c + Hour(a))


@listed
def default_factory_gives_new_lists(a, b, c):
    one, other = Bag(), Bag(limit=c)
    one.items.append(a)
    other.items.extend([b] * other.limit)
    return digest(one.items + other.items)


@listed
def converter_runs_on_assignment(a, b, c):
    tank = Tank(a - b)
    tank.level -= c
    return tank.level


@listed
def named_tuple_defaults_and_keywords(a, b, c):
    return digest(Step(a)) + digest(Step(dy=b, dx=c)) + Step(**{**Step(a, b)._asdict(), "dx": c}).dx


@listed
def record_as_a_tuple(a, b, c):
    return digest(dataclasses.astuple(Span(a, b))) + digest(attrs.astuple(Dial(c)))


@listed
def frozen_record_changed_anyway(a, b, c):
    box = Box(a, b)
    alias = box
    object.__setattr__(alias, "width", c)
    return box.area


# A record's operators


class Vector(NamedTuple):
    x: int
    y: int

    def __add__(self, other):
        return Vector(self.x + other[0], self.y + other[1])

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def __neg__(self):
        return Vector(-self.x, -self.y)

    def __abs__(self):
        return abs(self.x) + abs(self.y)

    def __bool__(self):
        return self.x != 0 or self.y != 0


class Position(Vector):
    pass


class Offset(Vector):
    def __radd__(self, other):
        return Vector(other[0] - self.x, other[1] - self.y)


class Runner(NamedTuple):
    lane: int
    time: int

    def __lt__(self, other):
        return self.time < other.time


class Seat(NamedTuple):
    row: int
    guest: int

    def __eq__(self, other):
        return self.row == other[0]

    def __hash__(self):
        return self.row


@functools.total_ordering
@dataclass(frozen=True)
class Money:
    cents: int

    def __lt__(self, other):
        return self.cents < other.cents if isinstance(other, Money) else NotImplemented

    def __add__(self, other):
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

    def __radd__(self, other):
        return Money(self.cents + 10 * other)


class Tip:
    def __radd__(self, other):
        return Money(2 * other.cents)

    def __gt__(self, other):
        return other.cents < 2

    def __eq__(self, other):
        return other.cents == 1


@dataclass(frozen=True, order=True)
class Job:
    priority: int
    label: int = dataclasses.field(compare=False)


class Interval(NamedTuple):
    low: int
    high: int

    def __contains__(self, value):
        return self.low <= value < self.high

    def __len__(self):
        return max(self.high - self.low, 0)


class Ring(tuple):
    def __getitem__(self, index):
        return tuple.__getitem__(self, index % len(self))


class Backwards(tuple):
    def __iter__(self):
        return reversed(self)


@dataclass(frozen=True)
class Countdown:
    start: int

    def __getitem__(self, index):
        if index > self.start:
            raise IndexError(index)
        return self.start - index


class Tally:
    def __init__(self, total):
        self.total = total

    def __iadd__(self, amount):
        self.total += amount
        return self

    def __index__(self):
        return self.total % 4

    def __call__(self, factor):
        return self.total * factor


class Prepending(list):
    def append(self, item):
        self.insert(0, item)


@listed
def vectors_add(a, b, c):
    return digest(Vector(a, b) + Vector(c, 1))


@listed
def vector_sum_compared(a, b, c):
    return int(Vector(a, b) + Step(c) == (3, 2))


@listed
def inherited_addition(a, b, c):
    place = Position(a, b)
    place += (c, c)
    return digest(place)


@listed
def plain_tuple_on_the_left_joins(a, b, c):
    pair = (a, b)
    return digest(pair + Vector(c, 1))


@listed
def subclass_on_the_right_goes_first(a, b, c):
    pair = (a, b)
    return digest(Vector(a, b) + Offset(c, 1)) + digest(pair + Offset(1, c))


@listed
def only_one_side_scales(a, b, c):
    return digest(Vector(a, b) * c) + digest(2 * Vector(c, a))


@listed
def sum_of_vectors(a, b, c):
    return digest(sum([Vector(a, b), Vector(b, c)], Vector(0, 0)))


@listed
def unary_operators_of_a_record(a, b, c):
    return abs(Vector(a, b) + -Vector(c, c))


@listed
def zero_vector_is_false(a, b, c):
    return digest(Vector(a, b) or Vector(c, 5)) + any([Vector(a, 0), Vector(0, c)])


@listed
def less_than_is_own_but_greater_is_not(a, b, c):
    one, other = Runner(a, b), Runner(c, a)
    return digest([one < other, one > other, one <= other, one >= other])


@listed
def sorting_uses_less_than(a, b, c):
    return digest(runner.lane for runner in sorted([Runner(0, a), Runner(1, b), Runner(2, c)]))


@listed
def max_uses_greater_than(a, b, c):
    runners = [Runner(a, b), Runner(b, c), Runner(c, a)]
    return digest(max(runners)) + 100 * min(runners).lane


@listed
def records_inside_compared_tuples(a, b, c):
    return int((Runner(a, b), 0) < (Runner(b, c), 1)) + 2 * int([Seat(a, b)] == [Seat(c, a)])


@listed
def equal_is_own_but_unequal_is_not(a, b, c):
    return digest([Seat(a, b) == Seat(c, 0), Seat(a, b) != Seat(c, 0)])


@listed
def reflected_equality_of_a_subclass(a, b, c):
    pair = (a, b)
    return int(pair == Seat(c, 0)) + 2 * int(pair in [Seat(1, 1), Seat(2, c)])


@listed
def membership_by_own_equality(a, b, c):
    seats = [Seat(a, 1), Seat(b, 2)]
    return int(Seat(c, 3) in seats) + 2 * seats.count(Seat(a, 0)) + 8 * len({*seats, Seat(c, 0)})


@listed
def keys_by_own_equality(a, b, c):
    guests = {Seat(a, 1): 1, Seat(b, 2): 2}
    return guests.get(Seat(c, 9), 0) + 3 * digest(seat.guest for seat in guests)


@listed
def total_ordering(a, b, c):
    return digest([Money(a) >= Money(b), Money(b) <= Money(c), Money(a) > Money(c)])


@listed
def sum_starts_with_reflected_addition(a, b, c):
    return sum([Money(a), Money(b)]).cents + (c + Money(1)).cents


@listed
def not_implemented_passes_to_the_right(a, b, c):
    return (Money(a) + Tip()).cents + 10 * int(Money(b) < Tip()) + 20 * int(Money(c) == Tip())


@listed
def records_of_different_classes_differ(a, b, c):
    return digest([Box(a, b) == Crate(a, b), Box(a, b) == Box(b, c), Step(a, b) == Card(b, c), Box(a, b) == (a, b)])


@listed
def field_left_out_of_comparison(a, b, c):
    return int(Job(a, b) == Job(c, 0)) + 2 * min(Job(a, 3), Job(b, 2), Job(c, 1)).label


@listed
def own_containment(a, b, c):
    return int(c in Interval(a, b)) + 2 * int(a not in Interval(b, c))


@listed
def own_length_decides_truth(a, b, c):
    return len(Interval(a, b)) + (10 if Interval(b, c) else 20)


@listed
def own_indexing(a, b, c):
    return Ring((a, b, 7))[c + 2] + Ring((a, b))[-3]


@listed
def own_iteration_decides_unpacking(a, b, c):
    first, *rest = Backwards((a, b, c))
    return digest([first, *rest, *Backwards((a, b))]) + Backwards((a, c))[0]


@listed
def iteration_by_indexing(a, b, c):
    return digest(Countdown(a)) + int(b in Countdown(c))


@listed
def addition_in_place_changes_an_alias(a, b, c):
    tally = Tally(a)
    alias = tally
    alias += b
    return tally.total * 4 + c


@listed
def object_as_index_and_function(a, b, c):
    return (5, 8, a, b)[Tally(a + c)] + Tally(b)(c)


@listed
def subclass_of_list(a, b, c):
    row = Prepending([a])
    row.append(b)
    row += [c]
    return digest(row)


@listed
def list_plus_a_reflecting_record(a, b, c):
    row = [a, b]
    row += Offset(c, 1)
    return digest(row)


@listed
def user_list(a, b, c):
    row = [a]
    row += UserList([b])
    return digest([c] + row) + int(isinstance(row, list))  # noqa: RUF005


@listed
def fractions_and_complex_numbers(a, b, c):
    return int(Fraction(a, b + 1) + c > 2) + 2 * int((complex(a, b) * 1j**c).real)


# Enums


class Heading(enum.Enum):
    NORTH = 0
    EAST = 1
    SOUTH = 2
    WEST = 3
    UP = 0  # noqa: PIE796

    @property
    def opposite(self):
        return Heading((self.value + 2) % 4)

    def __sub__(self, other):
        return (self.value - other.value) % 4


class Size(enum.IntEnum):
    NONE = 0
    SMALL = 1
    LARGE = 2

    @classmethod
    def _missing_(cls, value):
        return cls.LARGE


class Keys(enum.Flag):
    RED = 1
    BLUE = 2


class Way(Vector, enum.Enum):
    RIGHT = (1, 0)
    DOWN = (0, 1)


@listed
def enum_property_and_operator(a, b, c):
    return Heading(a).opposite.value * 4 + (Heading(b) - Heading(c))


@listed
def enum_is_true_and_no_integer(a, b, c):
    return digest([bool(Heading(a)), Heading(b) == b, bool(Size(c)), Size(c) == c, Heading(a) is Heading.UP])


@listed
def enum_with_a_missing_hook(a, b, c):
    return Size(a + b) * 3 + max(Size(c), 1)


@listed
def flags(a, b, c):
    held = Keys(a) | Keys(b)
    return int(Keys(c) in held) + 2 * (held & ~Keys(c)).value


@listed
def enum_of_vectors(a, b, c):
    return digest(list(Way)[c % 2] + Vector(a, b))


@listed
def enum_names(a, b, c):
    return len(Heading(a).name) + Heading[("UP", "WEST")[b % 2]].value + list(Heading).index(Heading(c))


# Containers that a call changes


def push(row, value):
    row.append(value)


def drop(row, value):
    del row[value % len(row)]


def mark(table, key):
    table[key] = table.get(key, 0) + 1


def erase(table, key):
    table.pop(key, None)


def pushed(row, value):
    row.append(value)
    return row


def with_logging(function):
    @functools.wraps(function)
    def wrapper(*values, **named):
        return function(*values, **named)

    return wrapper


@with_logging
def rotate(row, by=1):
    row[:] = row[by:] + row[:by]


@functools.singledispatch
def grow(container, value):
    container.append(value)


@grow.register
def _(container: set, value):
    container.add(value)


class Stacker:
    def act(self, row, value):
        row.append(value)


class Digger(Stacker):
    def act(self, row, value):
        row.insert(0, value)


class Claim:
    def __init__(self, row, value):
        row.remove(value)
        self.row = row

    def release(self, value):
        self.row.append(value)


@dataclass
class Sorted:
    row: list

    def __post_init__(self):
        self.row.sort()


class Hand(NamedTuple):
    cards: list

    def draw(self):
        return self.cards.pop()

    @property
    def top(self):
        return self.cards.pop(0)


ACTIONS = {0: push, 1: drop, 2: rotate, 3: lambda row, value: row.reverse()}
WORKERS = (Stacker(), Digger())
PUSHERS = [functools.partial(push, value=value) for value in range(4)]


@listed
def list_changed_from_a_table(a, b, c):
    row = [a, b, 5]
    ACTIONS[c](row, a)
    return digest(row)


@listed
def list_changed_by_a_chosen_function(a, b, c):
    row = [a, b]
    (push if a < c else drop)(row, c)
    return digest(row)


@listed
def dict_changed_by_a_chosen_function(a, b, c):
    table = {a: 1, 2: b}
    (mark, erase)[c % 2](table, b)
    return digest(table) + digest(table.values())


@listed
def list_changed_by_a_chosen_method(a, b, c):
    row = [a, b]
    WORKERS[c % 2].act(row, c)
    return digest(row)


@listed
def list_changed_by_a_chosen_partial(a, b, c):
    row = [a]
    PUSHERS[b](row)
    functools.partial(push, row)(c)
    return digest(row)


@listed
def list_changed_by_a_constructor(a, b, c):
    row = [a, b, c]
    Claim(row, c)
    return digest(row)


@listed
def list_kept_by_an_object(a, b, c):
    row = [a, b]
    claim = Claim(row, a)
    row.append(c)
    claim.release(1)
    return digest(row) + digest(claim.row)


@listed
def list_changed_by_post_init(a, b, c):
    row = [a, b, c]
    Sorted(row)
    return digest(row)


@listed
def list_changed_inside_a_record(a, b, c):
    cards = [a, b, c]
    hand = Hand(cards)
    return digest([hand.draw(), hand.top, *cards])


@listed
def list_changed_through_a_decorator(a, b, c):
    row = [a, b, 4, 5]
    rotate(row, by=c)
    return digest(row)


@listed
def container_changed_by_single_dispatch(a, b, c):
    container = [a, b] if c % 2 else {a, b}
    grow(container, c)
    return digest(sorted(container))


@listed
def bound_method_kept_for_later(a, b, c):
    row = [a]
    add = row.append if c % 2 else functools.partial(row.insert, 0)
    row.append(5)
    add(b)
    return digest(row)


@listed
def method_chosen_by_name(a, b, c):
    row = [a, b, c]
    getattr(row, ("sort", "reverse", "pop", "clear")[c])()
    return digest(row)


@listed
def unbound_method_from_a_table(a, b, c):
    row = [a, b, c]
    (list.append, list.remove)[a % 2](row, c)
    return digest(row)


@listed
def operator_module_changes_a_list(a, b, c):
    row = [a, b]
    operator.setitem(row, c % 2, 9)
    operator.iadd(row, [c])
    operator.methodcaller("reverse")(row)
    return digest(row)


@listed
def returned_list_is_the_same_list(a, b, c):
    row = [a]
    same = (pushed, operator.iconcat)[c % 2](row, (b, (b,))[c % 2])
    same.append(c)
    return digest(row)


@listed
def inner_list_changed_by_a_chosen_function(a, b, c):
    left, right = [a], [b, 1]
    piles = (left, right)
    ACTIONS[c](piles[a % 2], b)
    return digest(left) + 3 * digest(right)


@listed
def shallow_and_deep_copies(a, b, c):
    grid = [[a], [b]]
    shallow, deep = copy.copy(grid), copy.deepcopy(grid)
    shallow[0].append(c)
    deep[1].append(c)
    return digest(grid[0] + grid[1])


@listed
def repeated_rows_are_one_row(a, b, c):
    grid = [[0, 0]] * 2
    grid[a % 2][b % 2] = c
    return digest(grid[0] + grid[1])


@listed
def keys_share_one_list(a, b, c):
    table = dict.fromkeys([0, 1], row := [a])
    table[b % 2].append(c)
    return digest(row + table[1])


@listed
def largest_list_is_no_copy(a, b, c):
    piles = [[a], [b, c], [c]]
    max(piles).append(4)
    min(piles, key=sum).clear()
    return digest(map(len, piles))


@listed
def heap_functions_change_the_list(a, b, c):
    heap = [a, 2, b]
    heapq.heapify(heap)
    heapq.heappush(heap, c)
    return heapq.heappop(heap) + digest(heap)


@listed
def sorted_insertion(a, b, c):
    row = sorted([a, b])
    bisect.insort(row, c)
    return digest(row) + bisect.bisect_left(row, 2)


@listed
def key_function_with_a_side_effect(a, b, c):
    seen = []

    def noted(value):
        seen.append(value)
        return -value

    return min(a, b, c, key=noted) + digest(seen)


@listed
def reduce_changes_its_start(a, b, c):
    row = [a]
    functools.reduce(pushed, (b, c), row)
    return digest(row)


@listed
def list_passed_twice(a, b, c):
    def move_top(source, target):
        target.insert(0, source.pop())

    one, other = [a, b], [c]
    move_top(one, one if c % 2 else other)
    return digest(one) + 3 * digest(other)


@listed
def list_in_a_tuple_grows_in_place(a, b, c):
    pair = ([a], b)
    with suppress(TypeError):
        pair[0] += [c]
    return digest(pair[0])


@listed
def list_repeated_in_place(a, b, c):
    row = [a, b]
    alias = row
    row *= c
    return digest(alias)


@listed
def dict_merged_in_place(a, b, c):
    table = {a: 1}
    alias = table
    table |= {b: c}
    return digest(alias.values())


@listed
def default_list_of_an_inner_function(a, b, c):
    def remember(value, seen=[]):  # noqa: B006
        seen.append(value)
        return digest(seen)

    remember(a)
    return remember(b) + remember(c, [])


@listed
def keyword_arguments_are_a_new_dict(a, b, c):
    def spoil(**named):
        named["x"] = c
        return named["x"] + named["y"]

    options = {"x": a, "y": b}
    return spoil(**options) * 4 + options["x"]


# Lazy iterators


@listed
def pairwise_over_a_changing_list(a, b, c):
    row = [a, b, c, 1]
    for index, (left, right) in enumerate(itertools.pairwise(row)):
        row[index + 1] = right - left
    return digest(row)


@listed
def accumulate_over_a_changing_list(a, b, c):
    row = [a, b, c, 1]
    for index, total in enumerate(itertools.accumulate(row)):
        row[(index + 1) % 4] += total
    return digest(row)


@listed
def groupby_over_a_changing_list(a, b, c):
    row = [a, b, c, 1, 1]
    keys = []
    for key, _ in itertools.groupby(row):
        keys.append(key)
        row[min(len(keys) + 1, 4)] = key
    return digest(keys)


@listed
def groups_expire(a, b, c):
    groups = list(itertools.groupby([a, b, c]))
    return digest(len(list(group)) + key for key, group in groups)


@listed
def zip_over_a_changing_list(a, b, c):
    row = [a, b, c]
    for index, (value, old) in enumerate(zip(row, row[1:], strict=False)):  # noqa: RUF007
        row[index + 1] = value + old
    return digest(row)


@listed
def map_over_a_growing_list(a, b, c):
    row = [a, b]
    for value in map(abs, row):
        if len(row) < 2 + c:
            row.append(value - 2)
    return digest(row)


@listed
def removal_during_a_loop_skips_items(a, b, c):
    row = [a, b, c, a]
    for value in row:
        if value % 2:
            row.remove(value)
    return digest(row)


@listed
def reversed_over_a_shrinking_list(a, b, c):
    row = [2, a, b, c]
    seen = []
    for value in reversed(row):
        seen.append(value)
        del row[: value % 3]
    return digest(seen)


@listed
def filter_over_a_changing_list(a, b, c):
    row = [a, b, c]
    total = 0
    for value in filter(None, row):
        total = total * 5 + value
        row[-1] = value - 1
    return total


@listed
def product_reads_its_input_at_once(a, b, c):
    row = [a, b]
    pairs = itertools.product(row, repeat=2)
    row[0] = c
    return digest(x - y for x, y in pairs)


@listed
def chain_reads_its_input_late(a, b, c):
    head, tail = [a], [b]
    items = itertools.chain(head, tail)
    first = next(items)
    tail.append(c)
    head.append(5)
    return digest([first, *items])


@listed
def generator_reads_a_variable_late(a, b, c):
    row = [a, b]
    factor = 1
    scaled = (value * factor for value in row)
    factor = c
    row = [9]
    return digest(scaled)


@listed
def one_iterator_zipped_with_itself(a, b, c):
    items = iter([a, b, c, 1, 2])
    return digest(x * 4 + y for x, y in zip(items, items, strict=False))


@listed
def zip_loses_an_item(a, b, c):
    items = iter([a, b, c, 1, 2])
    pairs = list(zip(items, range(a), strict=False))
    return len(pairs) + digest(items)


@listed
def membership_consumes_an_iterator(a, b, c):
    items = iter([a, b, 2, 3])
    return int(c in items) + digest(items)


@listed
def takewhile_consumes_one_more(a, b, c):
    items = iter([a, b, c, 1])
    return digest(itertools.takewhile(bool, items)) + 3 * digest(items)


@listed
def exhausted_iterator_stays_so(a, b, c):
    row = [a, b]
    items = iter(row)
    total = sum(items)
    row.append(c)
    return total + sum(items)


@listed
def iterator_is_true_even_if_empty(a, b, c):
    return (1 if filter(None, [a, b]) else 0) + (2 if (value for value in range(c)) else 0) + a


@listed
def tee_buffers(a, b, c):
    row = [a, b]
    ahead, behind = itertools.tee(row)
    first = next(ahead)
    row[:] = [c, c + 1]
    return digest([first, *behind])


@listed
def views_follow_their_dict(a, b, c):
    table = {a: 1}
    keys, values = table.keys(), table.values()
    table[b] = c
    return digest(keys) + digest(values)


@listed
def dict_grows_during_a_loop(a, b, c):
    table = {a: 0, b: 1}
    try:
        for key in table:
            table[min(key, c)] = 2
    except RuntimeError:
        return 99
    return digest(table.values())


@listed
def queue_grows_during_a_loop(a, b, c):
    queue = [a]
    for node in queue:
        queue += [after for after in {(node + b) % 5, node * c % 5} - set(queue) if after]
    return digest(sorted(queue))


@listed
def list_extended_by_a_generator_over_itself(a, b, c):
    row = [a, b]
    row.extend(value + 1 for value in row if value < c)
    return digest(row)


@listed
def iterator_with_a_sentinel(a, b, c):
    row = [0, a, b, c]
    return digest(iter(row.pop, 0)) + len(row)


@listed
def generator_receives_values(a, b, c):
    def running(total):
        while True:
            total += yield total

    totals = running(a)
    next(totals)
    return totals.send(b) * totals.send(c)


@listed
def sum_reads_a_list_that_its_generator_changes(a, b, c):
    row = [a, b, c]
    return sum(row.pop() * weight for weight in row) + len(row)


# NaN, floats and partial orders

NAN = float("nan")
READINGS = (0.0, NAN, 1.5, -0.0)
SUBSETS = (frozenset(), frozenset({0}), frozenset({1}), frozenset({0, 1}))


@listed
def nan_is_found_by_identity(a, b, c):
    row = [READINGS[a], READINGS[b]]
    return int(READINGS[c] in row) + 2 * row.count(NAN)


@listed
def fresh_nan_is_not_found(a, b, c):
    row = [READINGS[a] + 1, READINGS[b] * 1]
    return int(READINGS[c] + 1 in row) + 2 * int(NAN in row)


@listed
def lists_with_nan_are_equal(a, b, c):
    return int([READINGS[a], b] == [READINGS[c], b]) + 2 * int(READINGS[a] == READINGS[c])


@listed
def one_computed_nan_is_itself(a, b, c):
    value = math.inf * (a - 1)
    return digest([value in [value], value == value, (value, b) == (value, c), value is value])


@listed
def nan_is_neither_less_nor_more(a, b, c):
    return digest([READINGS[a] < b, not READINGS[a] >= b, READINGS[c] != READINGS[c]])


@listed
def nan_stops_a_sort(a, b, c):
    return digest(sorted(range(4), key=[READINGS[a], b, READINGS[c], -1].__getitem__))


@listed
def nan_in_max_and_min(a, b, c):
    return int(max(READINGS[a], b) > 0) + 2 * int(min([c, READINGS[a]]) < 1)


@listed
def nan_as_a_key(a, b, c):
    return len({READINGS[a], READINGS[b], READINGS[c] * 1}) + {NAN: 4, 0: 8}.get(READINGS[a], 0)


@listed
def sign_of_zero(a, b, c):
    return int(math.copysign(2, READINGS[a] * 1)) + int(math.copysign(1, (b - c) * 0.0))


@listed
def rounding_goes_to_even(a, b, c):
    return digest([round(a / 2), int(-b / 2), -c // 2, math.ceil(a / 3), round(5 * (a + b), -1)])


@listed
def float_sums_depend_on_order(a, b, c):
    return int(sum([a / 10, b / 10, c / 10]) == (a + b + c) / 10)


@listed
def equal_keys_of_three_types(a, b, c):
    keys = (1, True, 1.0, 2)
    table = {keys[a]: 1, keys[b]: 2}
    return digest(len(str(key)) for key in table) + table.get(keys[c], 0)


@listed
def sets_sort_by_inclusion(a, b, c):
    return digest(map(SUBSETS.index, sorted([SUBSETS[a], SUBSETS[b], SUBSETS[c], SUBSETS[1]])))


@listed
def sets_sort_in_reverse(a, b, c):
    row = [{a}, {b, c}, {c}, {a, b}]
    row.sort(reverse=True)
    return digest(map(sum, row))


@listed
def largest_set_is_the_first_unbeaten(a, b, c):
    return sum(max({a}, {b, c}, {a, c})) + 8 * sum(min([{a, b}, {c}, {b}]))


@listed
def tuples_of_sets_compare(a, b, c):
    return digest([(SUBSETS[a], 0) < (SUBSETS[b], c), (SUBSETS[a], 0) >= (SUBSETS[b], c)])


@listed
def comparison_that_goes_in_a_circle(a, b, c):
    beats = functools.cmp_to_key(lambda x, y: (0, 1, -1)[(x - y) % 3])
    return digest(sorted([a, b, c, 1], key=beats))


@listed
def reverse_sort_is_stable(a, b, c):
    return digest(sorted(range(3), key=lambda index: (a, b, c)[index] // 2, reverse=True))


# Mappings and deques


class Neighbours(Mapping):
    def __getitem__(self, cell):
        return {(0, 1): 5, (2, 3): 6}[cell]

    def __iter__(self):
        return iter([(0, 1), (2, 3)])

    def __len__(self):
        return 2


class Identity(dict):
    def __missing__(self, key):
        return key


class Capped(UserDict):
    def __setitem__(self, key, value):
        super().__setitem__(key, min(value, 2))


PRICES = MappingProxyType({(1, 2): 3, (0, 0): 4})
HISTORY = deque([1, 2], maxlen=3)


@listed
def update_from_a_read_only_mapping(a, b, c):
    table = {(a, b): c}
    table.update(PRICES)
    return digest(table.values())


@listed
def update_from_an_own_mapping(a, b, c):
    table = {a: b}
    table.update(Neighbours())
    return table.get(c, 0) + table.get((0, 1), 0) * 4


@listed
def dict_of_a_mapping(a, b, c):
    return dict(Neighbours()).get((a, b), c) + {**PRICES}.get((b, c), 0)


@listed
def counter_updated_from_a_mapping(a, b, c):
    counts = Counter([a, b])
    counts.update(MappingProxyType({c: 5}))
    counts.subtract({a: 2})
    return digest(counts.values()) + len(+counts)


@listed
def chain_map_writes_to_its_first_dict(a, b, c):
    top, base = {a: 1}, {b: 2}
    layers = ChainMap(top, base)
    layers[c] = layers.get(b, 0) + 3
    return digest(top.values()) + digest(layers)


@listed
def proxy_follows_its_dict(a, b, c):
    table = {a: 1}
    proxy = MappingProxyType(table)
    table[b] = 2
    return proxy.get(c, 0)


@listed
def missing_serves_indexing_only(a, b, c):
    table = Identity({a: 7})
    return digest([table[b], table.get(c, 9), len(table)])


@listed
def user_dict_caps_updates(a, b, c):
    table = Capped({0: a})
    table.update({b: c + 1})
    return digest(table.values())


@listed
def reading_a_default_dict_adds_keys(a, b, c):
    table = defaultdict(int)
    return table[a] + table[b] + len(table) * 2 + int(c in table)


@listed
def reading_a_counter_adds_none(a, b, c):
    counts = Counter([a])
    return counts[b] + len(counts) * 2 + 8 * int(counts == Counter({a: 1, c + 4: 0}))


@listed
def counter_arithmetic(a, b, c):
    left = Counter([a, a, b]) - Counter([c, b])
    return digest(left.elements()) + (Counter([a, b, c]).most_common(1)[0][0])


@listed
def ordered_dicts_compare_by_order(a, b, c):
    one, other = OrderedDict.fromkeys([a, b, c]), OrderedDict.fromkeys([a, b, c])
    one.move_to_end(b)
    return int(one == other) + 2 * int(one == dict(other)) + 4 * one.popitem(last=False)[0]


@listed
def reinserted_key_goes_last(a, b, c):
    table = {0: a, 1: b, 2: c}
    table[a] = table.pop(a, 5)
    return digest(table) + table.popitem()[1]


@listed
def deque_drops_its_oldest(a, b, c):
    recent = deque([a, b], maxlen=c)
    recent.append(4)
    recent.appendleft(5)
    return digest(recent)


@listed
def copied_deque_keeps_its_limit(a, b, c):
    recent = deque([a, b], maxlen=2).copy()
    recent.append(c)
    return digest(recent)


@listed
def copy_of_a_constant_deque(a, b, c):
    recent = copy.copy(HISTORY)
    recent.extend([a, b, c][:a])
    return digest(recent)


@listed
def rebuilt_deque_has_no_limit(a, b, c):
    recent = deque(deque([a, b, c], maxlen=2))
    recent.extendleft([a, 4])
    recent.rotate(c)
    return digest(recent)


@listed
def joined_deques_keep_the_left_limit(a, b, c):
    return digest(deque([a], 2) + deque([b, c])) + digest(deque([a, b], 3) * 2)


@listed
def deque_is_no_list(a, b, c):
    return int(deque([a, b]) == [a, b]) + 2 * int(deque([a], 1) == deque([c]))


# Control flow, scopes and identity


class Blocked(Exception):
    pass


class Restoring:
    def __init__(self, row):
        self.row = row

    def __enter__(self):
        self.saved = self.row[:]

    def __exit__(self, kind, error, traceback):
        if kind:
            self.row[:] = self.saved
        return kind is Blocked


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@listed
def context_manager_undoes_a_change(a, b, c):
    row = [a, b]
    with Restoring(row):
        row.append(c)
        if c > a:
            raise Blocked
    return digest(row)


@listed
def exception_carries_a_value(a, b, c):
    try:
        if a > b:
            raise Blocked(c)
        return 12 // c
    except Blocked as error:
        return error.args[0] + 20
    except ZeroDivisionError:
        return 30


@listed
def finally_changes_the_returned_list(a, b, c):
    def attempt(row):
        try:
            row.append(row[c])
            return row
        except IndexError:
            return [7]
        finally:
            row.reverse()

    return digest(attempt([a, b]))


@listed
def closures_share_a_loop_variable(a, b, c):
    late = [lambda: value for value in (a, b, c)]  # noqa: B023
    early = [lambda value=value: value for value in (a, b, c)]
    return digest(function() for function in late + early)


@listed
def assignment_targets_go_left_to_right(a, b, c):
    row = [a, b, c, 0]
    row[0], row[row[0]] = row[row[0]], row[0]
    return digest(row)


@listed
def match_on_records(a, b, c):
    match (Box(a, b), Crate(a, b), Card(a, b), [a, b])[c]:
        case Box(0, height):
            return height
        case Box(area=area):
            return 10 + area
        case Card(rank=1) | [_, 2]:
            return 30
        case (first, second):
            return 40 + first * second


@listed
def match_on_a_dict(a, b, c):
    match {a: b, 2: c}:
        case {0: value, **rest}:
            return value + len(rest)
        case {2: 1 | 2}:
            return 9
    return 11


@listed
def cached_recursion(a, b, c):
    return fibonacci(a + b + c)


@listed
def booleans_are_not_quite_integers(a, b, c):
    value = (a, a > 0, a > 0 and b, (a > 0) & (b > 0))[c]
    return digest([value is True, value == 1, isinstance(value, bool), len(str(value))])


@listed
def identity_of_lists(a, b, c):
    row = [a]
    other = (row, row[:], [a], list(row))[c]
    return int(other is row) + 2 * int(other == [b])


@listed
def strings_and_formats(a, b, c):
    text = f"{a:02b}{'ab' * b}".center(7, "-").replace("a", "", c)
    return digest(map(ord, text.strip("-")[::2]))
