"""Makes sure that a puzzle's code changes nothing that outlives a call, since machine code takes all that as fixed."""

import dis
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial, partialmethod
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from puzzlekit.compiler.native.traits import holds_mutable
from puzzlekit.model.data_flow import blocks_of
from puzzlekit.model.libraries import OWN_FOLDER, is_pure, is_pure_library, library_folders

CHANGERS = {  # methods of containers, and library functions that change an argument or the world
    *("add", "append", "appendleft", "clear", "difference_update", "discard", "extend", "extendleft", "insert"),
    *("intersection_update", "move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault"),
    *("sort", "subtract", "symmetric_difference_update", "update", "send"),
    *("__setitem__", "__delitem__", "__set_slice__"),
}
_EFFECTS = {
    *("delattr", "delitem", "heapify", "heappop", "heappush", "heappushpop", "heapreplace", "iadd", "iand", "iconcat"),
    *("id", "insort", "insort_left", "insort_right", "ior", "isub", "ixor", "locals", "next", "open", "print"),
    *("setattr", "setitem", "shuffle", "vars", "__setattr__", "__delattr__", "__next__"),
}
_PUZZLES = OWN_FOLDER + "/puzzles"


def is_pure_function(function: Any) -> bool:
    """Whether real Python may call it once for many states. A user's class passes."""
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or type(owner).__module__
    if name in _EFFECTS or (name in CHANGERS and not isinstance(owner, ModuleType)):
        return False
    return is_pure(module, name) or not (isinstance(function, BuiltinFunctionType) or _is_installed(function))


def _is_installed(function: Any) -> bool:
    file = function.__code__.co_filename if isinstance(function, FunctionType) else ""
    return file.startswith((*library_folders(), "<frozen")) and not file.startswith(_PUZZLES)


def _globals_in(code: CodeType) -> set[str]:
    """Not the names of attributes, which an unrelated global may share."""
    return {op.argval for op in dis.get_instructions(code) if op.opname.endswith(("_GLOBAL", "LOAD_NAME"))}


class Watch:
    """Over all that some functions can reach: their globals, their closures, and the attributes that they name.

    Attributes:
        obstacle: something reachable that cannot be watched, as a clause.
    """

    def __init__(self, roots: Iterable[Any], tick: Callable[[], None]) -> None:
        self._tick = tick
        self.obstacle: str | None = None
        self._names: set[str] = {"apply", "__call__", "__getitem__", "__missing__"}  # which no visited code names
        self._seen: dict[int, Any] = {}
        self._owners: list[tuple[Any, set[str]]] = []
        self._readings: list[tuple[str, Callable[[], list[Any]], list[Any]]] = []
        self._pending = [("self", root) for root in roots]
        while self._pending:
            while self._pending:
                tick()
                self._visit(*self._pending.pop())
            for owner, followed in self._owners:
                for name in self._names - followed:
                    self._follow(owner, name)
                followed |= self._names

    def changed(self) -> str | None:
        """The name of something that is not as it was."""
        for name, read, before in self._readings:
            self._tick()
            if len(now := read()) != len(before) or any(
                a is not b and not _same(a, b) for a, b in zip(now, before, strict=True)
            ):
                return name
        return None

    def _watch(self, name: str, read: Callable[[], list[Any]]) -> None:
        self._readings.append((name, read, values := read()))
        self._pending += [(name, value) for value in values if not isinstance(value, int | str)]

    def _follow(self, owner: Any, name: str) -> None:
        if isinstance(owner, ModuleType) and not _is_watched(owner):
            if name in vars(owner) and not isinstance(member := vars(owner)[name], ModuleType):
                self._pending.append((f"{owner.__name__}.{name}", member))
            return
        member = next((vars(base)[name] for base in type(owner).__mro__ if name in vars(base)), None)
        if isinstance(member, cached_property) and name not in getattr(owner, "__dict__", {}):
            return
        if hasattr(member, "__objclass__") and hasattr(member, "__set__") and name[:2] != "__":  # a slot
            self._watch(name, lambda: [getattr(owner, name, None)])
        elif hasattr(owner, "__dict__"):
            self._watch(name, lambda: [vars(owner).get(name)])

    def _visit(self, name: str, value: Any) -> None:
        if id(value) in self._seen or value is None:
            return
        self._seen[id(value)] = value
        if isinstance(value, FunctionType):
            if not _is_installed(value) or _is_users(value.__module__):
                self._visit_function(value)
        elif isinstance(value, BuiltinFunctionType) and isinstance(module := value.__self__, ModuleType):
            if not is_pure(module.__name__, value.__name__):
                self.obstacle = f"it uses {module.__name__}.{value.__name__}"
        elif isinstance(value, dict):
            self._watch(name, lambda: [*value, *value.values()])
        elif isinstance(value, list | set | deque | bytearray):
            self._watch(name, lambda: list(value))
        elif isinstance(value, random.Random):
            self._watch("a random generator", lambda: [hash(value.getstate()[1])])
        elif isinstance(value, Iterator):
            self.obstacle = f"it reaches the iterator {name}, which changes as it is read"
        elif hasattr(value, "__array_interface__") and not isinstance(value, type):
            self._watch(name, lambda: [hash(value.tobytes())])
        else:
            self._pending += [(name, part) for part in _parts(value)]
            if isinstance(value, ModuleType) or _is_watched(value if isinstance(value, type) else type(value)):
                self._owners.append((value, set()))
                self._pending += [
                    (name, base) for base in (value.__mro__ if isinstance(value, type) else [type(value)])
                ]

    def _visit_function(self, function: FunctionType) -> None:
        codes, scope = list(blocks_of(function.__code__)), function.__globals__
        self._names.update(*(code.co_names for code in codes))
        for name in set[str]().union(*map(_globals_in, codes)):
            self._watch(name, lambda name=name: [scope.get(name)])  # type: ignore[misc]
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            self._watch(name, lambda cell=cell: [cell.cell_contents] if cell != type(cell)() else [])  # type: ignore[misc]
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        self._pending += [(f"a default argument of {function.__name__}", value) for value in defaults]
        self._pending += [(function.__name__, vars(function))]


def _same(one: Any, other: Any) -> bool:
    return type(one) is type(other) and type(one) in (int, str, float) and one == other


def _is_users(module: str) -> bool:
    is_library = is_pure_library(module) or module.partition(".")[0] in sys.stdlib_module_names
    return module.startswith("puzzlekit.puzzles") or not is_library


def _is_watched(owner: type | ModuleType) -> bool:
    """A class that was run from a string, with no name for its module, takes that of the builtins."""
    if isinstance(owner, ModuleType):
        return _is_users(owner.__name__)
    is_nameless = owner.__module__ == "builtins" and "__module__" in vars(owner) and owner is not type
    return is_nameless or owner is SimpleNamespace or _is_users(owner.__module__)


def _parts(value: Any) -> Iterable[Any]:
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
