"""Runs a puzzle's code on one real state, step by step, and compares each operand with the compiler's beliefs.

Python shows nobody the values on its stack, so the tracer's interpreter runs the steps, with nothing unknown.
"""

import inspect
from collections import deque
from collections.abc import Callable, Iterator
from os.path import basename
from types import CellType, FunctionType, MethodType
from typing import Any

from puzzlekit.compiler import bytecode
from puzzlekit.compiler.native.beliefs import Beliefs, operand_count
from puzzlekit.compiler.tracing.frame import NULL, Frame, Function
from puzzlekit.compiler.tracing.path import Path

_FUNCTION_ATTRIBUTES = {1: "__defaults__", 2: "__kwdefaults__"}
_CLOSURE = 8


class WrongBelief(BaseException):
    """Python has an operand that the compiler ruled out. No handler in the puzzle's code may catch this."""

    def __init__(self, place: str, operands: list[Any]) -> None:
        self.place = place
        self.operands = operands


class _Unobservable(BaseException):
    """The steps that were allowed have been run, or the next is one that the interpreter does not know."""


class _RealPath(Path):
    """Every value is real, so no container needs to be held."""

    def hold(self, container: Any) -> Any:
        return container

    def real(self, value: Any) -> Any:
        return value


class Observer:
    """`steps` is how many it may run in all."""

    def __init__(self, beliefs: Beliefs, steps: int) -> None:
        self.beliefs = beliefs
        self.steps = steps
        self.path: Path = _RealPath((), edition=1)
        self.frame: Frame | None = None
        self.calling: Callable[[FunctionType], bool] = lambda function: True  # whether to follow the next call

    def observe(self, method: Callable[[Any], Any], state: Any) -> None:
        """Raises WrongBelief."""
        self.calling = lambda function: True
        try:
            result = self.call(method, [state], {})
            if isinstance(result, Iterator):
                deque(result, maxlen=0)
        except _Unobservable:
            return

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, MethodType):
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if not (isinstance(function, FunctionType) and self.calling(function)):
            return function(*args, **kwargs)
        code = function.__code__
        bound, starred = bytecode.bind(code, function.__defaults__ or (), function.__kwdefaults__ or {}, args, kwargs)
        frame = _ObservedFrame(self, Function.of(self, function), bound | starred)
        result = frame.run()
        return _generate(frame) if code.co_flags & inspect.CO_GENERATOR else result


def _generate(frame: Frame) -> Iterator[Any]:
    while True:
        frame.stack.append(None)
        item = frame.run()
        if not frame.suspended:
            return
        yield item


class _ObservedFrame(Frame):
    """Its cells, functions and iterators are Python's own, so that any other code can be given them."""

    def __init__(self, observer: Observer, function: Function, variables: dict[str, Any]) -> None:
        self._observer = observer
        super().__init__(observer, function, variables)

    def link(self) -> tuple[bytecode.Program, list[tuple[Callable[..., int | None], Any]]]:
        program = bytecode.listing(self.function.code)
        if isinstance(program, str):
            raise _Unobservable
        return program, [(_ObservedFrame._checked_step, position) for position in range(len(program.steps))]

    def _checked_step(self, stack: list[Any], position: int) -> int | None:
        observer, code = self._observer, self.function.code
        name, argument = self.program.steps[position]
        observer.steps -= 1
        if observer.steps < 0 or name == "unknown":
            raise _Unobservable
        operands = stack[len(stack) - operand_count(name, argument) :]
        if operands and not observer.beliefs.admit(code, position, operands):
            raise WrongBelief(f"line {self.program.lines[position]} of {basename(code.co_filename)}", operands)
        if name.startswith("call"):
            observer.calling = lambda callee: observer.beliefs.was_inlined(code, position, callee.__code__)
        return getattr(self, name)(stack, argument)  # type: ignore[no-any-return]

    def load_and_clear(self, stack: list[Any], name: str) -> None:
        stack.append(self.variables.pop(name, NULL))

    def make_cell(self, stack: list[Any], name: str) -> None:
        value = self.variables.get(name, NULL)
        self.variables[name] = CellType() if value is NULL else CellType(value)

    def store_cell(self, stack: list[Any], name: str) -> None:
        self.variables[name].cell_contents = stack.pop()

    def make_function(self, stack: list[Any], flags: int) -> None:
        code = stack[-1]
        stack[-1] = FunctionType(code, self.function.scope, closure=tuple(CellType() for _ in code.co_freevars))
        for flag in 8, 4, 2, 1:
            if flags & flag:
                self.set_function_attribute(stack, flag)

    def set_function_attribute(self, stack: list[Any], flag: int) -> None:
        value, function = stack.pop(-2), stack[-1]
        if flag == _CLOSURE:
            stack[-1] = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, value)
            stack[-1].__kwdefaults__ = function.__kwdefaults__
        elif flag in _FUNCTION_ATTRIBUTES:
            setattr(function, _FUNCTION_ATTRIBUTES[flag], value)

    def get_iter(self, stack: list[Any], _: None) -> None:
        stack[-1] = iter(stack[-1])

    def for_iter_keeping(self, stack: list[Any], target: int) -> int | None:
        item = next(iter(stack[-2 if stack[-1] is NULL else -1]), NULL)
        stack.append(item)
        return target if item is NULL else None

    def delegate(self, stack: list[Any], target: int) -> int | None:
        """`yield from`. The steps that follow yield the item, and come back here."""
        at = -3 if stack[-2] is NULL else -2
        stack[at] = iter(stack[at])
        stack[-1] = next(stack[at], NULL)
        if stack[-1] is not NULL:
            return None
        stack[at:] = [None]
        return target
