"""Numbers small values, so that machine code can carry one as a word."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from puzzlekit.compiler.native.traits import exact_key, holds_nan, signature

Trait: TypeAlias = Callable[[Any], bool]

_MOST_TWINS = 4


class Misfit(Exception):
    """A value is not of the form that the machine code was made for."""


class Full(Misfit):
    """A domain has no room for another value."""

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain


def _outline(value: Any) -> object:
    return signature(value), len(value) if isinstance(value, tuple) else None


def _unused(code: int) -> bytes:
    return b"\0unused %d" % code


class Domain:
    """Values in the order that they were met. Equal values share a code.

    Equal values that can be told apart are `twins`. Code is then only trusted where it treats them alike.
    Values that cannot be hashed are told apart by address, in a domain of their own.
    """

    def __init__(self, capacity: int, values: Iterable[Any] = (), *, by_address: bool = False) -> None:
        self.capacity, self.by_address = capacity, by_address
        self.values: list[Any] = []
        self.twins: dict[int, list[Any]] = {}
        self.on_twin: Callable[[], None] = lambda: None
        self.accepts: Callable[[Any], bool] = lambda value: True
        self._codes: dict[Any, int] = {}
        self._keys: list[object] = []
        self._reserved: list[int] = []
        self._favoured: set[object] = set()
        self._awaited: dict[Any, list[Callable[[], None]]] = {}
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
        """Whether values unlike those that codes were kept for have taken most of the room that is left to them."""
        strangers = sum(_outline(value) not in self._favoured for value in self.values) - len(self._reserved)
        return 2 * strangers > self.capacity - len(self.values) + len(self._reserved)

    def reserve(self, end: int) -> None:
        """Keep the free codes below this for values that are like those so far."""
        self._favoured = set(map(_outline, self.values))
        self._reserved = [self.code(_unused(code)) for code in range(len(self.values), end)][::-1]

    def adopt(self, values: Sequence[Any]) -> bool:
        """Take on another domain's values, which any twins follow. False if one cannot have its code here."""
        codes: dict[Any, int] = {}
        for place, value in enumerate(values):
            if type(value) is bytes and value == _unused(place):
                if place == len(self.values):
                    self._reserved.insert(0, self._add(value, value, place))
                    self._favoured = self._favoured or set(map(_outline, self.values[:place]))
                continue
            code, is_new = codes.setdefault(value, place), value not in self._codes
            if is_new and code < len(self.values) and code not in self._reserved:
                return False
            if (self._add(value, value, code) if is_new else self.code(value)) != code:
                return False
        return True

    def code(self, value: Any) -> int:
        """Adds the value if it is new."""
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
        """A given code is a reserved one, or the next."""
        if not self.admits(value):
            raise Misfit
        code = self._free_code(value) if code is None else code
        if code >= self.capacity:
            raise Full(self)
        if code < len(self.values):
            self._reserved.remove(code)
            del self._codes[self.values[code]]
        self._codes[key], self.values[code : code + 1], self._keys[code : code + 1] = code, [value], [exact_key(value)]
        for forget in self._awaited.pop(key, ()):
            forget()
        return code

    def _free_code(self, value: Any) -> int:
        if self._reserved and _outline(value) in self._favoured:
            return self._reserved[-1]
        return self._reserved[0] if self._reserved and len(self.values) == self.capacity else len(self.values)

    def find(self, value: Any, if_added: Callable[[], None] | None = None) -> int | None:
        """The code of an equal value. If there is none, `if_added` is called when there is."""
        code = self._codes.get(value)
        if code is None and if_added:
            self._awaited.setdefault(value, []).append(if_added)
        return code
