"""A hash of an object together with the code that it runs: its classes, and the helpers and globals that they use.

It reads bytecode, not files, so it works in a notebook and ignores comments. It may tell equal things apart, which
only costs a repeated search. Where the code could depend on something that the hash cannot see, there is no hash.
"""

import builtins
import copyreg
import dis
import sys
from collections import Counter
from collections.abc import Iterator, MappingView
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property
from hashlib import sha256
from importlib import import_module
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, cast
from weakref import WeakKeyDictionary

import attrs

from puzzlekit.model import libraries
from puzzlekit.model.puzzle import Puzzle

# While a proof watches a function, its `__code__` is a key here. The hash covers the code that the user wrote.
PLAIN_CODE: WeakKeyDictionary[CodeType, CodeType] = WeakKeyDictionary()

_INERT = {
    *("__dict__", "__weakref__", "__module__", "__annotations__", "__slotnames__", "__slots__", "__firstlineno__"),
    *("__static_attributes__", "__orig_bases__", "_abc_impl", "__dataclass_fields__", "__dataclass_params__"),
    *("__attrs_props__", "__annotate_func__", "__annotations_cache__", "__classdictcell__"),
}
_REFLECTIVE = {"__globals__", "__subclasses__", "__builtins__"}
_WRAPPERS = [
    (property, ["fget"]),
    (cached_property, ["func"]),
    (MethodType, ["__func__", "__self__"]),
    (staticmethod, ["__func__"]),
    (classmethod, ["__func__"]),
    (type(cache(len)), ["__wrapped__"]),
]
_CODE = ("co_code", "co_consts", "co_names", "co_argcount", "co_kwonlyargcount", "co_varnames", "co_exceptiontable")


class Opaque(Exception):
    """The message says what the code uses that could change unseen."""


def source_digest(value: Any, family: Any, *, as_before_0_3: bool = False) -> str:
    """`family` is the puzzle's class, whose package is followed even if it is installed. Raises Opaque."""
    try:
        return CodeHasher(family, as_before_0_3=as_before_0_3).digest(value)
    except RecursionError:
        raise Opaque("values that are nested too deeply") from None


def reached_values(value: Any, family: Any) -> list[Any]:
    """The user's code and data that `source_digest` covers, and what they name in libraries. Raises Opaque.

    An object is listed once for each reference to it. Integers, texts and tuples are left out.
    """
    collector = _Collector(family)
    try:
        collector.digest(value)
    except RecursionError:
        raise Opaque("values that are nested too deeply") from None
    return collector.reached


def _hash(value: Any) -> str:
    return sha256(repr(value).encode(errors="backslashreplace")).hexdigest()


class CodeHasher:
    """Values are hashed where they stand. What has an identity may be circular: it gets a label, and is hashed once."""

    def __init__(self, family: Any, *, as_before_0_3: bool = False) -> None:
        self._as_before_0_3 = as_before_0_3
        modules = [cls.__module__ for cls in getattr(family, "__mro__", ()) if issubclass(cls, Puzzle)]
        packages = {module.partition(".")[0] for module in modules} - {"puzzlekit"}
        self._packages = ("puzzlekit.puzzles.", *(f"{package}." for package in packages))
        self._labels: dict[int, str] = {}
        self._labelled: list[Any] = []
        self._namesakes = Counter[str]()

    def digest(self, value: Any) -> str:
        root = self._text(value)
        contents = {self._labels[id(thing)]: _hash(list(self._contents(thing))) for thing in self._labelled}
        return _hash([root, sorted(contents.items())])

    def _follows(self, module: str | None) -> bool:
        return libraries.is_users(module) or f"{module}.".startswith(self._packages)

    def _label(self, thing: Any, name: str) -> str:
        """Namesakes, such as lambdas, are numbered, so that swapping two changes the hash."""
        if id(thing) not in self._labels:
            self._namesakes[name] += 1
            self._labels[id(thing)] = f"<{name} {self._namesakes[name]}>"
            self._labelled.append(thing)
        return self._labels[id(thing)]

    def _text(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        """`names` are the attributes that the code in hand reads, which select from a library."""
        if type(value) is int:
            return hex(value)
        if value is None or type(value) in (bool, float, complex, str, bytes, range):
            return repr(value)
        if isinstance(value, ModuleType):
            return self._label(value, value.__name__) if self._follows(value.__name__) else self._library(value, names)
        if isinstance(value, type):
            return self._label(value, value.__qualname__) if self._follows(value.__module__) else _named(value)
        if value is attrs.evolve and not self._as_before_0_3:
            # From Python 3.13, attrs makes it every class's `__replace__`, and renames it after the newest class.
            module = value.__globals__["__name__"]
            return f"<{module}.evolve {libraries.release_of(module)}>"
        if isinstance(value, FunctionType):
            own = any(map(self._follows, [value.__module__, value.__globals__.get("__name__")]))
            return self._label(value, value.__qualname__) if own or "<" in value.__qualname__ else _named(value)
        if isinstance(value, BuiltinFunctionType) and value.__module__:
            return _named(value)
        if isinstance(value, Enum):
            return self._label(value, f"{type(value).__qualname__}.{value.name}")
        if cast(Any, type(value).__hash__) in (None, object.__hash__):
            return self._label(value, type(value).__qualname__)
        return _hash(list(self._contents(value)))

    def _library(self, module: ModuleType, names: frozenset[str]) -> str:
        name, members = module.__name__, vars(module)
        pure = libraries.is_pure_library(name)
        used = sorted(names if pure and name != "builtins" else names & members.keys())
        for member in used:
            if not libraries.is_pure(name, member):
                raise Opaque(f"{name}.{member}")
        if not pure and not used:
            raise Opaque(name)
        settings = [self._text(members[n]) for n in used if type(members.get(n)) in (int, float, str, list, dict)]
        return _hash([name, libraries.release_of(name), settings])

    def _contents(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, FunctionType):
            yield from self._function(thing)
            return
        yield self._text(type(thing))
        if type(thing) in (set, frozenset):
            yield sorted(map(self._text, thing))
            return
        yield from map(self._text, _parts(thing))
        if not isinstance(thing, type | ModuleType) and self._follows(type(thing).__module__):
            yield from map(self._text, _attributes(thing))

    def _function(self, function: FunctionType) -> Iterator[str]:
        code = function.__code__
        code = PLAIN_CODE.get(code, code)
        blocks = [code]
        for block in blocks:
            blocks += [constant for constant in block.co_consts if isinstance(constant, CodeType)]
        steps = [step for block in blocks for step in dis.get_instructions(block)]
        names = frozenset(step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"))
        for name in sorted(names & _REFLECTIVE):
            raise Opaque(name)
        used: list[Any] = [code, function.__doc__, function.__kwdefaults__, *vars(function).items()]
        used += function.__defaults__ or ()
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it is empty
                used.append(cell.cell_contents)
        for step in steps:
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                used.append(function.__globals__.get(step.argval, getattr(builtins, step.argval, None)))
            elif step.opname == "IMPORT_NAME":
                used.append(_imported(step.argval))
        return (self._text(value, names) for value in used)


class _Collector(CodeHasher):
    def __init__(self, family: Any) -> None:
        super().__init__(family)
        self.reached: list[Any] = []

    def _text(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        if type(value) not in (int, str, tuple):  # of which tables hold millions
            self.reached.append(value)
        return super()._text(value, names)


def _named(member: Any) -> str:
    """Of a library's function or class."""
    module = member.__module__ or ""
    if not libraries.is_pure(module, member.__name__):
        raise Opaque(f"{module.lstrip('_')}.{member.__qualname__}")
    return f"<{module}.{member.__qualname__} {libraries.release_of(module)}>"


def _imported(name: str) -> ModuleType:
    """By a function, as it runs."""
    if libraries.is_pure_library(name) or (name in sys.builtin_module_names):
        with suppress(ImportError):
            return import_module(name)
    raise Opaque(f"an import of {name or 'a module'} inside a function")


def _parts(thing: Any) -> Any:
    if type(thing) in (tuple, list) or isinstance(thing, MappingView):
        return thing
    if type(thing) in (dict, MappingProxyType):
        return thing.items()
    if isinstance(thing, ModuleType):
        return sorted(item for item in vars(thing).items() if not item[0].startswith("__"))
    if isinstance(thing, type):
        return [thing.__bases__, *_members(thing)]
    if isinstance(thing, CodeType):
        return [getattr(thing, name) for name in _CODE]
    if isinstance(thing, Enum):
        return [thing.value]
    if isinstance(thing, Puzzle):
        return ()
    for kind, members in _WRAPPERS:
        if isinstance(thing, kind):
            return [getattr(thing, member) for member in members]
    try:
        reducer: Any = copyreg.dispatch_table.get(type(thing))
        reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
    except Exception:
        raise Opaque(f"a {type(thing).__name__}") from None
    if isinstance(reduced, str):  # one of a kind, known by its name
        if not libraries.is_pure(module := getattr(thing, "__module__", type(thing).__module__), reduced):
            raise Opaque(f"{module}.{reduced}")
        return [module, reduced]
    return [tuple(part) if isinstance(part, Iterator) else part for part in reduced]


def _members(cls: type) -> Iterator[Any]:
    for name, member in sorted(vars(cls).items()):
        if name == "__attrs_attrs__":
            yield tuple((a.name, a.default, a.converter, a.eq, a.eq_key, a.metadata) for a in member)
        elif name not in _INERT and not isinstance(member, MemberDescriptorType) and not _is_boilerplate(name, member):
            yield name, member


def _is_boilerplate(name: str, member: Any) -> bool:
    """attrs writes a different `__hash__` in each process, and a generated `__repr__` looks at its thread."""
    if name not in ("__hash__", "__repr__") or not isinstance(member, FunctionType):
        return False
    return member.__code__.co_filename.startswith(("<attrs", *libraries.library_folders()))


def _attributes(thing: Any) -> list[Any]:
    """Without what has been cached on it, which follows from the rest."""
    kind = type(thing)
    slots = {name for cls in kind.__mro__ for name, member in vars(cls).items() if type(member) is MemberDescriptorType}
    names = [n for n in getattr(thing, "__dict__", ()) if not isinstance(getattr(kind, n, None), cached_property)]
    return [(name, getattr(thing, name, None)) for name in sorted({*slots, *names})]
