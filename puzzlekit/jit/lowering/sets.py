"""Compiles operations on sets. A set is one wide integer, with a bit for each value in the context's pool."""

from collections.abc import Sequence
from typing import Any

from puzzlekit.jit.lowering.builder import Builder, CannotCompile, RestartPass
from puzzlekit.jit.lowering.lookup_misses import CodeQuery
from puzzlekit.jit.lowering.lookups import force
from puzzlekit.jit.lowering.memory import BITS, set_type
from puzzlekit.jit.lowering.sequences import require_writable
from puzzlekit.jit.lowering.shapes import convert, materialise, members_of
from puzzlekit.jit.runtime.context import MOST_MEMBERS
from puzzlekit.jit.values.abstract import (
    Atom,
    BitSet,
    Bool,
    Const,
    Int,
    MutableSet,
    Value,
    examples_of,
    kind_of,
    pick_examples,
    successful,
)

OPERATIONS = ("or", "and", "xor", "sub")


def is_set(value: Value) -> bool:
    return kind_of(value) in (set, frozenset)


def is_large_constant(value: Value) -> bool:
    """Whether the value is a constant set with too many members for a bit each."""
    return isinstance(value, Const) and is_set(value) and len(value.value) > MOST_MEMBERS // 2


def list_instead(b: Builder, value: Value) -> None:
    """Restart the pass so that the call of `set` which created this set creates a list, unless that has been tried."""
    callers = {site[:-1] for site in value.sites} if isinstance(value, MutableSet) else set()
    if not callers <= b.feedback.listed_sets:
        b.feedback.listed_sets |= callers
        b.context.items.clear()
        raise RestartPass


def snapshot(b: Builder, value: Value) -> BitSet:
    """Return the set's current members in a register."""
    if isinstance(value, MutableSet):
        b.record_effect("read", value.sites)
        return BitSet(_load(b, value), members_of(b, value), set)
    found = materialise(b, value)
    if not isinstance(found, BitSet):
        raise CannotCompile("uses another type where a set is needed")
    return found


def _load(b: Builder, value: MutableSet) -> str:
    return b.emit(f"load {set_type(b.context)}, ptr {value.address}, align 8{BITS}")


def _store(b: Builder, target: MutableSet, bits: str, members: Sequence[Any]) -> None:
    b.write(f"store {set_type(b.context)} {bits}, ptr {target.address}, align 8{BITS}")
    for site in target.sites:
        b.context.members[site] = list(pick_examples([*b.context.members.get(site, ()), *members]))


def mutable(b: Builder, bits: str = "0", members: Sequence[Any] = ()) -> MutableSet:
    """Create a set in memory with these bits. `members` are examples."""
    made = MutableSet(b.allocate(b.context.pool.capacity // 8), frozenset({b.site}))
    b.record_effect("new", made.sites)
    _store(b, made, bits, members)
    return made


def result(b: Builder, bits: str, members: Sequence[Any], kind: type) -> Value:
    """Create the set that an operation returns. A `set` stays in a register, unless it has been seen to change."""
    if kind is frozenset:
        return BitSet(bits, members)
    return mutable(b, bits, members) if b.site in b.feedback.native else BitSet(bits, members, set, frozenset({b.site}))


def singleton(b: Builder, member: Value, *, adding: bool = True) -> BitSet:
    """Return the set that holds only this member. Without `adding`, it may be empty if the pool lacks the member."""
    pool, kind = b.context.pool, set_type(b.context)
    if adding or isinstance(member, Const) or (isinstance(member, Atom) and member.domain is pool):
        code = convert(b, member, Atom("", pool, examples_of(member)))
        assert isinstance(code, Atom)
        return BitSet(b.emit(f"shl {kind} 1, {b.resize(code.register, 'i64', kind)}"), examples_of(member))
    found = force(b, member, CodeQuery(pool, as_bit=True))
    assert isinstance(found, BitSet)
    return found


def _bits(b: Builder, name: str, left: str, right: str) -> str:
    kind = set_type(b.context)
    if name == "sub":
        name, right = "and", b.emit(f"xor {kind} {right}, -1")
    return b.emit(f"{name} {kind} {left}, {right}")


def combine(b: Builder, name: str, x: Value, y: Value) -> Value:
    """Compile one of the `OPERATIONS` on two sets."""
    left, right = snapshot(b, x), snapshot(b, y)
    members = pick_examples([*left.members, *right.members]) if name in ("or", "xor") else left.members
    return result(b, _bits(b, name, left.register, right.register), members, left.kind)


def update(b: Builder, name: str, target: MutableSet, y: Value) -> None:
    """Compile one of the `OPERATIONS` in place."""
    require_writable(b, target)
    other = snapshot(b, y)
    b.record_effect("remove" if name in ("and", "sub") else name, target.sites)
    _store(b, target, _bits(b, name, _load(b, target), other.register), other.members if name in ("or", "xor") else ())


def _is_empty(b: Builder, bits: str, test: str = "eq") -> Bool:
    return Bool(b.emit(f"icmp {test} {set_type(b.context)} {bits}, 0"))


def truth(b: Builder, value: Value) -> Bool:
    return _is_empty(b, snapshot(b, value).register, "ne")


def contains(b: Builder, value: Value, member: Value) -> Bool:
    bit = singleton(b, member, adding=False)
    return _is_empty(b, _bits(b, "and", snapshot(b, value).register, bit.register), "ne")


def compare(b: Builder, name: str, x: Value, y: Value) -> Bool:
    if name in ("gt", "ge"):
        x, y = y, x
    left = snapshot(b, x).register
    right = snapshot(b, y).register
    if name in ("eq", "ne"):
        return _is_empty(b, _bits(b, "xor", left, right), name)
    is_subset = _is_empty(b, _bits(b, "sub", left, right))
    if name in ("le", "ge"):
        return is_subset
    differ = _is_empty(b, _bits(b, "xor", left, right), "ne")
    return Bool(b.emit(f"and i1 {is_subset.register}, {differ.register}"))


def size(b: Builder, value: Value) -> Int:
    kind = set_type(b.context)
    ones = b.intrinsic(f"ctpop.{kind}", kind, (kind, snapshot(b, value).register))
    return Int(b.resize(ones, kind, "i64"), 0, b.context.pool.capacity, pick_examples(range(4)))


def split_first(b: Builder, members: BitSet) -> tuple[Atom, BitSet]:
    """Return the member with the lowest code, and the set of the other members. The set must not be empty."""
    kind, pool = set_type(b.context), b.context.pool
    code = b.intrinsic(f"cttz.{kind}", kind, (kind, members.register), ("i1", "true"))
    rest = _bits(b, "and", members.register, b.emit(f"add {kind} {members.register}, -1"))
    examples = pick_examples(successful(members.members) or pool.values)
    return Atom(b.resize(code, kind, "i64"), pool, examples), BitSet(rest, members.members, members.kind)
