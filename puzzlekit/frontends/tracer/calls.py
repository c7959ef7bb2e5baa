"""Decides how the tracer makes each call.

A Python function that is given unknown values is interpreted. A built-in that `builtin_models.py` models runs as that
model. Anything else is called natively, by Python itself, on real values.
"""

import inspect
from collections.abc import Generator
from types import FunctionType, MethodType
from typing import Any

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED, HeldMethod, call_builtin, call_method, call_natively
from puzzlekit.frontends.tracer.frame import InterpretedFunction, TracerFrame
from puzzlekit.frontends.tracer.path import OpenIterator, TracePath
from puzzlekit.support.errors import Untraceable


class Interpreter:
    """Runs functions on one path."""

    def __init__(self, path: TracePath) -> None:
        self.path = path
        self.opaque: str | None = None  # the last function that had to run natively, and why
        self.frame: TracerFrame | None = None  # the last frame to run, for error messages

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        path = self.path
        if type(function) is InterpretedFunction:
            return self._interpret(function, args, kwargs)
        if type(function) is HeldMethod:
            member = getattr(type(function.owner), function.name)
            if type(member) is FunctionType:
                return self.call(member, [function.owner, *args], kwargs)
            result = self.model_method(function, args, kwargs)
            if result is not NOT_HANDLED:
                return result
            return call_natively(path, getattr(path.real(function.owner), function.name), args, kwargs)
        function = path.real(function)
        if type(function) is MethodType:
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if type(function) is FunctionType:
            if any(map(path.is_open, [*args, *kwargs.values()])):
                program = bytecode.program(function.__code__)  # or, as a text, why there is none
                if not isinstance(program, str):
                    return self._interpret(InterpretedFunction.of(self, function), args, kwargs)
                self.opaque = f"{function.__qualname__} uses {program}"
        elif (result := self.model_builtin(function, args, kwargs)) is not NOT_HANDLED:
            return result
        return call_natively(path, function, args, kwargs)

    def model_builtin(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """The result of a built-in function's model, or NOT_HANDLED."""
        return call_builtin(self.path, function, args, kwargs)

    def model_method(self, method: HeldMethod, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """The result of a built-in method's model, or NOT_HANDLED."""
        return call_method(self.path, method.owner, method.name, args, kwargs)

    def _interpret(self, function: InterpretedFunction, args: list[Any], kwargs: dict[str, Any]) -> Any:
        frame = TracerFrame(self, function, self._bind(function, args, kwargs))
        if function.code.co_flags & inspect.CO_GENERATOR:
            frame.run()  # as far as the point where Python makes the generator
            return OpenIterator(generate(frame))
        caller = self.frame
        try:
            result = frame.run()
        except RecursionError:
            raise Untraceable("it recurses too deeply") from None
        self.frame = caller or frame
        return result

    def _bind(self, function: InterpretedFunction, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        bound, starred = bytecode.bind(function.code, function.defaults, function.keyword_defaults, args, kwargs)
        for name, values in starred.items():
            bound[name] = self.path.hold(values)
        return bound


def generate(frame: TracerFrame) -> Generator[Any, None, Any]:
    """A Python generator that resumes the frame of an interpreted generator for each item."""
    while True:
        frame.stack.append(None)
        value = frame.run()
        if not frame.suspended:
            return frame.path.real(value)
        yield value
