"""Decides how the joining tracer makes each call, and keeps the traced code from changing the puzzle's own data."""

import inspect
import operator
import sys
from collections.abc import Callable, Generator, Hashable, Iterator
from functools import _lru_cache_wrapper, lru_cache, partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from puzzlekit.frontends.joining import functions, operations, prelude
from puzzlekit.frontends.joining.attributes import kind_of
from puzzlekit.frontends.joining.cases import is_symbolic, mapped
from puzzlekit.frontends.joining.code import PreparedCode, prepared
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER
from puzzlekit.frontends.joining.equality import is_plain_tuple_class
from puzzlekit.frontends.joining.frame import JoiningFrame
from puzzlekit.frontends.joining.path import JoiningPath, NoState
from puzzlekit.frontends.joining.record import construct, is_plain_record
from puzzlekit.frontends.joining.sequences import Items, contents_of
from puzzlekit.frontends.joining.sets import Members
from puzzlekit.frontends.joining.snapshot import Snapshot, is_iterator
from puzzlekit.frontends.joining.stand_in import Contents, Primitive, StandIn, current
from puzzlekit.frontends.joining.texts import LazyText, call_text_method, is_text, joined_text
from puzzlekit.frontends.joining.turns import LoopIterator, Turn
from puzzlekit.frontends.joining.variables import Unjoinable
from puzzlekit.frontends.purity.watch import MUTATING_METHODS, PurityWatch
from puzzlekit.frontends.records import class_member
from puzzlekit.frontends.tracer import containers
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED, HeldMethod, call_builtin, call_natively
from puzzlekit.frontends.tracer.calls import Interpreter
from puzzlekit.frontends.tracer.frame import InterpretedFunction
from puzzlekit.frontends.tracer.path import OpenIterator
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.libraries import is_library, is_pure_library
from puzzlekit.support.line_limit import LineLimitExceeded, within_lines
from puzzlekit.support.object_graph import are_identical

MOST_LINES = 1_000_000  # of Python in one call that is not interpreted, on a state that its author may not expect
_STEPS_PER_CALL = 10
_WITH_EFFECTS = (print, open, input, id, breakpoint)
_ATTRIBUTE_WRITERS = ("setattr", "delattr", "__setattr__", "__delattr__")
_PLAIN_ERRORS = (AssertionError, Exception, IndexError, KeyError, RuntimeError, TypeError, ValueError)
_PURE = (abs, int, float, bool, len, ord, chr, divmod, round, pow, bin, min, max, sum, operator.neg, operator.not_)
_PURE_METHODS = ("get", "index", "count", "find")  # of real containers
_SET_QUERIES = ("union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset", "isdisjoint")


@lru_cache(maxsize=256)
def _signature(model: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(model)


@lru_cache(maxsize=1024)
def _takes(model: Callable[..., Any], count: int, names: tuple[str, ...]) -> bool:
    try:
        _signature(model).bind(None, *range(count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


class JoiningInterpreter(Interpreter):
    """Runs functions, and joins the turns of their loops.

    Attributes:
        unjoinable: the sites of the loops that must be taken path by path.
        turns: the turns that are running, the outermost first.
        running: the frames that are running, the outermost first.
        last_user_frame: the last frame of the puzzle's own code to run, for messages.
        faults: the condition under which the code has raised so far.
    """

    path: JoiningPath

    def __init__(self, path: JoiningPath, watch: PurityWatch, unjoinable: set[Hashable]) -> None:
        super().__init__(path)
        self.watch = watch
        self.unjoinable = unjoinable
        self.turns: list[Turn] = []
        self.running: list[JoiningFrame] = []
        self.last_user_frame: JoiningFrame | None = None
        self.faults = NEVER
        self._running_ahead: list[Hashable] = []  # the generators whose items are made before Python would need them
        self._ran_unseen_code = False

    def note_failure(self, error: BaseException) -> None:
        """The current path has ended in an exception."""
        if isinstance(error, NoState):
            return
        if self._running_ahead:
            raise Unjoinable(self._running_ahead[-1])
        path = self.path
        self.faults = path.conditions.either(self.faults, path.condition)
        path.ended = path.conditions.either(path.ended, path.condition)

    # The puzzle's own data

    def before_writing_to(self, container: Any) -> None:
        is_mutable = type(container).__hash__ is None
        if is_mutable and self.watch.reaches(container) and id(container) not in self.watch.side_effects.memos:
            raise Untraceable(f"it changes `{self.watch.label_of(container)}`, which outlives the call")

    def check_outer_data(self) -> None:
        if self._ran_unseen_code:
            self._ran_unseen_code = False
            if name := self.watch.changed():
                raise Untraceable(f"it changes `{name}`, which outlives the call")

    # Iterables

    def extend(self, target: Any, items: Any) -> None:
        """`target.extend(items)`, for the stand-in of a list."""
        if target.escaped is not None:
            containers.extend(self.path, target.escaped, items)
        elif isinstance(items, OpenIterator):
            self.call(prelude.for_each, [items, HeldMethod(target, "append")], {})
        else:
            target.extend(contents_of(self.path, items))

    def contents(self, iterable: Any) -> Contents:
        """What a loop over the value would yield. An iterator is used up."""
        if not isinstance(iterable, OpenIterator):
            return contents_of(self.path, iterable)
        collected = Items(self.path, list, [])
        self.extend(collected, iterable)
        return collected.contents()

    def contents_ahead(self, iterable: Any) -> Contents | None:
        """As `contents`, for a caller such as `any`, which may stop early. None unless going on makes no difference."""
        if not is_iterator(iterable):
            return self.contents(iterable)
        frame = iterable.generator if type(iterable) is LoopIterator else None
        if frame is None or not iterable.is_private or (site := (frame.function.code, frame.origin)) in self.unjoinable:
            return None
        snapshot = Snapshot(self.path, self.watch, _roots_of(frame))
        cells = snapshot.cell_values()
        self._running_ahead.append(site)
        try:
            contents = self.contents(iterable)
        except (MemoryError, LimitReached):
            raise
        except Exception:
            raise Unjoinable(site) from None
        finally:
            self._running_ahead.pop()
        is_unchanged = are_identical(cells, snapshot.cell_values()) and not snapshot.changed_containers()
        if not (is_unchanged and snapshot.is_restorable()):
            raise Unjoinable(site)
        iterable.items = _refusing(site)
        return contents

    # Calls

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        path = self.path
        path.steps += _STEPS_PER_CALL
        kind = type(function)
        if kind is InterpretedFunction:
            return self._interpret(function, args, kwargs)
        if kind is Primitive:
            return function.function(*args)
        if kind is HeldMethod:
            return self._call_method(function, args, kwargs)
        function = path.real(function)
        kind = type(function)
        if kind is MethodType:
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if kind is partial:
            return self.call(function.func, [*function.args, *args], function.keywords | kwargs)
        is_open = any(map(path.is_open, args)) or any(map(path.is_open, kwargs.values()))
        if kind is _lru_cache_wrapper and is_open:
            return self.call(function.__wrapped__, args, kwargs)
        if is_open and not kwargs and self._is_uncaught_error(function):
            return function()  # its message would need the whole state, and only the fact that it is raised matters
        result = self._model(function, args, kwargs, is_open=is_open)
        if result is not NOT_HANDLED:
            return result
        if kind is FunctionType and self._is_interpreted(function, is_open=is_open):
            return self._interpret(InterpretedFunction.of(self, function), args, kwargs)
        return self._call_natively(function, args, kwargs)

    def _is_uncaught_error(self, function: Any) -> bool:
        """Whether this call makes a built-in exception that is raised at once, and that no handler can catch."""
        if type(function) is not type or function not in _PLAIN_ERRORS or not self.running:
            return False
        return self.running[-1].is_raising and not any(frame.program.handlers for frame in self.running)

    def _is_interpreted(self, function: FunctionType, *, is_open: bool) -> bool:
        code = prepared(function.__code__)
        if not isinstance(code, PreparedCode):
            raise Untraceable(f"{function.__qualname__} uses {code}")
        module = function.__module__ or ""
        if is_library(module):
            return module.startswith("puzzlekit") and not code.obstacle and (is_open or module == prelude.__name__)
        return is_open or not code.obstacle

    def _interpret(self, function: InterpretedFunction, args: list[Any], kwargs: dict[str, Any]) -> Any:
        self.path.count_loop()
        frame = JoiningFrame(self, function, self._bind(function, args, kwargs))
        if frame.is_prelude:
            frame.origin = self.running[-1].function.code if self.running else None
        try:
            result = frame.run()
        except RecursionError:
            raise Untraceable("it recurses too deeply") from None
        if not function.code.co_flags & inspect.CO_GENERATOR:
            return result
        frame.is_generator = True
        iterator = LoopIterator(iter(()))
        iterator.generator = frame
        iterator.items = _generate(frame, iterator)
        if function.code.co_name == "<genexpr>":
            iterator.is_private = not is_iterator(args[0]) or getattr(args[0], "is_private", False)
        return iterator

    def _model(self, function: Any, args: list[Any], kwargs: dict[str, Any], *, is_open: bool) -> Any:
        path = self.path
        if type(function) not in (BuiltinFunctionType, FunctionType) and not isinstance(function, type):
            is_getter = type(function) is operator.itemgetter and len(args) == 1 and is_open and not kwargs
            return self._items_got(function, args[0]) if is_getter else NOT_HANDLED
        owner = getattr(function, "__self__", None)
        if is_open and not kwargs and owner is not None and not isinstance(owner, ModuleType | type):
            return self._call_real_method(owner, function, args)
        if is_open and not kwargs and function in _PURE and (result := self._mapped(function, args)) is not NOT_HANDLED:
            return result
        if is_open and _is_replace_method(function):
            return functions.replaced(self, *args, **kwargs)
        model = (functions.MODELS if is_open else functions.CONSTRUCTORS).get(function)
        if model is None and is_open and isinstance(function, type):
            if is_plain_record(function):
                return construct(path, function, args, kwargs)
            if is_plain_tuple_class(function):
                model = partial(functions.sequence_from, function)
                return model(self, *args) if len(args) == 1 and not kwargs else NOT_HANDLED
        if model is not None and _takes(model, len(args), tuple(kwargs)):
            return model(self, *args, **kwargs)
        return NOT_HANDLED

    def _items_got(self, getter: Any, container: Any) -> Any:
        items = [operations.get_item(self.path, container, key) for key in getter.__reduce__()[1]]
        return items[0] if len(items) == 1 else self.path.hold(tuple(items))

    def _mapped(self, function: Callable[..., Any], args: list[Any]) -> Any:
        """Apply a function without side effects to each case of its one open argument."""
        path = self.path
        places = [place for place, argument in enumerate(args) if path.is_open(argument)]
        args = list(map(path.joined, args))
        if len(places) != 1 or not is_symbolic(args[places[0]]):
            return NOT_HANDLED
        if not all(operations.is_inert(path, argument) for argument in args):
            return NOT_HANDLED
        place = places[0]
        return mapped(path, lambda value: function(*args[:place], value, *args[place + 1 :]), args[place])

    def _call_real_method(self, owner: Any, method: Any, args: list[Any]) -> Any:
        """A built-in method of a real object, on open arguments."""
        path, name = self.path, method.__name__
        if type(owner) is str and name == "join" and len(args) == 1:
            return joined_text(path, owner, self.contents(args[0]))
        if type(owner) is str and name == "format" and operations.never_fails(path, method, args):
            return LazyText(lambda: method(*map(path.real, args)))
        if type(owner) in (set, frozenset) and name in _SET_QUERIES:
            members = Members(path, type(owner), dict.fromkeys(owner, ALWAYS))
            return self._call_method(HeldMethod(members, name), args, {})
        if type(owner) in (str, tuple, list, dict) and name in _PURE_METHODS:
            return self._mapped(method, args)
        return NOT_HANDLED

    def _call_method(self, method: HeldMethod, args: list[Any], kwargs: dict[str, Any]) -> Any:
        path, owner, name = self.path, current(method.owner), method.name
        if is_symbolic(owner):
            if not kwargs and not any(map(path.is_open, args)) and name != "join":
                return mapped(path, operator.methodcaller(name, *args), owner)
            return self.call(getattr(path.real(owner), name), args, kwargs)
        member = class_member(kind_of(owner), name)
        if type(member) is FunctionType:
            return self.call(member, [owner, *args], kwargs)
        if isinstance(owner, tuple) and id(owner) in path.held and name in ("count", "index"):
            owner = Items(path, tuple, [(ALWAYS, item) for item in owner])
        if isinstance(owner, StandIn):
            result = self._call_stand_in(owner, name, args, kwargs)
            if result is not NOT_HANDLED:
                return result
            owner = owner.opened()
        if id(owner) in path.held:
            return super().call(HeldMethod(owner, name), args, kwargs)
        return self.call(getattr(owner, name), args, kwargs)

    def _call_stand_in(self, owner: StandIn, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if type(owner) is Items and name == "sort" and not args and kwargs.keys() <= {"key", "reverse"}:
            owner.entries[:] = functions.sorted_list(self, owner, **kwargs).entries
            owner.is_unordered = False
            return None
        if kwargs:
            return NOT_HANDLED
        if type(owner) is Items and name == "extend" and len(args) == 1:
            return self.extend(owner, args[0])
        if is_text(owner):
            assert isinstance(owner, Items)
            return call_text_method(self.path, owner, name, args)
        if type(owner) is Members and name not in ("add", "discard", "remove"):
            args[:] = [self.call(list, [value], {}) if isinstance(value, OpenIterator) else value for value in args]
        return owner.call(name, args)

    def _call_natively(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        path = self.path
        owner = getattr(function, "__self__", None)
        module = owner.__name__ if isinstance(owner, ModuleType) else getattr(function, "__module__", None)
        has_effects = any(function is other for other in _WITH_EFFECTS)
        if has_effects or (module and is_library(module) and not is_pure_library(module) and function is not sys.exit):
            raise Untraceable(f"it calls {getattr(function, '__name__', function)}()")
        name = getattr(function, "__name__", None)
        if name in _ATTRIBUTE_WRITERS:
            raise Untraceable(f"it calls {name}()")
        if name in MUTATING_METHODS:
            self.before_writing_to(owner)
        if function is not sum and (result := call_builtin(path, function, args, kwargs)) is not NOT_HANDLED:
            return result
        is_plain = type(function) is BuiltinFunctionType or (type(function) is type and module == "builtins")
        if is_plain and (owner is not None or module == "builtins") and module in (None, "builtins", "math"):
            return call_natively(path, function, args, kwargs)
        self._ran_unseen_code = True
        if any(isinstance(value, OpenIterator | InterpretedFunction) for value in [*args, *kwargs.values()]):
            return call_natively(path, function, args, kwargs)
        real_args = list(map(path.real, args))
        real_kwargs = {name: path.real(value) for name, value in kwargs.items()}
        try:
            result, lines = within_lines(MOST_LINES, lambda: function(*real_args, **real_kwargs))
        except LineLimitExceeded:
            raise Untraceable("a call does not end on some state") from None
        path.steps += lines
        return result


def _roots_of(generator: JoiningFrame) -> list[Any]:
    """What a generator expression can get at: its closure, and the container that it loops over."""
    roots: list[Any] = [generator.function]
    for value in generator.variables.values():
        if type(value) is not LoopIterator:
            roots.append(value)
        else:
            roots += _roots_of(value.generator) if value.generator else [value.container]
    return roots


def _is_replace_method(function: Any) -> bool:
    """Whether this is the method that `namedtuple` writes for each of its classes."""
    return (function.__module__, function.__name__) == ("collections", "_replace")


def _generate(frame: JoiningFrame, iterator: LoopIterator) -> Generator[Any, None, Any]:
    """Resume the frame of an interpreted generator for each item."""
    while True:
        if frame.suspended:
            frame.stack.append(None)
        value = frame.run()
        if not frame.suspended:
            iterator.result = value
            return value
        yield value


def _refusing(site: Hashable) -> Iterator[Any]:
    """Takes the place of a generator that has run further than Python would have run it."""
    raise Unjoinable(site)
    yield
