"""Checks that a puzzle's code changes nothing that outlives a call. Machine code has all such data folded in."""

import dis
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial, partialmethod
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from puzzlekit.jit.values.records import class_member
from puzzlekit.jit.values.traits import holds_mutable
from puzzlekit.support.data_flow import CHANGING_FUNCTIONS, CHANGING_METHODS, blocks_of
from puzzlekit.support.libraries import OWN_FOLDER, is_pure, is_pure_library, library_folders
from puzzlekit.support.object_graph import Reached, items_in, walk

MUTATING_METHODS = CHANGING_METHODS | {
    "send",
    "__set_slice__",
}  # `__set_slice__` is the prelude's assignment to a slice
_IMPURE_FUNCTIONS = CHANGING_FUNCTIONS | {  # functions that have a side effect, or whose result depends on identity
    *("delattr", "iand", "id", "isub", "ixor", "locals", "next", "open", "print", "setattr", "vars"),
    *("__setattr__", "__delattr__", "__next__"),
}
_CATALOGUE_FOLDER = OWN_FOLDER + "/puzzles"
_IMPLICIT_NAMES = ("apply", "__call__", "__getitem__", "__missing__")  # called although no visited code names them


def is_pure_function(function: Any) -> bool:
    """Whether one call of the function may stand for the calls in many states.

    A user's callable is assumed to be pure.
    """
    name = getattr(function, "__name__", "")
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or type(owner).__module__
    if name in _IMPURE_FUNCTIONS or (name in MUTATING_METHODS and not isinstance(owner, ModuleType)):
        return False
    return is_pure(module, name) or not (isinstance(function, BuiltinFunctionType) or _is_installed(function))


def is_pure_library_function(function: FunctionType) -> bool:
    """Whether the function belongs to a library that is known to be pure. Our own code is compiled like a user's."""
    return _is_installed(function, except_in=OWN_FOLDER) and is_pure_library(function.__module__)


def _is_installed(function: Any, except_in: str = _CATALOGUE_FOLDER) -> bool:
    file = function.__code__.co_filename if isinstance(function, FunctionType) else ""
    return file.startswith((*library_folders(), "<frozen")) and not file.startswith(except_in)


def _globals_in(code: CodeType) -> set[str]:
    """Return the names of the globals that the code uses. `co_names` would include the names of attributes too."""
    return {op.argval for op in dis.get_instructions(code) if op.opname.endswith(("_GLOBAL", "LOAD_NAME"))}


class PurityWatch:
    """Records all the data that some functions can reach, so that a later change can be noticed.

    It follows their globals, their closures, and every attribute whose name occurs in code that it has visited.

    Attributes:
        obstacle: a clause about something reachable that cannot be watched, or None.
    """

    def __init__(self, roots: Iterable[Any], tick: Callable[[], None]) -> None:
        self._tick = tick
        self.obstacle: str | None = None
        self._attribute_names = set(_IMPLICIT_NAMES)
        self._labels: dict[int, str] = {}  # by id, the name through which each object was first reached
        self._owners: list[tuple[Any, set[str]]] = []  # objects with attributes, and the names followed on each
        self._readings: list[tuple[str, Callable[[], list[Any]], list[Any]]] = []  # label, reader and first reading
        self._reached: Reached = {}
        pending = self._labelled("self", roots)
        while pending:  # newly visited code may name further attributes of the objects that were visited before
            walk(pending, self._visit, self._reached)
            pending = []
            for owner, followed in self._owners:
                for name in self._attribute_names - followed:
                    pending += self._follow(owner, name)
                followed |= self._attribute_names

    def changed(self) -> str | None:
        """Return the name of something that has changed since the watch began, or None."""
        for label, read, before in self._readings:
            self._tick()
            now = read()
            if len(now) != len(before):
                return label
            if any(new is not old and not _are_equal_scalars(new, old) for new, old in zip(now, before, strict=True)):
                return label
        return None

    def _labelled(self, label: str, values: Iterable[Any]) -> list[Any]:
        objects = list(values)
        for value in objects:
            self._labels.setdefault(id(value), label)
        return objects

    def _watch(self, label: str, read: Callable[[], list[Any]]) -> list[Any]:
        """Remember what `read` returns, and return the objects in it that are to be visited."""
        values = read()
        self._readings.append((label, read, values))
        return self._labelled(label, (value for value in values if not isinstance(value, int | str)))

    def _follow(self, owner: Any, name: str) -> list[Any]:
        """Record one attribute, and return the objects that are to be visited."""
        if isinstance(owner, ModuleType) and not _is_watched(owner):
            if name in vars(owner) and not isinstance(vars(owner)[name], ModuleType):
                return self._labelled(f"{owner.__name__}.{name}", [vars(owner)[name]])
            return []
        member = class_member(type(owner), name)
        if isinstance(member, cached_property) and name not in getattr(owner, "__dict__", {}):
            return []
        is_slot = hasattr(member, "__objclass__") and hasattr(member, "__set__") and not name.startswith("__")
        if is_slot:
            return self._watch(name, lambda: [getattr(owner, name, None)])
        if hasattr(owner, "__dict__"):
            return self._watch(name, lambda: [vars(owner).get(name)])
        return []

    def _visit(self, value: Any) -> list[Any]:
        """Record the object's contents, and return the objects that are to be visited."""
        self._tick()
        label = self._labels[id(value)]
        if isinstance(value, FunctionType):
            is_puzzles = not _is_installed(value) or _is_users(value.__module__)
            return self._visit_function(value) if is_puzzles else []
        if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType):
            module = value.__self__.__name__
            if not is_pure(module, value.__name__):
                self.obstacle = f"it uses {module}.{value.__name__}, whose result may differ from call to call"
            return []
        if isinstance(value, dict | list | set | deque | bytearray):
            return self._watch(label, partial(items_in, value))
        if isinstance(value, random.Random):
            return self._watch("a random generator", lambda: [hash(value.getstate()[1])])
        if isinstance(value, Iterator):
            self.obstacle = f"it can reach the iterator {label}, which changes whenever it is read"
            return []
        if hasattr(value, "__array_interface__") and not isinstance(value, type):
            return self._watch(label, lambda: [hash(value.tobytes())])
        parts = list(_fixed_parts(value))
        if isinstance(value, ModuleType) or _is_watched(value if isinstance(value, type) else type(value)):
            self._owners.append((value, set()))
            parts += value.__mro__ if isinstance(value, type) else [type(value)]
        return self._labelled(label, parts)

    def _visit_function(self, function: FunctionType) -> list[Any]:
        codes = list(blocks_of(function.__code__))
        self._attribute_names.update(*(code.co_names for code in codes))
        parts = []
        for name in set[str]().union(*map(_globals_in, codes)):
            parts += self._watch(name, partial(_read_global, function, name))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            parts += self._watch(name, partial(_read_cell, cell))
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        parts += self._labelled(f"a default argument of {function.__name__}", defaults)
        return parts + self._labelled(function.__name__, [vars(function)])


def _read_global(function: FunctionType, name: str) -> list[Any]:
    return [function.__globals__.get(name)]


def _read_cell(cell: CellType) -> list[Any]:
    return [cell.cell_contents] if cell != CellType() else []


def _are_equal_scalars(first: Any, second: Any) -> bool:
    return type(first) is type(second) and type(first) in (int, str, float) and first == second


def _is_users(module: str) -> bool:
    is_library = is_pure_library(module) or module.partition(".")[0] in sys.stdlib_module_names
    return module.startswith("puzzlekit.puzzles") or not is_library


def _is_watched(owner: type | ModuleType) -> bool:
    """Whether the attributes of this module, or of this class and its instances, belong to the puzzle."""
    if isinstance(owner, ModuleType):
        return _is_users(owner.__name__)
    # A class that was run from a string, with no name for its module, claims to belong to the builtins.
    is_nameless = owner.__module__ == "builtins" and "__module__" in vars(owner) and owner is not type
    return is_nameless or owner is SimpleNamespace or _is_users(owner.__module__)


def _fixed_parts(value: Any) -> Iterable[Any]:
    """Return the objects inside an immutable container or a wrapper of a function."""
    if isinstance(value, tuple | frozenset):
        return value if holds_mutable(tuple(value)) or any(map(callable, value)) else ()
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property | partialmethod):
        return [value.func]
    return [getattr(value, name, None) for name in ("__wrapped__", "__self__")] if callable(value) else ()
