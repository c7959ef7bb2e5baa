"""Gives Python objects numeric codes, so that machine code can carry any object in a register."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from puzzlekit.frontends.traits import exact_key, holds_nan, signature

Trait: TypeAlias = Callable[[Any], bool]

_MOST_TWINS = 4  # for one code


class Misfit(Exception):
    """A value does not have the type, range or shape that the machine code was compiled for."""


class Surprise(Misfit):
    """The operation, given by its site and function, has had a result that is unlike its examples."""

    def __init__(self, operation: Any, result: Any) -> None:
        super().__init__(result)
        self.operation = operation


class DomainFull(Misfit):
    """A domain has no room for another value."""

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain


def _outline(value: Any) -> object:
    """Return a key that is equal for values that look alike: they have the same types, and tuples the same length."""
    return signature(value), len(value) if isinstance(value, tuple) else None


def _unused(code: int) -> bytes:
    """Return the placeholder for a reserved code. Checkpoints store these bytes, so they must not change."""
    return b"\0unused %d" % code


class Domain:
    """A numbering of values, in the order in which they were met. Equal values share a code.

    Equal values that code can tell apart, such as 1 and True, are `twins`. A table entry for their code is valid only
    if all the twins give the same result. A domain that is `by_address` numbers objects by identity, which suits those
    that cannot be hashed.
    """

    def __init__(self, capacity: int, values: Iterable[Any] = (), *, by_address: bool = False) -> None:
        self.capacity = capacity
        self.by_address = by_address
        self.values: list[Any] = []
        self.twins: dict[int, list[Any]] = {}
        self.on_twin: Callable[[], None] = lambda: None
        self.accepts: Callable[[Any], bool] = lambda value: True
        self._codes: dict[Any, int] = {}
        self._keys: list[object] = []  # the exact key of each value
        self._reserved: list[int] = []  # the codes that are kept free, in falling order
        self._favoured: set[object] = set()  # the outlines of the values that may take a reserved code
        self._awaited: dict[Any, list[Callable[[], None]]] = {}  # what to call when an absent value is added
        self._traits: dict[Trait, bool] = {}
        for value in values:
            self.code(value)

    def promise_if_all(self, trait: Trait, examples: Iterable[Any] = ()) -> bool:
        """Whether every value and example has the trait. If so, the domain refuses any later value that lacks it."""
        if trait not in self._traits:
            twins = [twin for group in self.twins.values() for twin in group]
            self._traits[trait] = all(map(trait, [*self.values, *twins, *examples]))
        return self._traits[trait]

    def admits(self, value: Any) -> bool:
        promised = [trait for trait, holds in self._traits.items() if holds]
        return self.accepts(value) and not holds_nan(value) and all(trait(value) for trait in promised)

    @property
    def is_crowded(self) -> bool:
        """Whether values that may not take a reserved code have used up much of the room that is left to them."""
        unfavoured = sum(_outline(value) not in self._favoured for value in self.values) - len(self._reserved)
        return 2 * unfavoured > self.capacity - len(self.values) + len(self._reserved)

    def reserve(self, end: int) -> None:
        """Keep the free codes below `end` for values that look like those added so far."""
        self._favoured = set(map(_outline, self.values))
        self._reserved = [self.code(_unused(code)) for code in range(len(self.values), end)][::-1]

    def adopt(self, values: Sequence[Any]) -> bool:
        """Give each value the code that it had in a saved domain. Return False if some value cannot have its code.

        `values` lists that domain's values in the order of their codes, followed by their twins.
        """
        codes: dict[Any, int] = {}
        for position, value in enumerate(values):
            if type(value) is bytes and value == _unused(position):
                if position == len(self.values):
                    self._reserved.insert(0, self._add(value, value, position))
                    self._favoured = self._favoured or set(map(_outline, self.values[:position]))
                continue
            code = codes.setdefault(value, position)
            is_new = value not in self._codes
            if is_new and code < len(self.values) and code not in self._reserved:
                return False
            if (self._add(value, value, code) if is_new else self.code(value)) != code:
                return False
        return True

    def code(self, value: Any) -> int:
        """Return the value's code, and add the value if it is new. Raises Misfit if the domain refuses it."""
        key = id(value) if self.by_address else value
        try:
            code = self._codes.get(key)
        except TypeError:
            raise Misfit from None
        if code is None:
            return self._add(key, value)
        if value is not self.values[code] and (exact := exact_key(value)) != self._keys[code]:
            twins = self.twins.setdefault(code, [self.values[code]])
            if exact not in map(exact_key, twins):
                if len(twins) == _MOST_TWINS or not self.admits(value):
                    raise Misfit
                twins.append(value)
                self.on_twin()
        return code

    def _add(self, key: Any, value: Any, code: int | None = None) -> int:
        """Add a new value. If a code is given, it must be a reserved code or the next free one."""
        if not self.admits(value):
            raise Misfit
        code = self._free_code(value) if code is None else code
        if code >= self.capacity:
            raise DomainFull(self)
        if code < len(self.values):
            self._reserved.remove(code)
            del self._codes[self.values[code]]
        self._codes[key] = code
        self.values[code : code + 1] = [value]  # replaces a placeholder, or appends
        self._keys[code : code + 1] = [exact_key(value)]
        for forget in self._awaited.pop(key, ()):
            forget()
        return code

    def _free_code(self, value: Any) -> int:
        if self._reserved and _outline(value) in self._favoured:
            return self._reserved[-1]
        return self._reserved[0] if self._reserved and len(self.values) == self.capacity else len(self.values)

    def find(self, value: Any, if_added: Callable[[], None] | None = None) -> int | None:
        """Return the code of an equal value, or None. In that case, `if_added` is called once the value is added."""
        code = self._codes.get(value)
        if code is None and if_added:
            self._awaited.setdefault(value, []).append(if_added)
        return code
