"""Prepares a function's steps for the joining tracer, and finds what it cannot run."""

from collections import Counter
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.joining.turns import Loop

_READS = ("load", "load_and_clear")
_ASSIGNMENTS = {"store_attribute": "an assignment to an attribute", "store_global": "an assignment to a global"}
# Python runs this only when it throws an exception into a generator, which the interpreter never does.
_UNREACHED = ("unknown", "CLEANUP_THROW")


class PreparedCode(NamedTuple):
    """A function's steps. The argument of a loop's first step is a `Loop`.

    Attributes:
        read_once: the variables that only one step reads, with the position of that step.
        obstacle: a phrase that names something which the interpreter cannot run, or None.
    """

    program: bytecode.TranslatedCode
    read_once: dict[str, int]
    obstacle: str | None


def obstacle_in(step: bytecode.Step) -> str | None:
    name, argument = step
    return f"the instruction {argument}" if name == "unknown" and step != _UNREACHED else _ASSIGNMENTS.get(name)


def prepared(code: CodeType) -> PreparedCode | str:
    """The prepared code, or a phrase that says why the code cannot be read at all."""
    return _prepared(code, code.co_filename)


@lru_cache(maxsize=1024)
def _prepared(code: CodeType, _filename: str) -> PreparedCode | str:
    program = bytecode.listing(code)
    if isinstance(program, str):
        return program
    steps: list[bytecode.Step] = []
    for position, (name, argument) in enumerate(program.steps):
        if name.startswith(("for_iter", "delegate")):
            body = program.steps[position:argument]
            assigned = frozenset(variable for step, variable in body if step in ("store", "store_cell"))
            steps.append((name, Loop(position, argument, assigned)))
        elif name in ("unknown", *_ASSIGNMENTS):
            steps.append(("refuse", obstacle_in((name, argument))))
        elif name == "call" and program.steps[position + 1] == ("raise_varargs", 1):
            steps.append(("call_to_raise", argument))
        elif name == "is_op" and _is_inlining_test(program.steps[position - 1]):
            steps.append(("decline_inlining", None))
        else:
            steps.append((name, argument))
    reads = [(step[1], position) for position, step in enumerate(program.steps) if step[0] in _READS]
    counts = Counter(variable for variable, _ in reads)
    read_once = {variable: position for variable, position in reads if counts[variable] == 1}
    obstacle = next(filter(None, map(obstacle_in, program.steps)), None)
    return PreparedCode(program._replace(steps=steps), read_once, obstacle)


def _is_inlining_test(previous: tuple[str, Any]) -> bool:
    """From 3.14, Python inlines `any(generator)` and the like, after a test that the name has its usual meaning."""
    return previous[0] == "constant" and callable(previous[1])
