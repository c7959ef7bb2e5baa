"""Control-flow analysis of one function's bytecode: its join points, its loops and its live variables.

A *step* is one instruction of the version-independent form that `frontends/bytecode.py` makes.
"""

from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from puzzlekit.frontends import bytecode
from puzzlekit.jit.lowering.builder import CannotCompile

_ENDS = ("jump", "loop", "return_value", "raise_varargs", "reraise", "unknown", "delegate")  # never fall through
# Steps that keep their variable live. A closure's variable holds a cell, so even a store into the cell reads it.
_READS = ("load", "load_and_clear", "load_cell", "store_cell", "make_cell", "delete")


class ControlFlow(NamedTuple):
    steps: list[bytecode.Step]
    lines: list[int]  # the source line of each step
    targets: frozenset[int]  # the steps at which paths may join
    loops: dict[int, int]  # maps the first step of each loop to its last
    live: dict[int, frozenset[str]]  # for each step, the variables that may still be read


def _following(steps: list[bytecode.Step], position: int) -> list[int]:
    name, argument = steps[position]
    following = [] if name in _ENDS else [position + 1]
    if name.startswith(bytecode.JUMPS):
        following.append(argument)
    return following


def _edges(steps: list[bytecode.Step]) -> dict[int, list[int]]:
    """Map each reachable step to its successors. Handlers are left out: a state that raises is left to Python."""
    edges: dict[int, list[int]] = {}
    pending = [0]
    while pending:
        position = pending.pop()
        if position not in edges:
            edges[position] = _following(steps, position)
            pending += edges[position]
    return edges


def _loops(steps: list[bytecode.Step], edges: dict[int, list[int]]) -> dict[int, int]:
    loops = {target: position for position in sorted(edges) for target in edges[position] if target <= position}
    for position in edges:
        name, end = steps[position]
        if name.startswith("for_iter") and position not in loops:  # a body that always leaves has no back edge
            loops[position] = end - 1
    for first in sorted(loops, reverse=True):  # `continue` in a `while` makes two loops overlap
        loops[first] = max(last for inner, last in loops.items() if first <= inner <= loops[first])
    return loops


def _live_variables(steps: list[bytecode.Step], edges: dict[int, list[int]]) -> dict[int, frozenset[str]]:
    live = dict.fromkeys(edges, frozenset[str]())
    has_changed = True
    while has_changed:
        has_changed = False
        for position in sorted(edges, reverse=True):
            name, argument = steps[position]
            needed = frozenset[str]().union(*(live[after] for after in edges[position]))
            if name == "store":
                needed -= {argument}
            elif name in _READS:
                needed |= {argument}
            has_changed |= needed != live[position]
            live[position] = needed
    return live


@lru_cache(maxsize=1024)
def _analyse(code: CodeType, _filename: str) -> ControlFlow:
    """The file's name is part of the cache's key, because code objects from different files can be equal."""
    program = bytecode.listing(code)
    if isinstance(program, str):  # it names what could not be translated
        raise CannotCompile(f"uses {program}")
    steps = program.steps
    edges = _edges(steps)
    loops = _loops(steps, edges)
    live = _live_variables(steps, edges)
    if "__class__" in code.co_freevars and code.co_argcount:  # `super()` reads these two without naming them
        live = {position: names | {"__class__", code.co_varnames[0]} for position, names in live.items()}
    targets = {steps[position][1] for position in edges if steps[position][0].startswith(bytecode.JUMPS)}
    return ControlFlow(steps, program.lines, frozenset({*targets, *loops}), loops, live)


def control_flow_of(code: CodeType) -> ControlFlow:
    return _analyse(code, code.co_filename)
