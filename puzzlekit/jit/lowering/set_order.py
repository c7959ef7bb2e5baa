"""Checks that a loop over a set has the same outcome in any order, since machine code does not keep Python's order.

Three things could depend on the order: values carried between iterations, effects on containers, and early exits.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from puzzlekit.jit.lowering.builder import Builder, LoopExit
from puzzlekit.jit.lowering.ssa import Loop, Phi, same
from puzzlekit.jit.values.abstract import Const, GeneratorStatus, Origins, Site, Tup, Value

_REGISTER = re.compile(r"%r\d+")
_ARRIVAL = re.compile(r"\[(\S+), %")
_COMMUTING = re.compile(r"= (?:call .*?@llvm\.s)?(add|sub|mul|or|and|xor|min|max)\b")


def dependent_slots(b: Builder, loop: Loop) -> set[Any]:
    """Return the slots whose values after the loop could depend on the order.

    These are all slots that carry a value between iterations, except for accumulators that the loop does not otherwise
    read.
    """
    lines = [line for block in b.blocks[loop.savepoint.blocks :] for line in block.lines]
    users = defaultdict(list)
    for line in lines:
        for register in set(_REGISTER.findall(line.partition(" = ")[2] or line)):
            users[register].append(line)
    carried = [phi for phi in loop.phis if set(phi.again) - {phi.register}]
    heads = {phi.register for phi in loop.phis}
    return {phi.slot for phi in carried if not _only_accumulates(phi, users, heads)}


def _only_accumulates(phi: Phi, users: dict[str, list[str]], heads: set[str]) -> bool:
    """Whether the phi's value flows only through one commutative operation, or is only replaced by one constant.

    It reads the loop's LLVM text. `users` has the lines that use each register, and `heads` the loop's phi registers.
    """
    totals = {phi.register}  # the registers that are computed from the phi
    pending = [phi.register]
    uses: set[str] = set()
    while pending:
        for line in users[pending.pop()]:
            result = line.partition(" = ")[0]
            if "= extractvalue" in line and line.endswith(", 1"):  # the overflow flag, which leads only to a trap
                continue
            if result in heads - {phi.register} or " = " not in line:
                return False
            if result != phi.register:
                uses.add(line)
            if result not in totals:
                totals.add(result)
                pending.append(result)
    operations: set[str] = set()
    arrivals = list(phi.again)
    for line in uses:
        instruction = line.partition(" = ")[2]
        used = [register for register in _REGISTER.findall(instruction) if register in totals]
        if instruction.startswith("phi"):
            arrivals += _ARRIVAL.findall(instruction)
        elif (match := _COMMUTING.search(line)) and len(used) == 1:
            if match[1] == "sub" and instruction.rstrip(")").endswith(used[0]):
                return False
            operations.add("add" if match[1] == "sub" else match[1])
        elif not instruction.startswith("extractvalue"):
            return False
    constants = set(arrivals) - totals
    return not any(value.startswith("%") for value in constants) and len(operations | constants) <= 1


def commute(actions: dict[Site, set[Hashable]]) -> bool:
    """Whether the actions can be done in any order: each container gets one kind, which overwrites nothing."""
    return all(len(done) == 1 and not done & {"write", "store", "checked"} for done in actions.values())


def overwritten(actions: dict[Site, set[Hashable]]) -> Origins:
    """Return the sites of the lists that a loop might restore: its actions do not commute, but keep the lengths."""
    changing_length = {"append", "write"}
    return frozenset(
        site
        for site, done in actions.items()
        if any(action in ("store", "checked") or isinstance(action, tuple) for action in done)
        and not (done & changing_length or commute({site: done}))
    )


def sites_where(actions: dict[Site, set[Hashable]], action: str) -> Origins:
    return frozenset(site for site, done in actions.items() if action in done)


def leave_alike(loop: Loop, exits: Sequence[LoopExit]) -> bool:
    """Whether all exits go to one place with the same values, so that it does not matter which member leaves."""
    first = exits[0]
    for frame, target, path in exits:
        if (frame, target) != first[:2]:
            return False
        for key, value in path.slots.items():
            at_head = loop.head.slots.get(key)
            # Skip lists and cells that the iteration created, and the status of generators.
            if type(key) is int and (at_head is None or isinstance(value, GeneratorStatus)):
                continue
            if not _is_constant(value, at_head, first.path.slots.get(key), loop):
                return False
    return True


def _is_constant(value: Value, at_head: Value | None, at_first: Value | None, loop: Loop) -> bool:
    if at_first is None:
        return False
    if isinstance(value, Tup) and isinstance(at_first, Tup) and len(value.items) == len(at_first.items):
        heads = [*(at_head.items if isinstance(at_head, Tup) else ()), *[None] * len(value.items)]
        return all(_is_constant(*parts, loop) for parts in zip(value.items, heads, at_first.items, strict=False))
    return same(value, at_first) and (value is at_head or isinstance(value, Const) or type(value) is Value)
