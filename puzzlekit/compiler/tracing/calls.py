"""Decides how each call is made: interpreted, modelled, or natively on real values."""

import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

from puzzlekit.compiler.tracing import bytecode
from puzzlekit.compiler.tracing.frame import Frame, Function
from puzzlekit.compiler.tracing.library import NOT_HANDLED, Method, call_builtin, call_method, call_natively
from puzzlekit.compiler.tracing.path import Path, Stream
from puzzlekit.model.errors import Untraceable


class Interpreter:
    """Runs functions on one path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.opaque: str | None = None  # the last function that had to run natively, and why
        self.frame: Frame | None = None  # the last to run, for error messages

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        path = self.path
        if type(function) is Function:
            return self._interpret(function, args, kwargs)
        if type(function) is Method:
            member = getattr(type(function.owner), function.name)
            if type(member) is FunctionType:
                return self.call(member, [function.owner, *args], kwargs)
            result = call_method(path, function.owner, function.name, args, kwargs)
            if result is not NOT_HANDLED:
                return result
            return call_natively(path, getattr(path.real(function.owner), function.name), args, kwargs)
        function = path.real(function)
        if type(function) is MethodType:
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if type(function) is FunctionType:
            if any(map(path.is_open, [*args, *kwargs.values()])):
                if not isinstance(obstacle := bytecode.program(function.__code__), str):
                    return self._interpret(Function.of(self, function), args, kwargs)
                self.opaque = f"{function.__qualname__} uses {obstacle}"
        elif (result := call_builtin(path, function, args, kwargs)) is not NOT_HANDLED:
            return result
        return call_natively(path, function, args, kwargs)

    def _interpret(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        frame = Frame(self, function, self._bind(function, args, kwargs))
        if function.code.co_flags & inspect.CO_GENERATOR:
            frame.run()  # as far as the point where Python makes the generator
            return Stream(_generate(frame))
        caller = self.frame
        try:
            result = frame.run()
        except RecursionError:
            raise Untraceable("it recurses too deeply") from None
        self.frame = caller or frame
        return result

    def _bind(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        code: CodeType = function.code
        count, names = code.co_argcount, code.co_varnames
        bound = dict(zip(names[:count], args, strict=False))
        extras = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        if len(args) == count and not (kwargs or extras or code.co_kwonlyargcount):
            return bound
        named = count + code.co_kwonlyargcount
        by_keyword, spare = names[code.co_posonlyargcount : named], iter(names[named:])
        unmatched = {name: value for name, value in kwargs.items() if name not in by_keyword}
        matched = {name: value for name, value in kwargs.items() if name in by_keyword}
        defaults = dict(zip(reversed(names[:count]), reversed(function.defaults), strict=False))
        repeated = matched.keys() & bound.keys()
        bound = defaults | function.keyword_defaults | bound | matched
        surplus = len(args) > count and not extras & inspect.CO_VARARGS
        if repeated or surplus or len(bound) < named or (unmatched and not extras & inspect.CO_VARKEYWORDS):
            raise TypeError(f"wrong arguments for {code.co_qualname}()")
        if extras & inspect.CO_VARARGS:
            bound[next(spare)] = self.path.hold(tuple(args[count:]))
        if extras & inspect.CO_VARKEYWORDS:
            bound[next(spare)] = self.path.hold(unmatched)
        return bound


def _generate(frame: Frame) -> Iterator[Any]:
    while True:
        frame.stack.append(None)
        value = frame.run()
        if not frame.suspended:
            return
        yield value
