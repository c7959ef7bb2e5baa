"""The instructions of the tracer's interpreter.

`bytecode.program` turns a function into a list of steps, each a name and an argument. The frame has a method for each
of those names, which acts on the value stack much as CPython's instruction does, but allows unknown values.
"""

import operator
from collections.abc import Callable, Mapping
from itertools import islice
from types import CodeType, FunctionType
from typing import Any, Protocol

from puzzlekit.frontends.bytecode import TranslatedCode, program
from puzzlekit.frontends.tracer import containers
from puzzlekit.frontends.tracer.builtin_models import HeldMethod
from puzzlekit.frontends.tracer.containers import iterate
from puzzlekit.frontends.tracer.path import Internal, OpenIterator, TracePath, Unknown
from puzzlekit.support.errors import Untraceable

NULL = object()  # CPython's null on the stack, and also the mark of a missing value
_RETURN, _YIELD = -1, -2  # what an instruction returns in place of a jump's target, to leave the frame
_MOST_LINKED = 1024  # functions whose steps are cached
# The bits of MAKE_FUNCTION's argument, in the order in which their values leave the stack. 4 is for the annotations.
_FUNCTION_ATTRIBUTES = {8: "cells", 4: None, 2: "keyword_defaults", 1: "defaults"}
# For these classes, the pattern `cls(x)` binds x to the whole subject.
_SELF_MATCHING = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


class Caller(Protocol):
    """The interpreter, as a frame sees it."""

    frame: "TracerFrame | None"

    @property
    def path(self) -> TracePath: ...
    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any: ...


class SharedVariable(Internal):
    """A variable shared with inner functions. Python's own cells belong to the outside and are only read."""

    __slots__ = ("cell_contents",)
    cell_contents: Any


class InterpretedFunction(Internal):
    """A function that the interpreter runs."""

    def __init__(self, caller: Caller, code: CodeType, scope: dict[str, Any], builtins: Mapping[str, Any]) -> None:
        self.caller = caller
        self.code = code
        self.scope = scope
        self.builtins = builtins
        self.defaults: tuple[Any, ...] = ()
        self.keyword_defaults: dict[str, Any] = {}
        self.cells: tuple[Any, ...] = ()

    @classmethod
    def of(cls, caller: Caller, native: FunctionType) -> "InterpretedFunction":
        function = cls(caller, native.__code__, native.__globals__, getattr(native, "__builtins__", {}))
        function.defaults = native.__defaults__ or ()
        function.keyword_defaults = native.__kwdefaults__ or {}
        function.cells = native.__closure__ or ()
        return function

    def __call__(self, *args: Any) -> Any:
        return self.caller.call(self, list(args), {})


# By the id of a code object, which the entry keeps alive.
_linked: dict[int, tuple[CodeType, TranslatedCode, list[tuple[Callable[..., int | None], Any]]]] = {}


class TracerFrame:
    """One call in progress. An instruction's method returns None to go on, or else the position to jump to."""

    def __init__(self, caller: Caller, function: InterpretedFunction, variables: dict[str, Any]) -> None:
        variables.update(zip(function.code.co_freevars, function.cells, strict=True))
        self.caller = caller
        self.path = caller.path
        self.function = function
        self.variables = variables
        self.program, self.steps = self.link()
        self.stack: list[Any] = []
        self.keyword_names: tuple[str, ...] = ()
        self.position = 0
        self.suspended = False  # whether the last `run` ended at a yield

    def link(self) -> tuple[TranslatedCode, list[tuple[Callable[..., int | None], Any]]]:
        """The function's steps, each with the method that runs it."""
        code = self.function.code
        if id(code) not in _linked:
            if len(_linked) > _MOST_LINKED:
                _linked.clear()
            assembled = program(code)
            assert isinstance(assembled, TranslatedCode)
            _linked[id(code)] = code, assembled, [(getattr(TracerFrame, name), arg) for name, arg in assembled.steps]
        return _linked[id(code)][1:]

    @property
    def place(self) -> str:
        code = self.function.code
        return f"{code.co_qualname} ({code.co_filename}, line {self.program.lines[max(self.position - 1, 0)]})"

    def run(self) -> Any:
        """Run to the next return or yield, and give its value."""
        steps, stack, position = self.steps, self.stack, self.position
        self.caller.frame = self
        while True:
            try:
                entry = position  # where the last jump landed, from which steps are counted
                while True:
                    instruction, argument = steps[position]
                    position += 1
                    target = instruction(self, stack, argument)
                    if target is not None:
                        self.path.steps += position - entry
                        if target < 0:
                            self.suspended = target == _YIELD
                            return stack.pop()
                        position = entry = target
            except Exception as error:
                handler = next((block for block in self.program.handlers if block.start < position <= block.end), None)
                if handler is None or isinstance(error, RecursionError | MemoryError):
                    raise
                del stack[handler.depth :]
                if handler.wants_position:
                    stack.append(position)
                stack.append(error)
                position = handler.target
            finally:
                self.position = position

    def _take(self, stack: list[Any], count: int) -> list[Any]:
        taken = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return taken

    # The stack and variables

    def constant(self, stack: list[Any], value: Any) -> None:
        stack.append(value)

    def push_null(self, stack: list[Any], _: None) -> None:
        stack.append(NULL)

    def pop_top(self, stack: list[Any], _: None) -> None:
        stack.pop()

    def copy(self, stack: list[Any], depth: int) -> None:
        stack.append(stack[-depth])

    def swap(self, stack: list[Any], depth: int) -> None:
        stack[-1], stack[-depth] = stack[-depth], stack[-1]

    def load(self, stack: list[Any], name: str) -> None:
        value = self.variables.get(name, NULL)
        if value is NULL:
            raise UnboundLocalError(name)
        stack.append(value)

    def load_and_clear(self, stack: list[Any], name: str) -> None:
        if name in self.function.code.co_freevars:
            raise Untraceable(f"a comprehension reuses the outer name {name!r}")
        stack.append(self.variables.pop(name, NULL))

    def store(self, stack: list[Any], name: str) -> None:
        self.variables[name] = stack.pop()

    def delete(self, stack: list[Any], name: str) -> None:
        self.load([], name)  # raises if the variable is unbound
        del self.variables[name]

    def make_cell(self, stack: list[Any], name: str) -> None:
        cell = SharedVariable()
        if (value := self.variables.get(name, NULL)) is not NULL:
            cell.cell_contents = value
        self.variables[name] = cell

    def load_cell(self, stack: list[Any], name: str) -> None:
        try:
            stack.append(self.variables[name].cell_contents)
        except (AttributeError, ValueError):
            raise Untraceable(f"it reads {name!r} before setting it") from None

    def store_cell(self, stack: list[Any], name: str) -> None:
        if type(self.variables[name]) is not SharedVariable:
            raise Untraceable(f"it changes the outer variable {name!r}")
        self.variables[name].cell_contents = stack.pop()

    def load_global(self, stack: list[Any], name: str) -> None:
        scope = self.function.scope if name in self.function.scope else self.function.builtins
        if name not in scope:
            raise NameError(name)
        stack.append(scope[name])

    def import_module(self, stack: list[Any], name: str) -> None:
        level, members = self._take(stack, 2)
        stack.append(__import__(name, self.function.scope, None, members, level))

    def import_member(self, stack: list[Any], name: str) -> None:
        if not hasattr(stack[-1], name):
            raise Untraceable(f"it imports {name!r} in a way that cannot be followed")
        stack.append(getattr(stack[-1], name))

    def attribute(self, stack: list[Any], name: str) -> None:
        owner = stack.pop()
        if name in ("__context__", "__traceback__"):  # Python fills these in, and the interpreter does not
            raise Untraceable(f"it reads {name}")
        if id(owner) in self.path.held and not name.startswith("__") and hasattr(type(owner), name):
            stack.append(HeldMethod(owner, name))
        elif type(owner) is Unknown and all(_is_field(value, name) for value in owner.values.values()):
            stack.append(self.path.map(operator.attrgetter(name), owner))
        else:
            stack.append(getattr(self.path.real(owner), name))

    # Operators

    def unary(self, stack: list[Any], function: Callable[[Any], Any]) -> None:
        stack[-1] = self.path.unary(function, stack[-1])

    def to_bool(self, stack: list[Any], _: None) -> None:
        stack[-1] = self.path.map(bool, stack[-1]) if type(stack[-1]) is Unknown else bool(stack[-1])

    def unary_not(self, stack: list[Any], _: None) -> None:
        stack[-1] = self.path.map(operator.not_, stack[-1]) if type(stack[-1]) is Unknown else not stack[-1]

    def arithmetic(self, stack: list[Any], operation: tuple[str, Callable[[Any, Any], Any]]) -> None:
        right = stack.pop()
        if type(right) is type(stack[-1]) is int:
            stack[-1] = operation[1](stack[-1], right)
        else:
            stack[-1] = containers.arithmetic(self.path, *operation, stack[-1], right)

    def compare(self, stack: list[Any], function: Callable[[Any, Any], Any]) -> None:
        right = stack.pop()
        stack[-1] = containers.compare(self.path, function, stack[-1], right)

    def is_op(self, stack: list[Any], negate: int) -> None:
        right = stack.pop()
        stack[-1] = self.path.identical(stack[-1], right)
        if negate:
            self.unary_not(stack, None)

    def contains_op(self, stack: list[Any], negate: int) -> None:
        container = stack.pop()
        stack[-1] = containers.contains(self.path, container, stack[-1])
        if negate:
            self.unary_not(stack, None)

    def binary_subscr(self, stack: list[Any], _: None) -> None:
        key = stack.pop()
        stack[-1] = containers.get_item(self.path, stack[-1], key)

    def store_subscr(self, stack: list[Any], _: None) -> None:
        value, container, key = self._take(stack, 3)
        containers.set_item(self.path, container, key, value)

    def delete_subscr(self, stack: list[Any], _: None) -> None:
        container, key = self._take(stack, 2)
        if id(container) not in self.path.held:
            container = self.path.real(container)
        del container[self.path.real(key)]

    def format(self, stack: list[Any], convert: Callable[[Any], str] | None) -> None:
        value, spec = map(self.path.real, self._take(stack, 2))
        stack.append(format(convert(value) if convert else value, spec))

    # Building and unpacking

    def build_tuple(self, stack: list[Any], count: int) -> None:
        stack.append(self.path.hold(tuple(self._take(stack, count))))

    def build_list(self, stack: list[Any], count: int) -> None:
        stack.append(self.path.hold(self._take(stack, count)))

    def build_set(self, stack: list[Any], count: int) -> None:
        stack.append(set(map(self.path.real, self._take(stack, count))))

    def build_map(self, stack: list[Any], count: int) -> None:
        items = self._take(stack, 2 * count)
        stack.append(self.path.hold(dict(zip(map(self.path.real, items[::2]), items[1::2], strict=True))))

    def build_const_key_map(self, stack: list[Any], count: int) -> None:
        keys = stack.pop()
        stack.append(self.path.hold(dict(zip(keys, self._take(stack, count), strict=True))))

    def build_slice(self, stack: list[Any], count: int) -> None:
        stack.append(slice(*map(self.path.real, self._take(stack, count))))

    def build_string(self, stack: list[Any], count: int) -> None:
        stack.append("".join(self._take(stack, count)))

    def list_to_tuple(self, stack: list[Any], _: None) -> None:
        stack[-1] = self.path.hold(tuple(stack[-1]))

    def list_append(self, stack: list[Any], depth: int) -> None:
        item = stack.pop()
        stack[-depth].append(containers.storable(self.path, stack[-depth], item))

    def list_extend(self, stack: list[Any], depth: int) -> None:
        items = stack.pop()
        containers.extend(self.path, stack[-depth], items)

    def set_add(self, stack: list[Any], depth: int) -> None:
        item = self.path.real(stack.pop())
        stack[-depth].add(item)

    def set_update(self, stack: list[Any], depth: int) -> None:
        items = stack.pop()
        # A set's order depends on how it was filled, so Python fills it from the very same kind of thing.
        stack[-depth].update(
            map(self.path.real, items.items) if isinstance(items, OpenIterator) else self.path.real(items)
        )

    def map_add(self, stack: list[Any], depth: int) -> None:
        key, value = self._take(stack, 2)
        containers.set_item(self.path, stack[-depth], key, value)

    def dict_update(self, stack: list[Any], depth: int) -> None:
        source = self._as_dict(stack.pop())
        containers.update(self.path, stack[-depth], source)

    def dict_merge(self, stack: list[Any], depth: int) -> None:
        source = self._as_dict(stack.pop())
        if stack[-depth].keys() & source.keys():
            raise TypeError("a keyword argument is given twice")
        containers.update(self.path, stack[-depth], source)

    def _as_dict(self, mapping: Any) -> dict[Any, Any]:
        return mapping if id(mapping) in self.path.held and type(mapping) is dict else {**self.path.real(mapping)}

    def unpack_sequence(self, stack: list[Any], count: int) -> None:
        whole = stack.pop()
        items = self.path.parts(whole) or list(islice(iterate(self.path, whole), count + 1))
        if len(items) != count:
            raise ValueError("wrong number of values to unpack")
        stack += reversed(items)

    def unpack_ex(self, stack: list[Any], counts: int) -> None:
        items = list(iterate(self.path, stack.pop()))
        after, before = divmod(counts, 256)  # the numbers of targets on each side of the starred one
        end = len(items) - after
        if end < before:
            raise ValueError("not enough values to unpack")
        stack += reversed([*items[:before], self.path.hold(items[before:end]), *items[end:]])

    # Control

    def jump(self, stack: list[Any], target: int) -> int:
        return target

    def loop(self, stack: list[Any], target: int) -> int:
        self.path.count_loop()
        return target

    def jump_if_true(self, stack: list[Any], target: int) -> int | None:
        return self.loop(stack, target) if self.path.truth(stack.pop()) else None

    def jump_if_false(self, stack: list[Any], target: int) -> int | None:
        return None if self.path.truth(stack.pop()) else self.loop(stack, target)

    def jump_or_pop_if_true(self, stack: list[Any], target: int) -> int | None:
        if self.path.truth(stack[-1]):
            return target
        stack.pop()
        return None

    def jump_or_pop_if_false(self, stack: list[Any], target: int) -> int | None:
        if not self.path.truth(stack[-1]):
            return target
        stack.pop()
        return None

    def get_iter(self, stack: list[Any], _: None) -> None:
        stack[-1] = OpenIterator(iterate(self.path, stack[-1]))

    def for_iter(self, stack: list[Any], target: int) -> int | None:
        if self.for_iter_keeping(stack, target) is None:
            return None
        del stack[-2:]
        return target

    def for_iter_keeping(self, stack: list[Any], target: int) -> int | None:
        iterator = stack[-2] if stack[-1] is NULL else stack[-1]
        item = next(iterator.items, NULL)
        stack.append(item)
        return target if item is NULL else None

    def return_value(self, stack: list[Any], _: None) -> int:
        return _RETURN

    def yield_value(self, stack: list[Any], _: None) -> int:
        return _YIELD

    def raise_varargs(self, stack: list[Any], count: int) -> None:
        if not count:
            raise Untraceable("it uses a bare raise")
        error, *causes = map(self.path.real, self._take(stack, count))
        if causes:
            raise error from causes[0]
        raise error

    def reraise(self, stack: list[Any], _: int) -> None:
        raise stack.pop()

    def push_exc_info(self, stack: list[Any], _: None) -> None:
        stack.insert(-1, None)

    def check_exc_match(self, stack: list[Any], _: None) -> None:
        stack[-1] = isinstance(stack[-2], self.path.real(stack[-1]))

    # Pattern matching

    def get_len(self, stack: list[Any], _: None) -> None:
        stack.append(self.caller.call(len, [stack[-1]], {}))

    def match_sequence(self, stack: list[Any], _: None) -> None:
        match stack[-1] if id(stack[-1]) in self.path.held else self.path.real(stack[-1]):
            case [*_]:
                stack.append(True)
            case _:
                stack.append(False)

    def match_class(self, stack: list[Any], count: int) -> None:
        subject, cls, keywords = map(self.path.real, self._take(stack, 3))
        positional = getattr(cls, "__match_args__", None)
        if not isinstance(subject, cls):
            stack.append(None)
        elif count == 1 and not keywords and positional is None and issubclass(cls, _SELF_MATCHING):
            stack.append((subject,))
        elif count > len(positional or ()):
            raise TypeError("too many positional sub-patterns")
        else:
            names = (*(positional or ())[:count], *keywords)
            found = tuple(getattr(subject, name, NULL) for name in names)
            stack.append(None if any(value is NULL for value in found) else found)

    # Calls

    def make_function(self, stack: list[Any], flags: int) -> None:
        stack[-1] = InterpretedFunction(self.caller, stack[-1], self.function.scope, self.function.builtins)
        for flag in _FUNCTION_ATTRIBUTES:
            if flags & flag:
                self.set_function_attribute(stack, flag)

    def set_function_attribute(self, stack: list[Any], flag: int) -> None:
        value = stack.pop(-2)
        if name := _FUNCTION_ATTRIBUTES.get(flag):
            setattr(stack[-1], name, value)

    def keywords(self, stack: list[Any], names: tuple[str, ...]) -> None:
        self.keyword_names = names

    def call_kw(self, stack: list[Any], count: int) -> None:
        self.keyword_names = stack.pop()
        self.call(stack, count)

    def call(self, stack: list[Any], count: int) -> None:
        names, self.keyword_names = self.keyword_names, ()
        kwargs = dict(zip(names, self._take(stack, len(names)), strict=True))
        self._call(stack, self._take(stack, count - len(names)), kwargs)

    def call_unpacking(self, stack: list[Any], _: None) -> None:
        args, kwargs = self._take(stack, 2)
        kwargs = {} if kwargs is NULL else dict(kwargs)
        if not all(isinstance(name, str) for name in kwargs):
            raise TypeError("keywords must be strings")
        self._call(stack, list(iterate(self.path, args)), kwargs)

    def _call(self, stack: list[Any], args: list[Any], kwargs: dict[str, Any]) -> None:
        # Below the arguments lie the function and either its first argument or a null, on one side or the other.
        function, *first = (value for value in self._take(stack, 2) if value is not NULL)
        if function is super and not args:
            owner = self.variables[self.function.code.co_varnames[0]]
            if type(owner) is SharedVariable:
                owner = owner.cell_contents
            args = [self.variables["__class__"].cell_contents, owner]
        stack.append(self.caller.call(function, first + args, kwargs))

    def super_object(self, stack: list[Any], _: None) -> None:
        function, cls, owner = map(self.path.real, self._take(stack, 3))
        if function is not super:
            raise Untraceable("it redefines super")
        stack.append(super(cls, owner))


def _is_field(value: Any, name: str) -> bool:
    """Whether the attribute is plain data, so that reading it runs no code."""
    fields = getattr(type(value), "__match_args__", ())
    return name in fields and not isinstance(getattr(type(value), name, None), property)
