"""Runs a puzzle's code on one real state, step by step, and compares each operand with the compiler's beliefs.

CPython does not expose its operand stack. So the tracer's interpreter runs the steps, with every value concrete.
"""

import inspect
from collections import deque
from collections.abc import Callable, Iterator
from os.path import basename
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.tracer.calls import generate
from puzzlekit.frontends.tracer.frame import NULL, InterpretedFunction, TracerFrame
from puzzlekit.frontends.tracer.path import TracePath
from puzzlekit.jit.values.beliefs import Beliefs, operand_count
from puzzlekit.support.errors import Untraceable

Steps: TypeAlias = list[tuple[Callable[..., int | None], Any]]

_FUNCTION_ATTRIBUTES = {bytecode.HAS_DEFAULTS: "__defaults__", bytecode.HAS_KEYWORD_DEFAULTS: "__kwdefaults__"}


class WrongBelief(BaseException):
    """Python has an operand that the compiler ruled out. No handler in the puzzle's code may catch this."""

    def __init__(self, place: str, operands: list[Any]) -> None:
        self.place = place
        self.operands = operands


class _Unobservable(BaseException):
    """The observer has used up its steps, or has reached an instruction that the interpreter does not know."""


class _RealPath(TracePath):
    """A path on which every value is concrete, so that containers need no tracking."""

    def hold(self, container: Any) -> Any:
        return container

    def real(self, value: Any) -> Any:
        return value


class Observer:
    """Checks the compiler's beliefs on real states, for at most `steps` steps in all."""

    def __init__(self, beliefs: Beliefs, steps: int) -> None:
        self.beliefs = beliefs
        self.steps = steps
        self.path: TracePath = _RealPath(())
        self.frame: TracerFrame | None = None
        self.linked: dict[CodeType, tuple[bytecode.TranslatedCode, Steps]] = {}
        self.call_site: tuple[CodeType, int] | None = None  # of the next call; None for the method itself

    def observe(self, method: Callable[[Any], Any], state: Any) -> None:
        """Run the method on the state. Raises WrongBelief at the first operand that the compiler ruled out."""
        self.call_site = None
        try:
            result = self.call(method, [state], {})
            if isinstance(result, Iterator):
                deque(result, maxlen=0)
        except (_Unobservable, Untraceable):
            return

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, MethodType):
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if not isinstance(function, FunctionType):
            return function(*args, **kwargs)
        code = function.__code__
        if self.call_site and not self.beliefs.was_inlined(*self.call_site, code):
            return function(*args, **kwargs)
        bound, starred = bytecode.bind(code, function.__defaults__ or (), function.__kwdefaults__ or {}, args, kwargs)
        frame = _ObservedFrame(self, InterpretedFunction.of(self, function), bound | starred)
        result = frame.run()
        return generate(frame) if code.co_flags & inspect.CO_GENERATOR else result


class _ObservedStep(NamedTuple):
    position: int
    operands: int
    run: Callable[..., int | None]
    argument: Any


def _linked_step(position: int, name: str, argument: Any) -> tuple[Callable[..., int | None], Any]:
    run, count = getattr(_ObservedFrame, name), operand_count(name, argument)
    if count or name.startswith(("call", "loop")):
        return _ObservedFrame.checked, _ObservedStep(position, count, run, argument)
    return run, argument


class _ObservedFrame(TracerFrame):
    """A frame whose cells, functions and iterators are real Python objects, so that they can be passed to any code."""

    def __init__(self, observer: Observer, function: InterpretedFunction, variables: dict[str, Any]) -> None:
        self._observer = observer
        super().__init__(observer, function, variables)

    def link(self) -> tuple[bytecode.TranslatedCode, Steps]:
        code, linked = self.function.code, self._observer.linked
        if code not in linked:
            if isinstance(program := bytecode.listing(code), str):
                raise _Unobservable
            linked[code] = program, [_linked_step(position, *step) for position, step in enumerate(program.steps)]
        return linked[code]

    def checked(self, stack: list[Any], step: _ObservedStep) -> int | None:
        observer, code = self._observer, self.function.code
        observer.steps -= 1
        if observer.steps < 0:
            raise _Unobservable
        operands = stack[len(stack) - step.operands :]
        if operands and not observer.beliefs.admit(code, step.position, operands):
            raise WrongBelief(f"line {self.program.lines[step.position]} of {basename(code.co_filename)}", operands)
        observer.call_site = code, step.position
        return step.run(self, stack, step.argument)

    def unknown(self, stack: list[Any], name: str) -> None:
        raise _Unobservable

    def load_and_clear(self, stack: list[Any], name: str) -> None:
        stack.append(self.variables.pop(name, NULL))

    def make_cell(self, stack: list[Any], name: str) -> None:
        value = self.variables.get(name, NULL)
        self.variables[name] = CellType() if value is NULL else CellType(value)

    def store_cell(self, stack: list[Any], name: str) -> None:
        self.variables[name].cell_contents = stack.pop()

    def store_global(self, stack: list[Any], name: str) -> None:
        self.function.scope[name] = stack.pop()

    def store_attribute(self, stack: list[Any], name: str) -> None:
        setattr(stack.pop(), name, stack.pop())

    def make_function(self, stack: list[Any], flags: int) -> None:
        code = stack[-1]
        stack[-1] = FunctionType(code, self.function.scope, closure=tuple(CellType() for _ in code.co_freevars))
        for flag in bytecode.FUNCTION_FLAGS:
            if flags & flag:
                self.set_function_attribute(stack, flag)

    def set_function_attribute(self, stack: list[Any], flag: int) -> None:
        value, function = stack.pop(-2), stack[-1]
        if flag == bytecode.HAS_CLOSURE:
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
        """Run `yield from`. The following steps yield the item, and then jump back to this step."""
        at = -3 if stack[-2] is NULL else -2
        stack[at] = iter(stack[at])
        stack[-1] = next(stack[at], NULL)
        if stack[-1] is not NULL:
            return None
        stack[at:] = [None]
        return target
