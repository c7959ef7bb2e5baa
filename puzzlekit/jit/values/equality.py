"""Finds out which attributes an ordinary class compares, by running its `__eq__` and `__hash__` on probes.

A *probe* stands in for an attribute. It can only be compared with its twin in the other instance. If the code
does anything else with it, the attribute gets its real value, and counts as *inspected*. A probe cannot notice `is`, or
a branch that is not taken. So the attributes that the code's bytecode mentions count as compared too.
"""

import inspect
from collections.abc import Collection
from types import FunctionType
from typing import Any, NamedTuple

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.records import class_member, written_method
from puzzlekit.jit.values.objects import attributes_by_name, rebuilt
from puzzlekit.support.data_flow import blocks_of

_BY_COMPUTED_NAME = {"__dict__", "__slots__", "vars", "getattr", "attrgetter", "astuple", "asdict"}
_CALLED_IMPLICITLY = ("__str__", "__repr__", "__iter__", "__len__", "__getitem__")


class Equality(NamedTuple):
    """How a class compares its instances.

    Attributes:
        compared: the attributes that `__eq__` may depend on.
        hashed: the attributes that `__hash__` may depend on.
        is_by_attributes: whether `__eq__` was seen to compare each of those with `==`, and to need them all equal.
        caches: the attributes that `__hash__` or `__eq__` assigns.
    """

    compared: frozenset[str]
    hashed: frozenset[str]
    is_by_attributes: bool
    caches: frozenset[str]


class _Inspected(BaseException):
    """Its argument is the name of the probe. No handler in the user's code may catch this."""


class _Probe:
    def __init__(self, name: str, used: set[str], differing: Collection[str]) -> None:
        self._name = name
        self._used = used
        self._differing = differing

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Probe) or other._name != self._name:
            raise _Inspected(self._name)
        self._used.add(self._name)
        return self._name not in self._differing

    def __hash__(self) -> int:
        raise _Inspected(self._name)

    def _inspect(self, *_: object) -> Any:
        raise _Inspected(self._name)

    __getattr__ = __getitem__ = __iter__ = __len__ = __bool__ = __repr__ = __index__ = __call__ = _inspect


for _name in "add sub mul floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
    setattr(_Probe, f"__{_name}__", _Probe._inspect)
    setattr(_Probe, f"__r{_name}__", _Probe._inspect)


def _hash_of(instance: Any, _: Any) -> int:
    return hash(instance.__hash__())  # which inspects a probe that is returned as it is


def _run(instance: Any, test: Any, real: set[str], caches: Collection[str], differing: Collection[str] = ()) -> Any:
    """Run the test on two copies of the instance with probes. Return its result and the probes that it compared.

    The attributes that it inspects are added to `real`.
    """
    values = attributes_by_name(instance) | dict.fromkeys(caches)
    while True:
        used: set[str] = set()
        pair = []
        for _ in range(2):
            parts = [
                value if name in real or name in caches else _Probe(name, used, differing)
                for name, value in values.items()
            ]
            pair.append(rebuilt(type(instance), tuple(values), *parts))
        try:
            return test(*pair), used
        except _Inspected as inspected:
            real.add(inspected.args[0])


def _assigned_in(kind: type, *methods: str) -> frozenset[str]:
    names: set[str] = set()
    for method in filter(None, (written_method(kind, name) for name in methods)):
        listed = bytecode.listing(method.__code__)
        if not isinstance(listed, str):
            names.update(argument for name, argument in listed.steps if name == "store_attribute")
    return frozenset(names)


def _mentioned(kind: type, *methods: str) -> set[str]:
    """Return the names in these methods, and in the functions and the members of the class that they name."""
    names = set(methods)
    reached: list[Any] = [class_member(kind, name) for name in methods]
    for member in reached:
        function = inspect.unwrap(getattr(member, "fget", None) or getattr(member, "func", member))
        if not isinstance(function, FunctionType):
            continue
        new = {name for code in blocks_of(function.__code__) for name in code.co_names} - names
        names |= new
        sought = new | {function.__name__}  # its own name leads to what `super()` reaches
        members = [vars(base)[name] for base in kind.__mro__ for name in sought if name in vars(base)]
        named = [*members, *(function.__globals__.get(name) for name in new)]
        reached += [found for found in named if all(found is not known for known in reached)]
    return names


def _mentioned_attributes(instance: Any, *methods: str) -> frozenset[str]:
    names = _mentioned(type(instance), *methods)
    attributes = frozenset(attributes_by_name(instance))
    return attributes if names & _BY_COMPUTED_NAME else attributes & names


def equality_of(instance: Any) -> Equality:
    """Describe the class of an instance that has its own `__eq__`."""
    kind: Any = type(instance)
    caches = _assigned_in(kind, "__hash__", "__eq__")
    everything = frozenset(attributes_by_name(instance)) - caches
    inspected: set[str] = set()
    hashed: set[str] = set()
    try:
        if kind.__hash__ is not None:
            _run(instance, _hash_of, hashed, caches)
    except Exception:
        hashed = set(everything)
    hashed |= _mentioned_attributes(instance, "__hash__") - caches
    try:
        result, compared = _run(instance, kind.__eq__, inspected, caches)
        if result is not True:
            return Equality(everything, frozenset(hashed), False, caches)
        changes = [*({name} for name in compared), compared] if compared else []
        notices_all = all(_run(instance, kind.__eq__, inspected, caches, names)[0] is False for names in changes)
    except Exception:
        return Equality(everything, frozenset(hashed), False, caches)
    if notices_all and not inspected and _mentioned_attributes(instance, "__eq__") - caches <= compared:
        return Equality(frozenset(compared), frozenset(hashed), True, caches)
    mentioned = _mentioned_attributes(instance, "__eq__", "__hash__", *_CALLED_IMPLICITLY) - caches
    return Equality(mentioned | compared | inspected, frozenset(hashed), False, caches)
