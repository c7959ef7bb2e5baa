"""Sets, as a bit for each value in the pool."""

from collections.abc import Sequence
from typing import Any

from puzzlekit.compiler.native.builder import Builder, Refusal
from puzzlekit.compiler.native.filling import Finding
from puzzlekit.compiler.native.lookups import force
from puzzlekit.compiler.native.memory import BITS, set_type
from puzzlekit.compiler.native.shapes import convert, members_of, opened
from puzzlekit.compiler.native.values import (
    Atom,
    Bool,
    Const,
    Int,
    MutableSet,
    Set,
    Value,
    examples_of,
    kind_of,
    known,
    spread,
)

OPERATIONS = ("or", "and", "xor", "sub")


def is_set(value: Value) -> bool:
    return kind_of(value) in (set, frozenset)


def snapshot(b: Builder, value: Value) -> Set:
    if isinstance(value, MutableSet):
        b.note("read", value.sites)
        return Set(_load(b, value), members_of(b, value), set)
    if not isinstance(found := opened(b, value), Set):
        raise Refusal("needs a set")
    return found


def _load(b: Builder, value: MutableSet) -> str:
    return b.emit(f"load {set_type(b.context)}, ptr {value.address}, align 8{BITS}")


def _store(b: Builder, target: MutableSet, bits: str, members: Sequence[Any]) -> None:
    b.do(f"store {set_type(b.context)} {bits}, ptr {target.address}, align 8{BITS}")
    for site in target.sites:
        b.context.members[site] = list(spread([*b.context.members.get(site, ()), *members]))


def mutable(b: Builder, bits: str = "0", members: Sequence[Any] = ()) -> MutableSet:
    made = MutableSet(b.allocate(b.context.pool.capacity // 8), frozenset({b.site}))
    b.note("new", made.sites)
    _store(b, made, bits, members)
    return made


def result(b: Builder, bits: str, members: Sequence[Any], kind: type) -> Value:
    """A new `set` stays in registers, unless it has been seen to change."""
    if kind is frozenset:
        return Set(bits, members)
    return mutable(b, bits, members) if b.site in b.hints.native else Set(bits, members, set, frozenset({b.site}))


def single(b: Builder, member: Value, *, adding: bool = True) -> Set:
    """Without `adding`, it is empty for a value that no set has held."""
    pool, kind = b.context.pool, set_type(b.context)
    if adding or isinstance(member, Const) or (isinstance(member, Atom) and member.domain is pool):
        code = convert(b, member, Atom("", pool, examples_of(member)))
        assert isinstance(code, Atom)
        return Set(b.emit(f"shl {kind} 1, {b.resize(code.register, 'i64', kind)}"), examples_of(member))
    found = force(b, member, Finding(pool, as_bit=True))
    assert isinstance(found, Set)
    return found


def _bits(b: Builder, name: str, one: str, other: str) -> str:
    kind = set_type(b.context)
    if name == "sub":
        name, other = "and", b.emit(f"xor {kind} {other}, -1")
    return b.emit(f"{name} {kind} {one}, {other}")


def combine(b: Builder, name: str, x: Value, y: Value) -> Value:
    one, other = snapshot(b, x), snapshot(b, y)
    members = spread([*one.members, *other.members]) if name in ("or", "xor") else one.members
    return result(b, _bits(b, name, one.register, other.register), members, one.kind)


def update(b: Builder, name: str, target: MutableSet, y: Value) -> None:
    other = snapshot(b, y)
    b.note("remove" if name in ("and", "sub") else name, target.sites)
    _store(b, target, _bits(b, name, _load(b, target), other.register), other.members if name in ("or", "xor") else ())


def _is_empty(b: Builder, bits: str, test: str = "eq") -> Bool:
    return Bool(b.emit(f"icmp {test} {set_type(b.context)} {bits}, 0"))


def truth(b: Builder, value: Value) -> Bool:
    return _is_empty(b, snapshot(b, value).register, "ne")


def contains(b: Builder, value: Value, member: Value) -> Bool:
    bit = single(b, member, adding=False)
    return _is_empty(b, _bits(b, "and", snapshot(b, value).register, bit.register), "ne")


def compare(b: Builder, name: str, x: Value, y: Value) -> Bool:
    one, other = (snapshot(b, value).register for value in ((y, x) if name in ("gt", "ge") else (x, y)))
    if name in ("eq", "ne"):
        return _is_empty(b, _bits(b, "xor", one, other), name)
    within = _is_empty(b, _bits(b, "sub", one, other))
    if name in ("le", "ge"):
        return within
    return Bool(b.emit(f"and i1 {within.register}, {_is_empty(b, _bits(b, 'xor', one, other), 'ne').register}"))


def size(b: Builder, value: Value) -> Int:
    kind = set_type(b.context)
    ones = b.intrinsic(f"ctpop.{kind}", kind, (kind, snapshot(b, value).register))
    return Int(b.resize(ones, kind, "i64"), 0, b.context.pool.capacity, spread(range(4)))


def split_first(b: Builder, members: Set) -> tuple[Atom, Set]:
    """Of a set that is not empty: the member with the lowest code, and the rest."""
    kind, pool = set_type(b.context), b.context.pool
    code = b.intrinsic(f"cttz.{kind}", kind, (kind, members.register), ("i1", "true"))
    rest = _bits(b, "and", members.register, b.emit(f"add {kind} {members.register}, -1"))
    examples = spread(known(members.members) or pool.values)
    return Atom(b.resize(code, kind, "i64"), pool, examples), Set(rest, members.members, members.kind)
