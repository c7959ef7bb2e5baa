"""What outlasts one pass of the compiler: domains, tables, and what earlier passes and runs have taught it."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import attrs

from puzzlekit.compiler.native.call_log import Strides
from puzzlekit.compiler.native.domains import Domain
from puzzlekit.compiler.native.tables import SLACK, Memory
from puzzlekit.compiler.native.traits import lacks_sets, signature
from puzzlekit.compiler.native.values import Examples, Site, Value, known

MOST_FORMS = 1 << 16  # of values that are not part of a state
MOST_MEMBERS = 2048  # that sets may draw on


@attrs.define
class Hints:
    """They only ever grow, so compiling again comes to an end."""

    native: set[Site] = attrs.Factory(set)  # whose results must be built by machine code, not looked up
    surprises: dict[Hashable, list[Any]] = attrs.Factory(dict)  # results unlike the examples, by site and function
    wide_lists: set[Site] = attrs.Factory(set)  # whose integers did not stay within a byte
    wide_ints: bool = False  # whether integers get 128 bits
    inlines_all: bool = False  # to find the line of an effect that a table would hide
    pool_bits: int = 64

    def expect(self, operation: Hashable, results: Iterable[Any]) -> None:
        self.surprises.setdefault(operation, []).extend(results)


@attrs.define(eq=False)
class Trap:
    """A reason to hand a state to Python. `remedy` changes the hints so that new code would not."""

    reason: str
    place: str
    remedy: Callable[[], object] | None = None


class Context:
    """For one layout of states. `failures` has what each of the machine code's negative results stands for."""

    def __init__(self, hints: Hints) -> None:
        self.hints = hints
        self.failures: list[Any] = [None]
        self.lookups: dict[Hashable, Any] = {}
        self.items: dict[Site, Value] = {}  # the shape of the items of the lists made there
        self.members: dict[Site, list[Any]] = {}  # examples of the members of the sets made there
        self.escaped: set[Site] = set()  # lists that other lists or variables may share
        self.strides = Strides()
        self._domains: dict[Hashable, Domain] = {}
        self._stored: dict[bytes, Memory] = {}
        self.pool, self.letters = self.new_domain(hints.pool_bits), self.new_domain(256)
        self.letters.accepts = lambda value: type(value) is str and len(value) == 1

    def new_domain(self, capacity: int, *, by_address: bool = False) -> Domain:
        domain = Domain(capacity, by_address=by_address)
        domain.on_twin = self._forget
        return domain

    def domain_for(self, examples: Examples, capacity: int = MOST_FORMS) -> Domain:
        """One for each mix of types, so that 1 and True seldom meet in one."""
        values = known(examples)
        by_address = not all(map(_is_hashable, values))
        key = frozenset(map(signature, values)), capacity, by_address
        if key not in self._domains:
            self._domains[key] = self.new_domain(capacity, by_address=by_address)
            self._domains[key].promise_if_all(lacks_sets, values)
        return self._domains[key]

    def widen_pool(self, members: int) -> None:
        """Machine code that was made before is then of no use."""
        self.pool.capacity = max(self.pool.capacity, 1 << (members - 1).bit_length())
        self.hints.pool_bits = self.pool.capacity

    def start_afresh(self) -> None:
        """For new machine code over the same layout."""
        self.lookups.clear()
        self.items.clear()

    def _forget(self) -> None:
        for lookup in self.lookups.values():
            lookup.table.clear()

    def store(self, data: bytes) -> int:
        """The address of a lasting copy."""
        if data not in self._stored:
            self._stored[data] = memory = Memory(len(data) + SLACK)
            memory.bytes[: len(data)] = data
        return self._stored[data].address

    def number(self, failure: object) -> int:
        self.failures.append(failure)
        return len(self.failures) - 1


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
