"""Control-flow analysis of one function's bytecode: its join points, its loops and its live variables.

A *step* is one instruction of the version-independent form that `frontends/bytecode.py` makes.
"""

from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from puzzlekit.frontends import bytecode
from puzzlekit.jit.lowering.builder import CannotCompile

_ENDS = ("jump", "loop", "return_value", "raise_varargs", "reraise", "unknown", "delegate")  # never fall through
# Steps that keep their variable live. A closure's variable holds a cell, so even a store into the cell reads it.
_READS = ("load", "load_and_clear", "load_cell", "store_cell", "make_cell", "delete")


class ControlFlow(NamedTuple):
    """A function's steps, in an order in which only loops jump backwards."""

    steps: list[bytecode.Step]
    positions: list[int]  # where each step stands in the function's listing
    handlers: dict[int, bytecode.Handler]  # for each step within a `try`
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


def _edges(steps: list[bytecode.Step], handlers: dict[int, bytecode.Handler]) -> dict[int, list[int]]:
    """Map each reachable step to its successors, which include its handler."""
    edges: dict[int, list[int]] = {}
    pending = [0]
    while pending:
        position = pending.pop()
        if position not in edges:
            edges[position] = _following(steps, position)
            if position in handlers:
                edges[position].append(handlers[position].target)
            pending += edges[position]
    return edges


def _handlers_in_place(program: bytecode.TranslatedCode) -> tuple[list[bytecode.Step], list[int], dict[int, Any]]:
    """Move each `except` clause to the end of its `try`, and return the steps, their old positions and their handlers.

    From Python 3.12 on, the clause stands at the end of the function, and its jump back would look like a loop.
    """
    steps = program.steps
    handlers = {position: handler for handler in program.handlers for position in range(handler.start, handler.end)}
    if not handlers:
        return steps, list(range(len(steps))), {}
    usual = _edges(steps, {})
    edges = _edges(steps, handlers)
    anchors = {position: position for position in usual}  # the usual step after which each step is to stand
    for position in sorted(usual) + sorted(edges.keys() - usual.keys()):
        for after in edges[position]:
            if after not in usual:
                anchors[after] = max(anchors.get(after, 0), anchors.get(position, 0))
    order = sorted(edges, key=lambda position: (anchors[position], position not in usual, position))
    moved: list[tuple[int, bytecode.Step]] = []
    new_position = {}
    for position, following in zip(order, [*order[1:], None], strict=True):
        new_position[position] = len(moved)
        moved.append((position, steps[position]))
        if steps[position][0] not in _ENDS and following != position + 1:
            moved.append((position, ("jump", position + 1)))
    new_steps = [(name, new_position[arg] if name.startswith(bytecode.JUMPS) else arg) for _, (name, arg) in moved]
    new_handlers = {
        new_position[position]: handler._replace(target=new_position[handler.target])
        for position, handler in handlers.items()
        if position in edges
    }
    return new_steps, [position for position, _ in moved], new_handlers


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
    """A store cannot raise, so it ends a variable's life on the way to a handler too."""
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
    steps, positions, handlers = _handlers_in_place(program)
    edges = _edges(steps, handlers)
    loops = _loops(steps, edges)
    live = _live_variables(steps, edges)
    if "__class__" in code.co_freevars and code.co_argcount:  # `super()` reads these two without naming them
        live = {position: names | {"__class__", code.co_varnames[0]} for position, names in live.items()}
    targets = {steps[position][1] for position in edges if steps[position][0].startswith(bytecode.JUMPS)}
    targets.update(handler.target for handler in handlers.values())
    lines = [program.lines[position] for position in positions]
    return ControlFlow(steps, positions, handlers, lines, frozenset({*targets, *loops}), loops, live)


def control_flow_of(code: CodeType) -> ControlFlow:
    return _analyse(code, code.co_filename)
