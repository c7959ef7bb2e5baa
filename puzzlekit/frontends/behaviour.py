"""Describes all that some members of a puzzle can read, so that rules or machine code made from them can be reused.

Two puzzles with the same description *behave alike* in those members. So does one puzzle at two times. The description
follows globals, closures and defaults, and each attribute whose name is read by code that it has met. That leaves out a
start or a goal that the members do not read. If the code can read attributes by computed names, all are followed.

Unlike `model/code_digest.py`, the description is valid in one process only, and is made on every call. So it names
code and classes by their addresses, and leaves plain data and library objects to `pickle`, which is fast.
"""

import abc
import builtins
import decimal
import gc
import marshal
import pickle
import sys
from collections import defaultdict, deque
from collections.abc import Callable, ItemsView, Iterable, KeysView, ValuesView
from contextlib import suppress
from functools import cached_property, lru_cache, partialmethod
from hashlib import sha256
from operator import attrgetter, methodcaller
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias

from puzzlekit.frontends.code_names import names_in
from puzzlekit.model.members import Members
from puzzlekit.model.other_ends.variants import family_of
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support import libraries
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.object_graph import SCALARS, collector_paused, walk

# By its id, each container that holds only plain data, with its digest and the length of its pickle.
PlainData: TypeAlias = dict[int, tuple[Any, bytes, int]]

_BYTES_PER_PICKLED_BYTE = 16
_MOST_OBJECTS = 5000  # other than plain data. More would take about as long to describe as to compile.
_MOST_ITEMS = 300_000  # of one container. More would delay the first search for long.
_CONTAINERS = (tuple, frozenset, list, dict, set)
_MANY_ITEMS = 2000
_MOST_BYTES = 16 << 20  # of one pickle
_CACHED_CLASSES = 128
_HEAP_TYPE = 1 << 9  # the flag of a class that is not built in
_IMMUTABLE_TYPE = 1 << 8  # no class that is written in Python has this flag
# With any of these, code can read attributes that it does not name.
_REFLECTIVE = {
    *("getattr", "hasattr", "vars", "dir", "attrgetter", "methodcaller", "astuple", "asdict", "fields", "format"),
    *("format_map", "dumps", "__dict__", "__getattribute__", "__slots__", "__getstate__", "__reduce__"),
    *("__reduce_ex__", "Formatter"),
}
# Through these, code can reach what no description holds.
_UNDESCRIBED = {"__globals__", "__subclasses__", "__builtins__", "__annotations__", "shares_memory", "may_share_memory"}
_SENSITIVE_TO_SHARING = {"deepcopy", "dumps", "is_", "is_not"}
_DECIMAL_SETTINGS = attrgetter("prec", "rounding", "Emin", "Emax", "traps")
# These methods of a puzzle read its start, but run only if its code names them, or passes on the puzzle or its class.
_WHOLE_OBJECT_METHODS = {
    *("__init__", "__new__", "__post_init__", "__attrs_pre_init__", "__attrs_post_init__", "__init_subclass__"),
    *("__eq__", "__ne__", "__hash__", "__lt__", "__le__", "__gt__", "__ge__", "__repr__", "__str__"),
    *("__getstate__", "__setstate__", "__reduce__", "__copy__", "__deepcopy__", "__replace__", "__match_args__"),
}
_INERT_BASES = (object, tuple, Generic, Protocol, abc.ABC)  # they read no attributes of their subclasses' instances
_WRAPPERS: list[tuple[Any, tuple[str, ...]]] = [  # with the attributes that hold what they wrap
    (property, ("fget", "fset")),
    (cached_property, ("func",)),
    (staticmethod, ("__func__",)),
    (classmethod, ("__func__",)),
    (partialmethod, ("func", "args", "keywords")),
]
# For each built-in class that a user's class may derive from, how to get an instance's contents.
_CONTENTS: dict[type, Callable[[Any], Any]] = {
    object: lambda value: None,
    int: int.__repr__,
    float: float.__repr__,
    str: str.__repr__,
    tuple: lambda value: list(tuple.__iter__(value)),
    list: list.copy,
    set: lambda value: list(set.__iter__(value)),
    frozenset: lambda value: list(frozenset.__iter__(value)),
    dict: lambda value: list(dict.items(value)),
    defaultdict: lambda value: (value.default_factory, list(dict.items(value))),
    deque: lambda value: (value.maxlen, list(deque.__iter__(value))),
}


class Behaviour(NamedTuple):
    """The description of some members of a puzzle.

    Attributes:
        size: the bytes of data that the digest covers.
        objects: all that it covers besides plain data.
        individuals: the objects that equal only themselves. The digest covers their contents, but not which they are.
        caches: each `functools` cache, with its counts, which fall only when it is cleared.
        pinned: the objects whose addresses are in the digest, and which must therefore stay alive.
    """

    digest: bytes
    size: int
    objects: list[Any]
    individuals: list[Any]
    caches: list[tuple[Any, Any]]
    pinned: list[Any]

    def is_like(self, earlier: "Behaviour") -> bool:
        """A cache that was cleared counts as a change, as its old entries may have been out of date."""
        for cache, before in earlier.caches:
            now = cache.cache_info()
            if now.hits < before.hits or now.misses < before.misses:
                return False
        return self.digest == earlier.digest

    def with_current_counts(self) -> "Behaviour":
        return self._replace(caches=[(cache, cache.cache_info()) for cache, _ in self.caches])

    def holds_unshared(self, values: list[Any], other: "Behaviour") -> bool:
        """Whether the values hold an individual that differs between two puzzles which behave alike."""
        pairs = zip(self.individuals, other.individuals, strict=True)
        unshared = {id(individual) for pair in pairs if pair[0] is not pair[1] for individual in pair}
        return bool(unshared) and not unshared.isdisjoint(walk(values, _parts_of))

    def covers(self, values: list[Any]) -> bool:
        """Whether the description has each individual in these values, and each class that a user wrote."""
        described = set(map(id, self.objects))
        for value, _ in walk(values, lambda value: None if id(value) in described else _parts_of(value)).values():
            kind: Any = type(value)
            is_harmless = _is_library_class(value) if isinstance(value, type) else kind.__eq__ is not object.__eq__
            if not is_harmless:
                return False
        return True

    @property
    def memory(self) -> int:
        """About how many bytes the described data take."""
        return _BYTES_PER_PICKLED_BYTE * self.size


def _parts_of(value: Any) -> list[Any]:
    return [] if isinstance(value, type | ModuleType | FunctionType) else gc.get_referents(value)


class _Opaque(Exception):
    """The code can read something that cannot be described, such as a file."""


def behaviour_of(
    puzzle: Puzzle, members: Iterable[str], plain_data: PlainData, argument: Any = None
) -> Behaviour | None:
    """Describe the named members, or return None if that cannot be done.

    `argument` is a state that the members get, through which they may reach further code and data.
    `plain_data` saves the work on containers that several descriptions share. It is valid until user code changes them.
    """
    try:
        with collector_paused():
            return _Describer(puzzle, members, plain_data).describe(argument)
    except (LimitReached, MemoryError):
        raise
    except Exception:  # `pickle` fails in many ways
        return None


def _is_unchanging(module: str) -> bool:
    """Whether a module's code is taken never to change. A puzzle's adapters are ours, so our code is followed."""
    is_another_package = libraries.package_of(module) != "puzzlekit"
    return libraries.is_library(module) and is_another_package and not libraries.is_users(module)


def _is_ours(module: str) -> bool:
    return module.startswith("puzzlekit.") and not module.startswith("puzzlekit.puzzles")


def _module_of(function: FunctionType) -> str:
    return str(function.__globals__.get("__name__", ""))


@lru_cache(maxsize=_CACHED_CLASSES)
def _is_library_class(kind: type) -> bool:
    # A class that a call has made, as with `type(...)` or `make_dataclass`, may claim a library's module.
    is_in_its_module = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    is_genuine = is_in_its_module or bool(kind.__flags__ & _IMMUTABLE_TYPE)
    return is_genuine and (_is_unchanging(kind.__module__) or issubclass(kind, Members))


def _is_library_callable(value: Any) -> bool:
    if isinstance(value, type):
        return _is_library_class(value)
    is_function = isinstance(value, FunctionType | BuiltinFunctionType)
    return is_function and _is_unchanging(value.__module__ or "builtins")


@lru_cache(maxsize=_CACHED_CLASSES)
def _has_active_library_base(kind: type) -> bool:
    """Whether a library's methods run on the class's instances, and so read attributes that no user code names."""
    return any(base not in _INERT_BASES and _is_library_class(base) for base in kind.__mro__)


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and not name.startswith("__puzzlekit")


@lru_cache(maxsize=_CACHED_CLASSES)
def _slots_of(kind: type) -> dict[str, MemberDescriptorType]:
    members = (item for base in reversed(kind.__mro__) for item in vars(base).items())
    return {name: member for name, member in members if isinstance(member, MemberDescriptorType)}


def _stand_in(*_: Any) -> None:
    """Stands in a pickle for an object that is described otherwise. The pickle is never loaded."""


class _Hasher(pickle.Pickler):
    """Hashes one value's pickle. `reduce` replaces each object other than plain data, or leaves it to `pickle`.

    Without `reduce`, it takes only plain data, does not note which parts are shared, and is several times as fast.
    """

    def __init__(self, value: Any, reduce: Callable[[Any], Any] | None) -> None:
        self.hash = sha256()
        self.size = 0
        self.is_plain = True
        self._reduce = reduce
        super().__init__(self, pickle.HIGHEST_PROTOCOL)
        self.fast = reduce is None
        self.dump(value)
        self.clear_memo()  # the pickler refers to itself, and so lives until the next garbage collection

    def write(self, data: Any) -> None:
        view = data.raw() if isinstance(data, pickle.PickleBuffer) else data
        self.hash.update(view)
        self.size += len(view)
        if self.size > _MOST_BYTES:
            raise _Opaque

    def reducer_override(self, value: Any) -> Any:
        if type(value) is complex or value is complex or value is _stand_in:
            return NotImplemented
        if self._reduce is None:
            raise _Opaque
        self.is_plain = False
        return self._reduce(value)


def _hashed(value: Any, reduce: Callable[[Any], Any]) -> _Hasher:
    if type(value) in _CONTAINERS and len(value) > _MOST_ITEMS:
        raise _Opaque
    if type(value) in _CONTAINERS and len(value) > _MANY_ITEMS:
        with suppress(_Opaque, ValueError, RecursionError):  # the last two are for a cycle
            if type(next(iter(value))) is complex:  # pickle is slow on these; marshal's version 2 ignores sharing
                return _Hasher(marshal.dumps(value, 2), None)
            return _Hasher(value, None)
    return _Hasher(value, reduce)


class _Owner(NamedTuple):
    """An instance, class or module, with how many definitions of each attribute have been followed.

    A puzzle and each of its classes may define a name, and these definitions need not be met in the same round.
    """

    number: int
    value: Any
    followed: dict[str, int]


class _Describer:
    """Makes one description. Objects are numbered in the order in which they are met, and each is described once."""

    def __init__(self, puzzle: Puzzle, members: Iterable[str], plain_data: PlainData) -> None:
        self._puzzle = puzzle
        self._plain_data = plain_data
        self._digests: PlainData = {}  # these may hold the numbers of objects, which no other description shares
        self._hash = sha256()
        self._size = 0
        self._scalars = 0
        self._numbers = {id(puzzle): 0}
        self._mutable_numbers: dict[int, int] = {}
        self._objects: list[Any] = [puzzle]
        self._owners = [_Owner(0, puzzle, {})]
        self._names = set(members)
        self._follows_all = False
        self._is_passed_whole = False  # whether code may use a puzzle otherwise than to get at its attributes
        self._sees_sharing = False  # whether code asks which containers are the same object
        self._individuals: list[Any] = [puzzle]
        self._caches: list[tuple[Any, Any]] = []
        self._pinned: list[Any] = []

    def describe(self, argument: Any) -> Behaviour:
        self._record(sorted(self._names), self._built_in_contents(self._puzzle), argument)
        family = family_of(self._puzzle)
        self._record(self._address(family), family.__name__, type(family))
        self._record(repr(_DECIMAL_SETTINGS(decimal.getcontext())))
        described = 1
        is_growing = True
        while is_growing:  # newly described code may name further attributes of the objects before it
            while described < len(self._objects):
                self._describe(described, self._objects[described])
                described += 1
            progress = len(self._names), self._follows_all, self._is_passed_whole
            for owner in self._owners:
                self._follow_attributes(owner)
            has_new_names = progress != (len(self._names), self._follows_all, self._is_passed_whole)
            is_growing = has_new_names or described < len(self._objects)
        if self._sees_sharing:  # only one pickle of all the containers shows what they have in common
            containers = [value for value, _, _ in self._digests.values() if type(value) in _CONTAINERS]
            self._hash.update(_Hasher(containers, self._reduced).hash.digest())
        return Behaviour(self._hash.digest(), self._size, self._objects, self._individuals, self._caches, self._pinned)

    # Writing

    def _record(self, *parts: Any) -> None:
        self._hash.update(repr([self._token(part) for part in parts]).encode(errors="backslashreplace"))

    def _token(self, value: Any) -> object:
        """Return plain data that stands for the value."""
        if value is None or type(value) in (str, bool):
            return value
        if type(value) in (list, dict, set):  # a write under one of its names shows under the others
            return self._digest(value), self._mutable_numbers.setdefault(id(value), len(self._mutable_numbers))
        if type(value) in SCALARS or type(value) in _CONTAINERS:
            return self._digest(value)
        return self._reference(value)

    def _digest(self, value: Any, reduce: Callable[[Any], Any] | None = None) -> bytes:
        if id(value) not in self._digests:
            entry = self._plain_data.get(id(value))
            if entry is None:
                hasher = _hashed(value, reduce or self._reduced)
                entry = value, hasher.hash.digest(), hasher.size
                if hasher.is_plain:
                    self._plain_data[id(value)] = entry
            self._digests[id(value)] = entry
            self._size += entry[2]
        return self._digests[id(value)][1]

    def _reduced(self, value: Any) -> Any:
        kind: Any = type(value)
        if isinstance(value, tuple) and not kind.__dictoffset__ and not _is_library_class(kind):
            return _stand_in, (kind, *tuple.__iter__(value))  # a named tuple, of which a table may have very many
        if kind.__module__ == "numpy" and kind.__hash__ not in (None, object.__hash__):  # likewise numpy's scalars
            self._scalars += 1
            if self._scalars > _MOST_OBJECTS:
                raise _Opaque
            return NotImplemented
        return _stand_in, (self._reference(value),)

    def _reference(self, value: Any) -> int:
        self._is_passed_whole |= isinstance(value, Puzzle)
        return self._number(value)

    def _number(self, value: Any) -> int:
        if id(value) not in self._numbers:
            if len(self._objects) == _MOST_OBJECTS:
                raise _Opaque
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        return self._numbers[id(value)]

    def _address(self, value: Any) -> str:
        self._pinned.append(value)
        return hex(id(value))

    # Objects

    def _describe(self, number: int, value: Any) -> None:
        kind: Any = type(value)
        if _is_library_callable(value):
            self._check_library_member(value)
        if isinstance(value, type):
            self._describe_class(number, value)
        elif isinstance(value, ModuleType):
            self._record("module", self._address(value))
            self._owners.append(_Owner(number, value, {}))
        elif kind is FunctionType:
            self._individuals.append(value)
            self._describe_function(value)
        elif kind is MethodType:
            owner = self._number(value.__self__) if isinstance(value.__self__, Puzzle) else None
            self._record("method", value.__func__, value.__self__ if owner is None else str(owner))
        elif kind in (BuiltinFunctionType, MethodWrapperType):
            owner = value.__self__
            self._follows_all |= value.__name__ in _REFLECTIVE
            is_function = owner is None or isinstance(owner, ModuleType)
            self._record("built-in", value.__name__, self._address(value) if is_function else owner)
        elif kind in (MemberDescriptorType, GetSetDescriptorType, MethodDescriptorType, WrapperDescriptorType):
            self._follows_all |= callable(value) and value.__name__ in _REFLECTIVE
            self._record("descriptor", self._address(value))
        elif isinstance(value, Members):
            raise _Opaque
        else:
            if kind.__eq__ is object.__eq__:
                self._individuals.append(value)
            if _is_library_class(kind):
                self._describe_library_object(value)
            else:
                self._record("instance", kind, self._built_in_contents(value))
                self._owners.append(_Owner(number, value, {}))

    def _describe_class(self, number: int, kind: type) -> None:
        self._record("class", self._address(kind))
        if not _is_library_class(kind):
            self._follows_all |= bool(vars(kind).get("_is_runtime_protocol"))
            self._record(kind.__name__, type(kind), *kind.__bases__)
            if isinstance(kind, abc.ABCMeta):
                registered, *_ = abc._get_dump(kind)  # type: ignore[attr-defined]  # no public function lists them
                self._record(len(registered))
            self._owners.append(_Owner(number, kind, {}))

    def _built_in_contents(self, value: Any) -> Any:
        """Return what an instance of a user's class holds besides its attributes."""
        for base in type(value).__mro__:
            if base in _CONTENTS:
                return _CONTENTS[base](value)
            if isinstance(vars(base).get("__new__"), BuiltinFunctionType) or not base.__flags__ & _HEAP_TYPE:
                break
        raise _Opaque

    def _describe_library_object(self, value: Any) -> None:
        kind = type(value)
        if not libraries.is_pure(kind.__module__, kind.__name__):  # such as a path, through which a file is read
            raise _Opaque
        self._follows_all |= kind in (attrgetter, methodcaller)
        wrapped = next((names for wrapper, names in _WRAPPERS if isinstance(value, wrapper)), None)
        if wrapped:
            self._record(kind, *(getattr(value, name) for name in wrapped))
        elif hasattr(kind, "cache_info"):
            self._caches.append((value, value.cache_info()))
            self._record("cache", self._address(value), value.__wrapped__)
        elif hasattr(kind, "getEffectiveLevel"):  # a logger is pickled by its name alone
            self._record(self._address(value), value.level, value.getEffectiveLevel())
        elif isinstance(value, MappingProxyType):
            self._record(kind, dict(value))
        elif isinstance(value, KeysView | ValuesView | ItemsView):
            self._record(kind, list(value))
        else:
            self._hash.update(
                self._digest(value, lambda part: NotImplemented if part is value else self._reduced(part))
            )

    # Code

    def _describe_function(self, function: FunctionType) -> None:
        cells = [[] if cell == CellType() else [cell.cell_contents] for cell in function.__closure__ or ()]
        self._record("function", self._address(function.__code__), vars(function))
        for contents in cells:  # even a library's function may wrap one of the user's
            self._record(*contents)
        module = _module_of(function)
        if _is_unchanging(module):
            return
        self._record(function.__defaults__, function.__kwdefaults__, function.__doc__)
        self._record(function.__name__, function.__qualname__)
        names = names_in(function.__code__)
        if names.attributes & _UNDESCRIBED:
            raise _Opaque
        self._names |= names.attributes
        if _is_ours(module):  # it computes no names, and passes a puzzle only to its task
            self._names |= names.strings
        else:
            self._follows_all |= bool(names.attributes & _REFLECTIVE)
            self._sees_sharing |= names.compares_identities
        # What our code and that of attrs do with a library's `getattr` or `id` has no bearing on the moves.
        is_trusted = _is_ours(module) or function.__code__.co_filename.startswith("<attrs")
        for name in names.globals:
            value = function.__globals__.get(name, vars(builtins).get(name, NotImplemented))
            if not is_trusted:
                self._record(name, value)
                is_whole = name in names.escaping or name in dict(names.handed_on)
                self._is_passed_whole |= is_whole and isinstance(value, type) and issubclass(value, Puzzle)
            elif not _is_library_callable(value):
                self._record(name, value)
        for name in names.imports:
            if name not in sys.modules:
                raise _Opaque
            self._record(sys.modules[name], sys.modules[name.partition(".")[0]])

    def _check_library_member(self, member: Any) -> None:
        """Take note of a library's function or class that the user's code or data holds."""
        if (
            member is id
            or member.__name__ in _UNDESCRIBED
            or not libraries.is_pure(member.__module__ or "builtins", member.__name__)
        ):
            raise _Opaque
        self._follows_all |= member.__name__ in _REFLECTIVE
        self._sees_sharing |= member.__name__ in _SENSITIVE_TO_SHARING

    # Attributes

    def _follow_attributes(self, owner: _Owner) -> None:
        value = owner.value
        if isinstance(value, ModuleType):
            attributes = self._module_attributes(value)
        elif isinstance(value, type):
            attributes = self._class_attributes(value)
        else:
            attributes = self._instance_attributes(value)
        found = {name: [attribute] for name, attribute in attributes.items()}
        if value is self._puzzle:  # its classes are merged, as another start may come with a generated subclass
            for kind in type(value).__mro__:
                members = {} if _is_library_class(kind) else self._class_attributes(kind)
                for name, member in members.items():
                    found.setdefault(name, []).append(member)
        for name in sorted(found):
            if owner.followed.get(name) != len(found[name]):
                owner.followed[name] = len(found[name])
                self._record(str(owner.number), name, name in attributes, *found[name])

    def _module_attributes(self, module: ModuleType) -> dict[str, Any]:
        members = dict(vars(module))
        if not _is_unchanging(module.__name__):
            if "__getattr__" in members and not _is_ours(module.__name__):
                raise _Opaque
            if self._follows_all and not _is_ours(module.__name__):
                return {name: member for name, member in members.items() if not _is_dunder(name)}
            return {name: members[name] for name in self._names & members.keys()}
        if self._follows_all and not libraries.is_pure_library(module.__name__):
            raise _Opaque
        attributes = {}
        for name in self._names & members.keys():
            member = members[name]
            if not libraries.is_pure(module.__name__, name):
                raise _Opaque
            if callable(member) or type(member) in SCALARS or isinstance(member, ModuleType):
                attributes[name] = member
        return attributes

    def _instance_attributes(self, value: Any) -> dict[str, Any]:
        kind: type = type(value)
        attributes = dict(object.__getattribute__(value, "__dict__")) if kind.__dictoffset__ else {}
        for name, slot in _slots_of(kind).items():
            try:
                attributes[name] = slot.__get__(value)
            except AttributeError:  # the slot is empty
                continue
        if self._follows_all or _has_active_library_base(kind):
            return attributes
        return {name: attributes[name] for name in self._names & attributes.keys()}

    def _class_attributes(self, kind: type) -> dict[str, Any]:
        is_puzzle = issubclass(kind, Puzzle)
        is_ours = _is_ours(kind.__module__)
        follows_all = not is_ours and (self._follows_all or _has_active_library_base(kind))
        attributes = {}
        for name, member in list(vars(kind).items()):
            if not _is_dunder(name):
                is_followed = name in self._names or (follows_all and name != "_abc_impl")
            elif name == "__annotate_func__":  # from Python 3.14, this computes the class's type hints
                is_followed = False
            elif is_puzzle and name in _WHOLE_OBJECT_METHODS:
                is_followed = self._is_passed_whole or self._follows_all or name in self._names
            else:  # Python calls special methods that no code names
                is_method = callable(member) or isinstance(member, staticmethod | classmethod)
                is_switched_off = member is None and name != "__doc__"
                is_followed = is_method or is_switched_off or name in self._names or name == "__match_args__"
            if not is_followed:
                continue
            attributes[name] = member
            if name == "__match_args__":
                self._names.update(member)
            if is_puzzle and not is_ours:
                self._is_passed_whole |= _passes_self(member)
        return attributes


def _passes_self(member: Any) -> bool:
    """Whether a member of a class may use the instance or the class otherwise than to get at their attributes."""
    if isinstance(member, FunctionType):
        module = _module_of(member)
        if _is_ours(module) or _is_unchanging(module):
            return _passes_self(vars(member).get("__wrapped__"))
        return _uses_first_argument_whole(member, set())
    if isinstance(member, staticmethod | MemberDescriptorType):
        return False
    for wrapper, names in _WRAPPERS:
        if isinstance(member, wrapper):
            return any(_passes_self(getattr(member, name)) for name in names)
    return hasattr(type(member), "__get__")


def _uses_first_argument_whole(function: Any, visited: set[FunctionType]) -> bool:
    """Whether the function, or a helper that it hands the argument to, does more than get at its attributes."""
    if type(function) is not FunctionType or _is_unchanging(_module_of(function)) or not function.__code__.co_argcount:
        return True
    if function in visited:
        return False
    visited.add(function)
    argument = function.__code__.co_varnames[0]
    names = names_in(function.__code__)
    helpers = [function.__globals__.get(name) for variable, name in names.handed_on if variable == argument]
    return argument in names.escaping or any(_uses_first_argument_whole(helper, visited) for helper in helpers)
