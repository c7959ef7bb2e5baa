"""Checks that a puzzle's code changes nothing that outlives a call. Rules and machine code have such data folded in.

Counters, logs and memos are the exceptions, as they cannot influence the moves. `name_uses.py` recognises them.
"""

import dis
import operator
import random
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial, partialmethod
from itertools import chain, compress, islice
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import attrs

from puzzlekit.frontends.purity.name_uses import LooseMemo, NameUses, local_name
from puzzlekit.frontends.purity.side_effects import SideEffects
from puzzlekit.frontends.records import HOOKS, class_member, is_compound_number
from puzzlekit.frontends.traits import holds_mutable, is_same_data, reads_like_dict
from puzzlekit.support.data_flow import CHANGING_FUNCTIONS, CHANGING_METHODS, blocks_of
from puzzlekit.support.libraries import OWN_FOLDER, is_library, is_pure, is_pure_library, library_folders
from puzzlekit.support.object_graph import SCALARS, Reached, are_identical, collector_paused, walk

MUTATING_METHODS = CHANGING_METHODS | {
    "send",
    "__set_slice__",
}  # `__set_slice__` is the prelude's assignment to a slice
_IMPURE_FUNCTIONS = CHANGING_FUNCTIONS | {  # functions that have a side effect, or whose result depends on identity
    *("delattr", "iand", "id", "isub", "ixor", "locals", "next", "open", "print", "setattr", "vars"),
    *("__setattr__", "__delattr__", "__next__"),
}
_LOGS = (dict, list, set, deque, defaultdict, Counter)
_CATALOGUE_FOLDER = OWN_FOLDER + "/puzzles"
_IMPLICIT_NAMES = ("apply", "__call__", "__getitem__", "__missing__")  # called although no visited code names them
# These are called implicitly too, but perhaps never by the puzzle's methods. So what they reach is no obstacle.
_OPERATOR_NAMES = (
    *("__eq__", "__ne__", "__hash__", "__lt__", "__le__", "__gt__", "__ge__", "__add__", "__sub__", "__mul__"),
    *("__bool__", "__len__", "__iter__", "__contains__", "__setitem__", "__getattr__", "__copy__"),
)
_READ_BY_ENGINES = {"start", "goal", "domains"}
_MANY_ROWS = 100  # lists, sets or dicts in one container, which are then watched together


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
    """Return the names of the globals that the code uses. `co_names` would include the names of attributes too.

    pytest adds globals that are no identifiers, and uses them only to report an assertion that has failed.
    """
    names = {op.argval for op in dis.get_instructions(code) if op.opname.endswith(("_GLOBAL", "LOAD_NAME"))}
    return set(filter(str.isidentifier, names))


@attrs.frozen
class _Reading:
    """A variable or, if `container` is set, the contents of a container. `first` is what `read` returned at first."""

    label: str
    read: Callable[[], list[Any]]
    first: list[Any]
    container: Any = None

    def has_changed(self) -> bool:
        now = self.read()
        if len(now) != len(self.first):
            return True
        if are_identical(now, self.first):
            return False
        replaced = compress(range(len(now)), map(operator.is_not, now, self.first))
        return not all(_are_equal_scalars(now[index], self.first[index]) for index in replaced)


class PurityWatch:
    """Records all the data that some functions can reach, so that a later change can be noticed.

    It follows their globals, their closures, and every attribute whose name occurs in code that it has visited.

    Attributes:
        obstacle: a clause about something reachable that cannot be watched, or None.
        codes: all the puzzle's code that the functions can reach.
        may_have_effects: whether that code names something like `print` or `time.sleep`.
        side_effects: the changes that are harmless, and that `changed` overlooks.
    """

    def __init__(self, roots: Iterable[Any], tick: Callable[[], None]) -> None:
        self._tick = tick
        self.obstacle: str | None = None
        self.may_have_effects = False
        self._attribute_names = set(_IMPLICIT_NAMES)
        self._labels: dict[int, str] = {}  # by id, the name through which each object was first reached
        self._owners: list[tuple[Any, set[str]]] = []  # objects with attributes, and the names followed on each
        self._names: dict[int, set[Hashable]] = defaultdict(set)  # of each container; None if it is inside another
        self._readings: list[_Reading] = []
        self.codes: list[CodeType] = []
        self._named_classes: dict[type, None] = {}  # code may call these, unlike the class of an object that it reads
        self._reached: Reached = {}
        self._rows: dict[int, str] = {}  # the labels of containers that are watched together, by id
        roots = list(roots)
        self._named_classes.update({root: None for root in roots if isinstance(root, type)})
        self._walk(self._labelled("self", roots))
        obstacle = self.obstacle
        self._attribute_names.update(_OPERATOR_NAMES)
        constructed: set[type] = set()
        while True:
            classes = [kind for kind in self._named_classes if kind not in constructed and _is_watched(kind)]
            constructed.update(self._named_classes)
            members = [class_member(kind, name) for kind in classes for name in ("__init__", *HOOKS)]
            self._walk(self._labelled("__init__", [member for member in members if isinstance(member, FunctionType)]))
            if constructed >= self._named_classes.keys():
                break
        self.obstacle = obstacle
        self.may_have_effects |= not self._attribute_names.isdisjoint(("print", "open", "write"))
        self.side_effects = self._harmless_side_effects()
        self._unread = list(filter(self._is_unread, self._readings))
        self._readings = [reading for reading in self._readings if not self._is_unread(reading)]

    def _walk(self, pending: list[Any]) -> None:
        while True:  # newly visited code may name further attributes of the objects that were visited before
            walk(pending, self._visit, self._reached)
            pending = []
            for owner, followed in self._owners:
                for name in self._attribute_names - followed:
                    pending += self._follow(owner, name)
                followed |= self._attribute_names
            if not pending:
                return

    def _harmless_side_effects(self) -> SideEffects:
        uses = NameUses(self.codes)
        unread_containers = set()
        memos = {}
        for reading in self._readings:
            container = reading.container
            if container is None:
                continue
            names = self._names.get(id(container), {None}) | _names_in_own_methods(container)
            if None in names:
                continue
            if type(container) in _LOGS and uses.is_unread(names):
                unread_containers.add(id(container))
            elif reads_like_dict(type(container)):
                try:
                    codes = uses.memo_codes(names, fills_itself=hasattr(container, "__missing__"))
                except LooseMemo as loose:  # it may be full by now, and would then never be seen to change
                    what = "values that may depend on more than their keys"
                    self.obstacle = f"{loose} fills `{reading.label}` with {what}"
                    continue
                if codes is not None:
                    memos[id(container)] = codes
        return SideEffects(
            frozenset(uses.unread_variables() - _READ_BY_ENGINES),
            frozenset(unread_containers),
            memos,
            frozenset(uses.reassigned_attributes()),
            frozenset(map(id, self.codes)),
        )

    def _is_unread(self, reading: _Reading) -> bool:
        if reading.container is None:
            return reading.label in self.side_effects.unread_variables
        return id(reading.container) in self.side_effects.unread_containers

    def reaches(self, value: Any) -> bool:
        """Whether the object is among those that are watched."""
        return id(value) in self._reached or id(value) in self._rows

    def label_of(self, value: Any) -> str:
        """The name through which a watched object is reached."""
        return self._labels.get(id(value)) or self._rows[id(value)]

    def changed_counters(self) -> list[str]:
        """Return the names of the counters and logs that Python has changed since the watch began."""
        return sorted({reading.label for reading in self._unread if reading.has_changed()})

    def changed(self) -> str | None:
        """Return the name of something that has changed since the watch began, or None."""
        for reading in self._readings:
            self._tick()
            is_memo = id(reading.container) in self.side_effects.memos
            if _memo_has_changed(reading) if is_memo else reading.has_changed():
                return reading.label
        return None

    def _labelled(self, label: str, values: Iterable[Any], name: Hashable = None) -> list[Any]:
        """Note how code reaches the objects. `name` is what `NameUses` calls their variable, if they are in one."""
        objects = list(values)
        for value in objects:
            self._labels.setdefault(id(value), label)
            if isinstance(value, _LOGS):
                self._names[id(value)].add(name)
            elif isinstance(value, type) and name not in (None, "__class__"):
                self._named_classes[value] = None
        return objects

    def _watch(self, name: str, read: Callable[[], list[Any]]) -> list[Any]:
        """Remember the variable that `read` returns, and return the objects that are to be visited."""
        values = read()
        self._readings.append(_Reading(name, read, values))
        return self._labelled(name, values, name)

    def _watch_contents(self, label: str, container: Any) -> list[Any]:
        """Remember what the container holds, and return the objects that are to be visited."""
        contents = _contents(container)
        self._readings.append(_Reading(label, partial(_contents, container), contents, container))
        middle = len(container) if isinstance(container, dict) else 0
        parts = []
        for items in contents[:middle], contents[middle:]:  # keys and values differ in type
            kinds = set(map(type, items)) if len(items) > _MANY_ROWS else None
            if kinds in ({list}, {set}, {dict}):
                read = partial(_contents_of_dicts if kinds == {dict} else _contents_of_rows, items)
                self._readings.append(reading := _Reading(label, read, read(), items))
                self._rows |= dict.fromkeys(map(id, items), label)
                items = reading.first
            parts += _worth_visiting(items)
        return self._labelled(label, parts)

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
            is_puzzles = not _is_installed(value) or not is_library(value.__module__)
            return self._visit_function(value) if is_puzzles else []
        if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType):
            module = value.__self__.__name__
            self.may_have_effects |= not is_pure_library(module)
            if not is_pure(module, value.__name__):
                self.obstacle = f"it uses {module}.{value.__name__}, whose result may differ from call to call"
            return []
        if isinstance(value, dict | list | set | deque | bytearray):
            with collector_paused():
                parts = self._watch_contents(label, value)
            if isinstance(value, defaultdict):
                parts += self._labelled(label, [value.default_factory])
            return parts + self._as_owner(label, value)
        if isinstance(value, random.Random):
            return self._watch("a random generator", lambda: [hash(value.getstate()[1])])
        if isinstance(value, Iterator):
            self.obstacle = f"it can reach the iterator {label}, which changes whenever it is read"
            return []
        if hasattr(value, "__array_interface__") and not isinstance(value, type):
            return self._watch(f"the array {label}", lambda: [hash(value.tobytes())])
        return self._labelled(label, _fixed_parts(value)) + self._as_owner(label, value)

    def _as_owner(self, label: str, value: Any) -> list[Any]:
        """Have the object's attributes followed if they belong to the puzzle, and then return its classes."""
        if not (isinstance(value, ModuleType) or _is_watched(value if isinstance(value, type) else type(value))):
            return []
        self._owners.append((value, set()))
        return self._labelled(label, value.__mro__ if isinstance(value, type) else [type(value)])

    def _visit_function(self, function: FunctionType) -> list[Any]:
        codes = list(blocks_of(function.__code__))
        self.codes += codes
        self._attribute_names.update(*(code.co_names for code in codes))
        parts = []
        for name in set[str]().union(*map(_globals_in, codes)):
            parts += self._watch(name, partial(_read_global, function, name))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            parts += self._watch(name, partial(_read_cell, cell))
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
        for name, default in (defaults | (function.__kwdefaults__ or {})).items():
            label = f"a default argument of {function.__name__}"
            parts += self._labelled(label, [default], local_name(function.__code__, name))
        return parts + self._labelled(function.__name__, [vars(function)])


def _read_global(function: FunctionType, name: str) -> list[Any]:
    return [function.__globals__.get(name)]


def _read_cell(cell: CellType) -> list[Any]:
    return [cell.cell_contents] if cell != CellType() else []


def _are_equal_scalars(first: Any, second: Any) -> bool:
    return type(first) is type(second) and type(first) in (int, str, float) and first == second


def _contents(container: Any) -> list[Any]:
    """Return a container's items, or a dict's keys followed by its values."""
    return [*dict.keys(container), *dict.values(container)] if isinstance(container, dict) else list(container)


def _contents_of_rows(rows: list[Any]) -> list[Any]:
    return [*chain.from_iterable(rows), *map(len, rows)]


def _contents_of_dicts(dicts: list[dict[Any, Any]]) -> list[Any]:
    return [*_contents_of_rows(dicts), *chain.from_iterable(map(dict.values, dicts))]


def _worth_visiting(items: list[Any]) -> list[Any]:
    """Return the items that may lead to something mutable. It is quick for many numbers, strings or tuples of those."""
    kinds = set(map(type, items))
    scalars = {kind for kind in kinds if kind in SCALARS or is_compound_number(kind)}
    kinds -= scalars
    if not kinds:
        return []
    if scalars:
        items = list(compress(items, map(kinds.__contains__, map(type, items))))
    if all(issubclass(kind, tuple | frozenset) and not kind.__dictoffset__ for kind in kinds):
        return [*kinds, *_worth_visiting(list(chain.from_iterable(items)))]
    return list(dict(zip(map(id, items), items, strict=True)).values())


def _names_in_own_methods(container: Any) -> set[Hashable]:
    """Return the names by which the methods of a subclass of dict know the dict. Constructors are left out."""
    methods = [member for base in type(container).__mro__ if _is_watched(base) for member in vars(base).values()]
    codes = [
        method.__code__ for method in methods if isinstance(method, FunctionType) and method.__name__ != "__init__"
    ]
    return {local_name(code, code.co_varnames[0]) for code in codes if code.co_argcount}


def _memo_has_changed(reading: _Reading) -> bool:
    """Whether an earlier entry has changed, or a default that was stored since."""
    memo = reading.container
    count = len(reading.first) // 2
    earlier = [*islice(dict.keys(memo), count), *islice(dict.values(memo), count)]
    if not (are_identical(earlier, reading.first) or is_same_data(earlier, reading.first)):
        return True
    if isinstance(memo, defaultdict) and memo.default_factory and holds_mutable(default := memo.default_factory()):
        return not all(is_same_data(value, default) for value in islice(memo.values(), count, None))
    return False


def _is_watched(owner: type | ModuleType) -> bool:
    """Whether the attributes of this module, or of this class and its instances, belong to the puzzle."""
    if isinstance(owner, ModuleType):
        return not is_library(owner.__name__)
    # A class that was run from a string, with no name for its module, claims to belong to the builtins.
    is_nameless = owner.__module__ == "builtins" and "__module__" in vars(owner) and owner is not type
    return is_nameless or owner is SimpleNamespace or not is_library(owner.__module__)


def _fixed_parts(value: Any) -> Iterable[Any]:
    """Return the objects inside an immutable container or a wrapper of a function."""
    if isinstance(value, tuple | frozenset):
        return _worth_visiting(list(value))
    if isinstance(value, classmethod):
        return [value.__func__]
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property | partialmethod):
        return [value.func]
    return [getattr(value, name, None) for name in ("__wrapped__", "__self__")] if callable(value) else ()
