"""Splits the path before a step that uses a `Nullable`, so that operators and calls never get one."""

from puzzlekit.jit.lowering import ssa
from puzzlekit.jit.lowering.builder import Builder, CodePath
from puzzlekit.jit.values.abstract import Bool, Nullable, Tup, Value
from puzzlekit.jit.values.beliefs import operand_count

_MOVING = {
    *("constant", "push_null", "pop_top", "copy", "swap", "jump", "loop", "keywords", "make_cell"),
    *("load", "load_and_clear", "load_cell", "load_global", "store", "store_cell", "build_list", "build_tuple"),
}
_BESIDE_ARGUMENTS = {"call": 2, "call_kw": 3}  # the function, its owner or a null, and the keywords
_MOST_OPERANDS = 4  # of a step that has no count of them as its argument


def first_used(stack: list[Value], name: str, argument: object) -> Tup | None:
    """Return a `Nullable` that the step may use."""
    if name in _MOVING:
        return None
    if name in ("call", "call_kw"):
        assert isinstance(argument, int)
        operands = stack[-(argument + _BESIDE_ARGUMENTS[name]) :]
    elif name.startswith("build_"):
        operands = stack
    else:
        operands = stack[-(operand_count(name, argument) or _MOST_OPERANDS) :]
    return next((value for value in operands if type(value) is Tup and value.kind is Nullable), None)


def cases(b: Builder, nullable: Tup) -> list[tuple[CodePath, Value]]:
    """Return each path that is possible from here, with what the value is on it."""
    flag, present, null = nullable.items
    assert isinstance(flag, Bool)
    key = Nullable, flag.register
    if key in b.path.cache:
        return [(b.path, present if b.path.cache[key] else null)]
    yes, no = ssa.fork(b, flag.register)
    yes.cache[key], no.cache[key] = True, False
    return [(yes, present), (no, null)]
