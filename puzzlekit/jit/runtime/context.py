"""The state that outlasts a pass of the compiler: domains, lookup tables, and feedback from earlier passes and runs.

A *pass* follows all paths through one method. It starts again whenever it learns that an earlier assumption was wrong.
"""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any

import attrs

from puzzlekit.frontends.purity.side_effects import SideEffects
from puzzlekit.frontends.traits import is_hashable, lacks_sets, signature
from puzzlekit.jit.runtime.call_log import Strides
from puzzlekit.jit.runtime.tables import SLACK, Memory
from puzzlekit.jit.values.abstract import Examples, Site, Value, successful
from puzzlekit.jit.values.domains import Domain
from puzzlekit.jit.values.objects import LeftOut, Role
from puzzlekit.support.errors import EngineDeclined

MOST_CODES = 1 << 16  # distinct values in a domain that is not part of the state's layout
MOST_MEMBERS = 2048  # distinct values in all sets together


@attrs.define
class CompilerFeedback:
    """What earlier passes and runs have shown to be compiled badly. It only grows, so recompiling comes to an end.

    Attributes:
        native: sites whose results must be computed by machine code, and not looked up in a table.
        surprises: results that were unlike the examples, by site and function. They join the examples.
        wide_lists: sites whose lists held integers that did not fit in a byte.
        listed_sets: calls of `set` whose results get too many different members for a bit each.
        attribute_names: for each ordinary class, the attributes that its instances get.
        roles: by class and name, the attributes of states that have proved not to be fixed, or not even ignored.
        wide_ints: whether integers of unknown range get 128 bits in place of 64.
        inlines_all: whether to inline helpers that could be looked up. That reveals the line of a side effect.
        has_outgrown_sample: whether a lookup on an integer or on several keys has missed too often. The sampled
            numbers then say little about how many values others take.
        pool_bits: the capacity of the pool, which is the width of a set.
    """

    native: set[Site] = attrs.Factory(set)
    surprises: dict[Hashable, list[Any]] = attrs.Factory(dict)
    wide_lists: set[Site] = attrs.Factory(set)
    listed_sets: set[Site] = attrs.Factory(set)
    attribute_names: dict[type, dict[str, None]] = attrs.Factory(dict)
    roles: dict[tuple[type, str], Role] = attrs.Factory(dict)
    wide_ints: bool = False
    inlines_all: bool = False
    has_outgrown_sample: bool = False
    pool_bits: int = 64

    def promote(self, attributes: Collection[tuple[type, str]]) -> None:
        """Give these attributes of states their next role. Raises EngineDeclined if none has one."""
        roles = {attribute: self.roles.get(attribute, Role.FIXED) for attribute in attributes}
        if all(role is Role.PACKED for role in roles.values()):
            raise EngineDeclined("its code depends on a counter or a log that it changes")
        for attribute, role in roles.items():
            self.roles[attribute] = Role.IGNORED if role is Role.FIXED else Role.PACKED

    def expect(self, operation: Hashable, results: Iterable[Any]) -> None:
        self.surprises.setdefault(operation, []).extend(results)


@attrs.define(eq=False)
class Trap:
    """A point at which machine code gives up on a state, and leaves that state to Python.

    Attributes:
        reason: what the code does there, as a clause that follows the place, such as "divides by zero".
        place: the line in the user's code.
        remedy: changes the feedback so that recompiled code would not have this trap.
    """

    reason: str
    place: str
    remedy: Callable[[], object] | None = None


class Context:
    """What all the functions that are compiled for one layout of states share.

    Attributes:
        failures: what each negative result of the machine code means. -n stands for `failures[n]`, which is a trap, a
            lookup that missed, or a request for an audit.
        pool: the domain of the members of all sets. A set has one bit for each of its codes.
        letters: the domain of the characters of all strings in memory.
    """

    def __init__(self, feedback: CompilerFeedback) -> None:
        self.feedback = feedback
        self.failures: list[Any] = [None]
        self.lookups: dict[Hashable, Any] = {}
        self.items: dict[Site, Value] = {}  # the shape of the items of the lists created at each site
        self.members: dict[Site, list[Any]] = {}  # examples of the members of the sets created at each site
        self.escaped: set[Site] = set()  # the sites of lists that may have aliases which the compiler does not track
        self.global_names: dict[int, str] = {}  # for messages: the name of each global or attribute read, by its id
        self.side_effects = SideEffects()
        self.state_attributes: dict[type, dict[str, LeftOut]] = {}  # by class, those that packed states leave out
        self.bulk_copies: dict[Hashable, tuple[Any, Any]] = {}  # each constant container, with a copy of it
        self.strides = Strides()
        self._domains: dict[Hashable, Domain] = {}
        self._stored: dict[bytes, Memory] = {}
        self.pool = self.new_domain(feedback.pool_bits)
        self.letters = self.new_domain(256)
        self.letters.accepts = lambda value: type(value) is str and len(value) == 1

    def new_domain(self, capacity: int, *, by_address: bool = False) -> Domain:
        domain = Domain(capacity, by_address=by_address)
        domain.on_twin = self._forget
        return domain

    def domain_for(self, examples: Examples, capacity: int = MOST_CODES) -> Domain:
        """Return the domain for values like these. Each mix of types has its own, so 1 and True seldom share one."""
        values = successful(examples)
        by_address = not all(map(is_hashable, values))
        key = frozenset(map(signature, values)), capacity, by_address
        if key not in self._domains:
            self._domains[key] = self.new_domain(capacity, by_address=by_address)
            self._domains[key].promise_if_all(lacks_sets, values)
        return self._domains[key]

    def widen_pool(self, members: int) -> None:
        """Make room for this many values in the pool. Machine code for a narrower pool must be compiled again."""
        self.pool.capacity = max(self.pool.capacity, 1 << (members - 1).bit_length())
        self.feedback.pool_bits = self.pool.capacity

    def start_afresh(self) -> None:
        """Forget the tables and list shapes of earlier machine code, before compiling again for the same layout."""
        self.lookups.clear()
        self.items.clear()

    def _forget(self) -> None:
        """Empty all tables. A new twin may give another result than the entry for its code."""
        for lookup in self.lookups.values():
            lookup.table.clear()

    def store(self, data: bytes) -> int:
        """Return the address of a copy of the data that lives as long as this context."""
        if data not in self._stored:
            self._stored[data] = memory = Memory(len(data) + SLACK)
            memory.bytes[: len(data)] = data
        return self._stored[data].address

    def number(self, failure: object) -> int:
        """Register a failure, and return its number."""
        self.failures.append(failure)
        return len(self.failures) - 1
