"""A function's steps, with its loops and the variables that are still needed at each step."""

from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from puzzlekit.compiler import bytecode
from puzzlekit.compiler.native.builder import Refusal

_ENDS = ("jump", "loop", "return_value", "raise_varargs", "reraise", "unknown", "delegate")
_READS = ("load", "load_and_clear", "load_cell", "store_cell", "make_cell", "delete")


class Listing(NamedTuple):
    steps: list[bytecode.Step]
    lines: list[int]
    targets: frozenset[int]  # where a path may join another
    loops: dict[int, int]  # from the first step of each to its last
    live: dict[int, frozenset[str]]


def _following(steps: list[bytecode.Step], position: int) -> list[int]:
    name, argument = steps[position]
    return [position + 1] * (name not in _ENDS) + [argument] * name.startswith(bytecode.JUMPS)


@lru_cache(maxsize=1024)
def _analyse(code: CodeType, _filename: str) -> Listing:
    if isinstance(program := bytecode.listing(code), str):
        raise Refusal(f"uses {program}")
    steps, edges, pending = program.steps, dict[int, list[int]](), [0]
    while pending:  # handlers of exceptions are left out, as an exception hands the state to Python
        if (position := pending.pop()) not in edges:
            edges[position] = _following(steps, position)
            pending += edges[position]
    loops = {target: position for position in sorted(edges) for target in edges[position] if target <= position}
    loops |= {
        at: max(steps[at][1] - 1, loops.get(at, 0))
        for at in edges
        if steps[at][0].startswith("for_iter") and at not in loops
    }
    for first in sorted(loops, reverse=True):  # `continue` in a `while` makes two loops overlap
        loops[first] = max(last for inner, last in loops.items() if first <= inner <= loops[first])
    live = dict.fromkeys(edges, frozenset[str]())
    is_settled = False
    while not is_settled:
        is_settled = True
        for position in sorted(edges, reverse=True):
            name, argument = steps[position]
            needed = frozenset[str]().union(*(live[after] for after in edges[position]))
            needed = needed - {argument} if name == "store" else needed | {argument} if name in _READS else needed
            is_settled, live[position] = is_settled and needed == live[position], needed
    # `super()` reads these without a step that names them.
    always = {"__class__", code.co_varnames[0]} if "__class__" in code.co_freevars and code.co_argcount else set()
    targets = {steps[position][1] for position in edges if steps[position][0].startswith(bytecode.JUMPS)}
    return Listing(steps, program.lines, frozenset({*targets, *loops}), loops, {at: live[at] | always for at in live})


def listing_of(code: CodeType) -> Listing:
    return _analyse(code, code.co_filename)
