"""Generates functions that use classes, descriptors, operators, aliases, lazy iterators and unusual containers.

Each function keeps to one topic, because one construct that is left to Python would hide all the others. In a
template, `$name` stands for any of the options under that name in `GRAMMAR`.
"""

import sys
from itertools import product
from string import Template
from textwrap import indent
from types import ModuleType
from unittest.mock import patch

from subjects import MODULUS, SMALL, Subject

PREAMBLE = """
import bisect, copy, dataclasses, enum, heapq, itertools, math, operator
from collections import ChainMap, Counter, OrderedDict, UserDict, defaultdict, deque, namedtuple
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial, reduce, total_ordering
from itertools import accumulate, chain, compress, dropwhile, groupby, islice, pairwise, starmap, takewhile, zip_longest
from types import MappingProxyType
from typing import NamedTuple
import attrs

def digest(numbers):
    total = 1
    for number in numbers:
        total = (total * 7 + number) % 10007
    return total

def score(record):
    return record.u + 11 * record.v
"""

GRAMMAR = {
    "int": "a | b | a | b | k | $digit | (a + $digit) | (a - b) | (b * k) | (a + b + k) % 3",
    "digit": "0 | 1 | 2 | 3",
    "factor": "2 | 3 | 5 | -1",
    "test": "a < b | b == k | a % 2 | k > 1 | a != $digit",
    "order": "< | > | <= | >=",
    "equality": "== | !=",
    "sign": "+ | - | *",
    "part": "self.u | self.v | (self.u + self.v) | (self.u - $factor * self.v) | (self.u * self.v + $digit)",
    "record": "p | q | p | q | ORIGIN | Rec($int, $int) | Sub($int, $int) | (p if $test else q) | RECORDS[$int % 3]",
    "class": "Rec | Rec | Sub",
    "list": "[a, b, k] | [k, a] | [b, $digit, a, k] | list(range(a % 4)) | [a] * (b % 3 + 1)",
    "float": "NAN | a / 2 | float(b) | FLOATS[$int % 4] | (NAN if $test else 1.0) | float('nan') | math.inf * (k - 1)",
    "floats": "[$float, $float] | [$float, NAN, $float] | [$float, $float, $float]",
    "set": "frozenset({a % 4}) | frozenset({b % 4, k}) | frozenset({0, 1}) | frozenset(range(k)) | SETS[$int % 3]",
    "member": "m | n | Kind.A | Kind.C | MEMBERS[$int % 3] | Kind(2)",
    "maxlen": "None | 2 | 3 | 4 | k + 1",
}

# Records

FIELDS = "u: int\nv: int"
RECORD_CLASSES = [  # the head of the class, and its fields
    *[("class Rec(NamedTuple):", FIELDS)] * 3,
    ("class Rec(Mixin, namedtuple('Pair', 'u v')):", "pass"),
    ("class Rec(namedtuple('Pair', 'u v'), Mixin):", "pass"),
    ("@dataclass(frozen=True)\nclass Rec(Mixin):", FIELDS),
    ("@dataclass(frozen=True)\nclass Rec(Mixin):", "u: int\nv: int = dataclasses.field(compare=False)"),
    ("@dataclass(frozen=True, order=True)\nclass Rec(Mixin):", FIELDS),
    ("@dataclass(frozen=True, slots=True)\nclass Rec(Mixin):", FIELDS),
    ("@dataclass\nclass Rec(Mixin):", FIELDS),
    ("@attrs.frozen\nclass Rec(Mixin):", FIELDS),
    ("@attrs.frozen(order=True, slots=False)\nclass Rec(Mixin):", FIELDS),
    ("@attrs.frozen\nclass Rec(Mixin):", "u: int = attrs.field(converter=lambda u: u % 3)\nv: int"),
    ("@attrs.frozen(order=True)\nclass Rec(Mixin):", "u: int = attrs.field(eq=lambda u: u // 2)\nv: int"),
    ("@attrs.define\nclass Rec(Mixin):", FIELDS),
    ("class Rec(Mixin):", "def __init__(self, u, v):\n    self.u = u\n    self.v = v"),
    (
        "class Rec(Mixin, tuple):",
        "def __new__(cls, u, v):\n    return tuple.__new__(cls, (v, u))\n"
        "u = property(lambda self: tuple.__getitem__(self, 1))\nv = property(lambda self: tuple.__getitem__(self, 0))",
    ),
]
RECORDS = """
class Scaled:
    def __get__(self, owner, cls=None):
        return self if owner is None else owner.u * $factor + owner.v

class Guarded(Scaled):
    def __set__(self, owner, value):
        raise AttributeError

class Mixin:
    __slots__ = ()
{Mixin}

{head}
{fields}
{Rec}

class Sub(Rec):
    pass
{Sub}

ORIGIN = $class(1, 2)
RECORDS = (Rec(0, 1), Rec(2, 0), $class(3, 3))
"""
ADDING = (
    "score($record + $record) | score(sum([$record, $record], ORIGIN)) | score(operator.add($record, $record))"
    " | len($record + $record) | score(reduce(operator.add, [$record, $record, $record]))"
)
ORDERING = (
    "$record $order $record | $record $order $record | score(min($record, $record)) | score(max([p, q, $record]))"
    " | digest(map(score, sorted([p, q, $record]))) | ($record, 1) $order ($record, 0) | $record $order (a, b)"
    " | (a, b) $order $record | score(sorted([p, $record, q], reverse=True)[0]) | [p, q] $order [q, $record]"
)
EQUATING = (
    "$record $equality $record | $record in [p, q] | $record in RECORDS | [p, q, ORIGIN].count($record)"
    " | (p, a) $equality ($record, b) | $record $equality (a, b) | (a, b) $equality $record | len({p, q, $record})"
    " | {p: 1, q: 2}.get($record, 3) | [p, q, ORIGIN].index(ORIGIN) | $record $equality $int | $int in [p, q]"
)
TESTING = (
    "bool($record) | not $record | 3 if $record else 5 | score($record or $record) | score($record and $record)"
    " | any([p, $record]) | all(r for r in (p, q)) | len(list(filter(None, [p, q, $record])))"
)
ITERATING = (
    "digest($record) | digest([*$record, 1]) | sum($record) | $int in $record | digest(tuple($record)) | max($record)"
    " | digest(i - j for i, j in zip($record, $record)) | digest(i - j for i, j in [p, $record]) | score(Rec(*$record))"
)
READING = (
    "$record.extra | $record.extra == $digit | $record.extra + $record.extra | getattr($record, 'extra', 9)"
    " | sum(r.extra for r in (p, q)) | hasattr($record, 'extra') + a | max(map(operator.attrgetter('extra'), [p, q]))"
)
BUILDING = (
    "score($record) | $class($int, $int).u | $class(v=$int, u=$int) == $record | score(p._replace(u=$int))"
    " | score(dataclasses.replace($record, v=$int)) | score(attrs.evolve($record, u=$int)) | score(Rec._make([a, b]))"
    " | score(type(p)($int, $int)) | score(copy.copy($record))"
)
OPERATORS = [  # members of a class, and expressions that use them
    ("def __add__(self, other):\n    return Rec(self.u + other.u, $part - other.v)", ADDING),
    ("def __radd__(self, other):\n    return Rec($part, other.u)", ADDING),
    (
        "def __add__(self, other):\n    return NotImplemented if self.u > other.u else Rec($part, other.v)\n"
        "def __radd__(self, other):\n    return Rec(other.v, $part)",
        ADDING,
    ),
    (
        "def __radd__(self, other):\n    return $part + (other if isinstance(other, int) else len(other))",
        "$int + $record | sum([p, $record]) | (a, b) + $record | [a] + $record | added([a, b], $record)",
    ),
    (
        "def __iadd__(self, other):\n    return Rec($part, other.u)",
        "score(added($record, $record)) | len(added(p, $record)) | score(operator.iadd(p, $record))",
    ),
    (
        "def __iadd__(self, other):\n    self.u += other.v + 1\n    return self",
        "score(added(p, $record)) + score(p) | score(added(q, q)) + score(q)",
    ),
    (
        "def __mul__(self, n):\n    return Rec(self.u * n, $part)\ndef __rmul__(self, n):\n    return Rec($part, n)",
        "score($record * $int) | score($int * $record) | len($record * 2) + a",
    ),
    (
        "def __neg__(self):\n    return Rec($part, -self.u)\ndef __abs__(self):\n    return $part\n"
        "def __sub__(self, other):\n    return Rec(self.u - other.u, $part)",
        "score(-$record) | abs($record) | abs($record - $record)",
    ),
    ("def __lt__(self, other):\n    return $part < other.v", ORDERING),
    ("def __gt__(self, other):\n    return $part > other.v", ORDERING),
    ("def __le__(self, other):\n    return self.u <= other.u and self.v <= other.v", ORDERING),
    (
        "def __lt__(self, other):\n    return NotImplemented if self.u % 2 else self.v < other.v\n"
        "def __gt__(self, other):\n    return $part > other.u",
        ORDERING,
    ),
    ("def __eq__(self, other):\n    return self.u == getattr(other, 'u', other)\n__hash__ = lambda r: r.u", EQUATING),
    (
        "def __eq__(self, other):\n    return NotImplemented if self.v % 2 else self.u == getattr(other, 'v', 1)\n"
        "__hash__ = lambda r: 0",
        EQUATING,
    ),
    ("def __ne__(self, other):\n    return $part > 2", EQUATING),
    ("def __bool__(self):\n    return $part > 1", TESTING),
    ("def __len__(self):\n    return $part % 3", f"{TESTING} | len($record) | len($record) + len($record)"),
    ("def __contains__(self, n):\n    return n < $part", "$int in $record | $int not in $record"),
    (
        "def __getitem__(self, i):\n    return (self.v, $part, self.u)[i]",
        f"{ITERATING} | $record[$int % 2] | $record[-1] | digest($record[1:]) | operator.itemgetter(0)($record)",
    ),
    ("def __iter__(self):\n    yield self.v\n    yield $part", ITERATING),
    ("def __reversed__(self):\n    return iter((self.u, $part))", "digest(reversed($record))"),
    ("def __index__(self):\n    return $part % 3", "(4, 7, 9)[$record] | sum(range($record)) | int($record)"),
    ("def __call__(self, n):\n    return $part + n", "$record($int) | digest(map($record, $list))"),
]
DESCRIPTORS = [
    ("@property\ndef extra(self):\n    return $part", READING),
    ("@cached_property\ndef extra(self):\n    return $part", READING),
    ("extra = Scaled()", READING),
    ("extra = Guarded()", READING),
    ("extra = $digit", READING),
    ("def __getattr__(self, name):\n    if name != 'extra':\n        raise AttributeError\n    return $part", READING),
    (
        "@property\ndef extra(self):\n    if self.u % 2:\n        raise AttributeError\n    return $part\n"
        "def __getattr__(self, name):\n    if name != 'extra':\n        raise AttributeError\n    return 8",
        READING,
    ),
    (
        "def __getattribute__(self, name):\n    found = object.__getattribute__(self, name)\n"
        "    return found + 1 if name == 'v' else found",
        "$record.v | score($record) | $record == $record",
    ),
    ("@property\ndef v(self):\n    return self.u * $factor", "$record.v | score($record) | $record[1]"),
    ("def count(self, n):\n    return $part + n", "$record.count($int) | $class.count($record, $int)"),
    ("@staticmethod\ndef shifted(n):\n    return n * $factor", "$record.shifted($int) | $class.shifted($int)"),
    ("@classmethod\ndef square(cls, n):\n    return cls(n, n * $factor)", "score($record.square($int))"),
]
HOOKS = [
    ("def __post_init__(self):\n    object.__setattr__(self, 'u', $part)", BUILDING),
    ("def __attrs_post_init__(self):\n    object.__setattr__(self, 'v', $part)", BUILDING),
    ("def __post_init__(self):\n    object.__setattr__(self, 'extra', $part)", READING),
    ("def __post_init__(self):\n    self.u, self.v = sorted((self.u, self.v))", BUILDING),
    ("def __post_init__(self):\n    if self.u == 3:\n        raise ValueError", BUILDING),
    ("def __new__(cls, u, v):\n    return tuple.__new__(cls, (min(u, v), max(u, v) + $digit))", BUILDING),
    ("def __init__(self, u, v):\n    object.__setattr__(self, 'u', v)\n    object.__setattr__(self, 'v', u)", BUILDING),
    ("def __setattr__(self, name, value):\n    object.__setattr__(self, name, value % 3)", BUILDING),
    ("def bump(self, n):\n    object.__setattr__(self, 'u', self.u + n)\n    return 1", "p.bump($int) + score(p)"),
    ("pass", BUILDING),
]
HOOK_LIBRARIES = {"__post_init__": "dataclass", "__attrs_post_init__": "attrs"}  # no other class calls these
ADDED = "def added(left, right):\n    left += right\n    return left\n"


def _record_program(chance, features):
    members, uses = chance.choice(features)
    library = next((library for hook, library in HOOK_LIBRARIES.items() if hook in members), "")
    head, fields = chance.choice([option for option in RECORD_CLASSES if library in option[0]])
    bodies = dict.fromkeys(["Mixin", "Rec", "Sub"], "")
    owners = chance.choice([["Rec"], ["Rec"], ["Sub"], ["Mixin"], ["Rec", "Sub"]])
    if "Mixin" not in head and owners == ["Mixin"]:
        owners = ["Rec"]
    for owner in owners:
        bodies[owner] = indent(members, "    ")
    definitions = RECORDS.format(head=head, fields=indent(fields, "    "), **bodies) + ADDED
    # A state must not be changed, and its values must be told apart by their fields.
    may_be_stored = not any(word in members + fields for word in ("__eq__", "+=", "bump", "compare", "eq="))
    if may_be_stored and chance.random() < 0.4:
        definitions += "THIRD = [Rec(0, 1), Rec(1, 0), Rec(2, 2), Rec(1, 3)]\n"
        lines = ["k = (a + b) % 4", "p = c"]
    else:
        lines = ["k = c", "p = $class(a, k)"]
    lines.append("q = $class($int, $int)")
    return definitions, [*lines, *_observed(chance, uses)]


ENUMS = """
class Kind({base}):
    A = 1
    B = 2
    C = 4
    ALIAS = 2
{members}

MEMBERS = (Kind.C, Kind.A, Kind.ALIAS)
"""
ENUM_USES = (
    "$member.value | $member $equality $member | $member is $member | $member $equality $int | bool($member) + a"
    " | len($member.name) + a | $member $order $member | $member + $int | ($member|$member).value | $member in (m, n)"
    " | $member in $member | Kind($int).value | Kind['ABC'[$int % 3]].value | {Kind.A: 3, 2: 5}.get($member, 7)"
)
ENUM_FEATURES = [
    ("pass", ENUM_USES),
    ("@property\ndef extra(self):\n    return self.value * $factor", "$member.extra"),
    ("def __init__(self, value):\n    self.extra = value * $factor", "$member.extra"),
    ("def turned(self):\n    return Kind(self.value * 2 % 7)", "$member.turned().value | m.turned() is $member"),
    ("def __bool__(self):\n    return self.value > 1", "bool($member) | not $member | ($member or $member).value"),
    ("def __lt__(self, other):\n    return self.value > other.value", "$member $order $member | min(m, n).value"),
    ("def __add__(self, n):\n    return self.value - n", "$member + $int | $int + $member"),
    ("@classmethod\ndef _missing_(cls, value):\n    return cls.C", "Kind($int).value"),
]


def _enum_program(chance):
    members, uses = chance.choice(ENUM_FEATURES)
    base = chance.choice(["enum.Enum", "enum.IntEnum", "enum.Flag", "enum.IntFlag", "int, enum.Enum"])
    definitions = ENUMS.format(base=base, members=indent(members, "    "))
    if chance.random() < 0.5:
        definitions += "THIRD = [Kind.A, Kind.B, Kind.C]\n"
        lines = ["k = (a + b) % 4", "m = c"]
    else:
        lines = ["k = c", "m = MEMBERS[k % 3]"]
    return definitions, [*lines, "n = MEMBERS[$int % 3]", *_observed(chance, uses)]


# Aliases

CHANGED = [  # how a container is made, how a function changes it, and how it is read afterwards
    (
        "$list",
        "box.append(n) | box.insert(0, n + $digit) | box.reverse() | box[:1] = [n, n] | box += [n] | box.sort()"
        " | del box[:1] | box *= 2 | box.clear() | heapq.heappush(box, n) | bisect.insort(box, n) | box = box + [n]",
        "digest(box)",
    ),
    (
        "{0: a, 1: b} | {a: k} | dict(enumerate($list)) | Counter($list) | defaultdict(int, {k: a})",
        "box[n] = $digit | box.pop(n, 0) | box.update({1: n}) | box.setdefault(n, 5) | box |= {n: n} | box.clear()",
        "digest(box) + 3 * digest(box.values())",
    ),
    (
        "{a, b} | set($list)",
        "box.add(n) | box.discard(n) | box ^= {n, 1} | box -= {n} | box.update((n, 7))",
        "digest(sorted(box))",
    ),
    (
        "[[a], [b, k]] | [[a]] * 2 | ([k], [a]) | {0: [a], 1: [b]}",
        "box[0].append(n) | box[n % 2][0] += 1 | box[1].extend(box[0]) | box[n % 2].reverse()",
        "digest(box[0]) + 3 * digest(box[1])",
    ),
    ("deque($list) | deque($list, 3)", "box.append(n) | box.rotate(n) | box.appendleft(n)", "digest(box)"),
    ("bytearray([a % 4, k])", "box.append(n % 4) | box[0] = n % 4 | box.reverse()", "digest(box)"),
]
ALIASES = """
def first(box, n):
    {0}
    return n

def second(box, n=1):
    {1}
    return 2

def through(function, *values, **named):
    return function(*values, **named)

def lazily(box, n):
    yield first(box, n)
    yield second(box, n)

class Tool:
    def __init__(self, box=None, n=0):
        self.box = box
        if box is not None:
            first(box, n)

    def use(self, box, n):
        return first(box, n)

    def again(self, n):
        return second(self.box, n)

    def __call__(self, box, n):
        return second(box, n)

    def __getitem__(self, pair):
        return first(*pair)

    def __lshift__(self, box):
        return second(box)

class OtherTool(Tool):
    def use(self, box, n):
        return second(box, n)

@dataclass(frozen=True)
class Holder:
    box: object
    n: int

    def __post_init__(self):
        second(self.box, self.n)

class Pair(NamedTuple):
    box: object
    n: int

    def use(self):
        return first(self.box, self.n)

BY_NUMBER = (first, second)
BY_NAME = dict(x=first, y=second, z=lambda box, n: 0)
TOOLS = (Tool(), OtherTool())
PARTIALS = (partial(first, n=2), partial(through, second))
"""
CALLS = (
    "first(box, $int) | BY_NUMBER[$int % 2](box, $int) | BY_NAME['xyz'[$int % 3]](box, n=$int)"
    " | (first if $test else second)(box, $int) | TOOLS[$int % 2].use(box, $int) | TOOLS[$int % 2](box, $int)"
    " | partial(first, box)($int) | partial(second, n=$int)(box) | PARTIALS[$int % 2](box) | Tool(box, $int).again(k)"
    " | Holder(box, $int).n | Pair(box, $int).use() | through(BY_NUMBER[$int % 2], box, n=$int) | TOOLS[0][box, $int]"
    " | getattr(TOOLS[1], ('use', '__call__')[$int % 2])(box, $int) | sum(map(first, [box, box], [a, b]))"
    " | sum(f(box, $int) for f in BY_NUMBER) | next(lazily(box, $int)) | sum(lazily(box, $int)) | TOOLS[0] << box"
    " | operator.methodcaller('use', box, $int)(TOOLS[k % 2]) | (Tool, OtherTool)[$int % 2](box, $int).again(1)"
    " | max([a, b], key=partial(first, box)) | sum(starmap(second, [(box, a)])) | (lambda n: first(box, n))($int)"
    " | first(copy.copy(box), $int) | first(copy.deepcopy(box), $int) | through(first, *(box, $int))"
)


def _alias_program(chance):
    makers, changes, reading = chance.choice(CHANGED)
    definitions = ALIASES.format(_pick(chance, changes), _pick(chance, changes))
    lines = ["k = c", f"box = {_pick(chance, makers)}", *_observed(chance, CALLS), f"x += {reading}"]
    return definitions, lines


# Lazy iterators

LAZY = (
    "row | iter(row) | reversed(row) | accumulate(row) | accumulate(row, max) | accumulate(row, initial=k)"
    " | map(abs, row) | map(operator.sub, row, row[1:]) | filter(None, row) | (v + x for v in row) | chain(row, row)"
    " | islice(row, 1, None) | islice(row, 0, 4, 2) | takewhile(lambda v: v < 3, row) | compress(row, row)"
    " | dropwhile(lambda v: v < 1, row) | chain.from_iterable([row, [k], row]) | starmap(operator.sub, pairwise(row))"
    " | islice(itertools.cycle(row), 6) | itertools.tee(row)[1] | sorted(row) | (key for key, _ in groupby(row))"
)
LAZY_PAIRS = (
    "pairwise(row) | enumerate(row) | enumerate(reversed(row), k) | zip(row, row[1:]) | zip(row, reversed(row))"
    " | zip(*[iter(row)] * 2) | zip_longest(row, [a], fillvalue=1) | itertools.product(row, (0, 1))"
    " | itertools.combinations(row, 2) | itertools.permutations(row, 2) | pairwise(accumulate(row))"
    " | ((key, len(list(run))) for key, run in groupby(row)) | enumerate(map(abs, row))"
)
ROW_CHANGES = (
    "row[turn % len(row)] = v + 1 | row[(turn + 1) % len(row)] += $int | row[-1] = $int | row.reverse() | row.sort()"
    " | row.append($int) | row.insert(0, $int) | del row[-1:] | del row[:1] | row[:] = row[1:] + [v] | row = [v, a]"
)


def _lazy_program(chance):
    lines = ["k = c", "row = [a, b, k, $int]", "turn = 0", "v = 1"]
    if chance.random() < 0.5:
        lines.append(f"items = {_pick(chance, LAZY)}")
        head = ["for v in items:"]
    else:
        lines.append(f"items = {_pick(chance, LAZY_PAIRS)}")
        head = ["for u, v in items:", "    x += u"]
    if chance.random() < 0.3:
        lines.append(_pick(chance, ROW_CHANGES))
    if chance.random() < 0.4:  # the iterator is made in the loop's own head
        made = next(line for line in lines if line.startswith("items = "))
        lines.remove(made)
        head[0] = head[0].replace("items", made.removeprefix("items = "))
    body = ["x = x * 3 + v", "turn += 1", "if turn > 6:", "    break", _pick(chance, ROW_CHANGES)]
    return "", [*lines, *head, *(f"    {line}" for line in body), "x += digest(row)"]


# Values and containers that break the usual laws

NANS = "NAN = float('nan')\nFLOATS = (0.5, NAN, -0.0, 2.0)\ndef ranks(row):\n    return [v > 0.7 for v in row]\n"
NAN_USES = (
    "$float in $floats | $floats.count($float) | $floats $equality $floats | $float $equality $float"
    " | $float $order $float | not $float $order $float | digest(ranks(sorted($floats))) | max($floats) > 0.7"
    " | min($float, $float) < 0.7 | tuple($floats) $order tuple($floats) | ($floats + [NAN]).index(NAN)"
    " | len(set($floats)) | {NAN: 2, 0: 3}.get($float, 5) | bool($float) | (f, a) == (f, b) | f == f | f in [f]"
    " | math.isnan(sum($floats)) | len(list(groupby($floats)))"
)
SETS = "SETS = (frozenset(), frozenset({1}), frozenset({0, 2}))\ndef mask(s):\n    return sum(1 << v for v in s)\n"
PARTIAL_ORDER_USES = (
    "digest(map(mask, sorted([$set, $set, $set]))) | digest(map(mask, sorted([$set, $set, $set, $set], reverse=True)))"
    " | mask(max($set, $set, $set)) | mask(min([$set, $set])) | not $set $order $set | ($set, a) $order ($set, b)"
    " | digest(sorted(range(4), key=lambda i: frozenset({i, a % 4}) - $set)) | bisect.bisect([$set, $set], $set)"
    " | digest(n for _, n in sorted([($set, 1), ($set, 2), ($set, 3)])) | mask(heapq.nsmallest(2, [$set, $set])[0])"
)
MAPPINGS = """
class Squares(Mapping):
    def __getitem__(self, key):
        return {(0, 1): 4, (2, 3): 9}[key]
    def __iter__(self):
        return iter([(0, 1), (2, 3)])
    def __len__(self):
        return 2

class Keyed:
    def __init__(self, n):
        self.n = n
    def keys(self):
        return [1, self.n]
    def __getitem__(self, key):
        return {1: 3, self.n: 8}[key]

class Defaulting(dict):
    def __missing__(self, key):
        return key + 5

class Doubling(dict):
    def __getitem__(self, key):
        return 2 * dict.__getitem__(self, key)

PROXY = MappingProxyType({(1, 2): 3, 0: 6})
LAYERS = ChainMap({1: 7}, {1: 2, 3: 4})

def contents(table):
    return digest(table.values()) + 3 * digest(key if isinstance(key, int) else sum(key) for key in table)
"""
OTHER_MAPPINGS = (
    "Squares() | PROXY | LAYERS | Keyed($int) | Defaulting({a: b}) | Doubling({k: a, 1: b}) | UserDict({a: k})"
    " | MappingProxyType(table) | ChainMap({b: a}, table) | OrderedDict([(k, a), (b, 1)]) | Counter($list)"
    " | defaultdict(int, {a: b}) | (PROXY, LAYERS)[$int % 2]"
)
MAPPING_STATEMENTS = (
    "table.update(other) | table |= other | table = {**table, **other} | table = dict(other) | table = table|other"
    " | table = Counter(table); table.update(other) | x = other[$int] + len(other) | x = other.get($int, 9)"
    " | x = $int in other | x = table == other | table[$int] = 5; x = contents(other) | x = contents(other)"
)
DEQUE_COPIES = (
    "queue | queue.copy() | copy.copy(queue) | copy.deepcopy(queue) | deque(queue) | deque(queue, queue.maxlen)"
    " | deque(queue, maxlen=$maxlen) | queue + deque([k]) | queue * 2 | RECENT.copy()"
)
DEQUE_CHANGES = (
    "other.append($int) | other.appendleft($int) | other.extend($list) | other.extendleft($list) | other += $list"
    " | other.rotate($int); other.append(5) | other.insert(1, $int) | other *= 2 | x = other.maxlen or 9"
)


def _nan_program(chance):
    return NANS, ["k = c", "f = $float", *_observed(chance, NAN_USES)]


def _partial_order_program(chance):
    return SETS, ["k = c", *_observed(chance, PARTIAL_ORDER_USES)]


def _mapping_program(chance):
    lines = ["k = c", "table = {0: a, k: b}", f"other = {_pick(chance, OTHER_MAPPINGS)}"]
    return MAPPINGS, [*lines, _pick(chance, MAPPING_STATEMENTS), "x += contents(table)"]


def _deque_program(chance):
    lines = ["k = c", "queue = deque($list, maxlen=$maxlen)", f"other = {_pick(chance, DEQUE_COPIES)}"]
    lines += [_pick(chance, DEQUE_CHANGES) for _ in range(chance.randint(1, 2))]
    return "RECENT = deque([1, 2], maxlen=3)\n", [*lines, "x += digest(queue) + 3 * digest(other)"]


TOPICS = {
    "operators": lambda chance: _record_program(chance, OPERATORS),
    "descriptors": lambda chance: _record_program(chance, DESCRIPTORS),
    "hooks": lambda chance: _record_program(chance, HOOKS),
    "enums": _enum_program,
    "aliases": _alias_program,
    "lazy iterators": _lazy_program,
    "nan": _nan_program,
    "partial orders": _partial_order_program,
    "mappings": _mapping_program,
    "deques": _deque_program,
}
WIDE = (0, 1, 258, 70_003)  # too far apart for a small field, and not all shared by the interpreter


def _pick(chance, options):
    return chance.choice(options.split(" | "))


def _observed(chance, expressions):
    return [f"x = x * 5 + ({_pick(chance, expressions)})" for _ in range(chance.randint(1, 2))]


class _Options(dict):
    def __init__(self, chance):
        self._chance = chance

    def __missing__(self, name):
        return Template(_pick(self._chance, GRAMMAR[name])).substitute(self)


def subject_from(source):
    module = ModuleType("generated")
    with patch.dict(sys.modules, generated=module):  # dataclasses look their module up
        exec(compile(source, "<generated>", "exec"), vars(module))
    return Subject(module.result, (module.FIRST, SMALL, getattr(module, "THIRD", SMALL)), source)


def _is_telling(subject):
    """Whether it mostly returns, gives the same results twice, and gives more than one result."""
    if len(set(subject.domains[2])) < len(subject.domains[2]):
        return False
    arguments = list(product(*subject.domains))
    results = [_result(subject.function, values) for values in arguments]
    if results.count(None) > len(results) // 3 or len(set(results) - {None}) < 2:
        return False
    return results == [_result(subject.function, values) for values in arguments]


def _result(function, values):
    try:
        result = function(*values)
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
        return None
    return result % MODULUS if type(result) is int else None


def generated_subject(chance, topic):
    """A random function on one of `TOPICS`. Many drafts mix parts that do not fit, so it drafts until one works."""
    while True:
        definitions, lines = TOPICS[topic](chance)
        first = WIDE if chance.random() < 0.25 else SMALL
        body = indent("\n".join(["x = 0", *lines, "return x"]), "    ")
        draft = f"{PREAMBLE}\n{definitions}\nFIRST = {first}\n\ndef result(a, b, c):\n{body}\n"
        try:
            subject = subject_from(Template(draft).substitute(_Options(chance)))
            if _is_telling(subject):
                return subject
        except (AttributeError, RecursionError, TypeError, ValueError):  # the class cannot be made, or hashed
            continue
