"""The base classes of the stand-ins for containers, integers and records.

Three functions turn a stand-in into something plainer. Each goes further than the one before, and each may fork.

    current(value)      what an operation acts on: usually the stand-in itself, or the container that has replaced it
    opened(value)       no stand-in on the outside: a held tuple, list or dict, whose items may still be unknown
    path.real(value)    no stand-in anywhere, so that any code may have it. It calls `settled`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from puzzlekit.frontends.joining.conditions import Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED
from puzzlekit.frontends.tracer.path import Deferred, Internal
from puzzlekit.support.errors import Untraceable

Entry: TypeAlias = tuple[Condition, Any]  # a value, with the condition under which it applies or is present


class Unmergeable(Exception):
    """What the paths through a loop's turn have left behind cannot be written as one value."""


class Primitive(Internal):
    """A function of the tracer's own, which gets its arguments as they are."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


class Contents(NamedTuple):
    """The items of a container. They are *unordered* if Python would take them in the order of some set."""

    entries: Sequence[Entry]
    is_unordered: bool = False

    def require_order(self) -> None:
        if self.is_unordered and len(self.entries) > 1:
            refuse_set_order()

    def in_order(self) -> Sequence[Entry]:
        self.require_order()
        return self.entries


def refuse_set_order() -> NoReturn:
    raise Untraceable("it may depend on the order of a set's members, which sorted() would fix")


class StandIn(Deferred):
    """Stands for an object of the class `kind`. A method that returns NOT_HANDLED leaves the work to `opened`."""

    __slots__ = ("kind", "path")

    def __init__(self, path: JoiningPath, kind: Any) -> None:
        self.path = path
        self.kind = kind

    def current(self) -> Any:
        """The value on which an operation is to act."""
        return self

    def opened(self) -> Any:
        """The same value with no stand-in on the outside: a real value, or a held container."""
        raise NotImplementedError

    def settled(self) -> Any:
        return self.path.real(self.opened())

    def parts(self) -> Sequence[Any]:
        """The values within it that might be mutable."""
        return ()

    def truth(self) -> Condition:
        raise NotImplementedError

    def __bool__(self) -> bool:
        value = self.current()
        return self.path.holds(self.truth()) if value is self else bool(value)

    def contents(self) -> Contents | None:
        """What a loop over it yields, or None if only `opened` can tell."""
        return None

    def looped(self, contents: Contents) -> Iterator[Entry]:
        """The entries of its contents, for a loop whose body may change it."""
        return iter(contents.entries)

    def items(self) -> Iterator[Any]:
        value = self.current()
        if value is not self:
            return value.items() if isinstance(value, StandIn) else iter(value)
        contents = self.contents()
        if contents is None:
            items: Iterator[Any] = iter(self.opened())
            return items
        contents.require_order()
        return (item for presence, item in self.looped(contents) if self.path.holds(presence))

    def item(self, key: Any) -> Any:
        return NOT_HANDLED

    def contains(self, item: Any) -> Condition | None:
        return None

    def equals(self, other: Any) -> Condition | None:
        return None

    def is_at_most(self, other: Any, *, strictly: bool, reflected: bool) -> Condition | None:
        """Where `self <= other`, or `self < other` if `strictly`. With `reflected`, the two change places."""
        return None

    def operate(self, symbol: str, other: Any, *, reflected: bool) -> Any:
        """A binary operator such as "+" or "+=". With `reflected`, this stand-in is the right operand."""
        return NOT_HANDLED

    def call(self, name: str, args: list[Any]) -> Any:
        """A built-in method."""
        return NOT_HANDLED


class Container(StandIn):
    """A stand-in that is mutable if its kind is. It *escapes* when code that is not interpreted needs the container.

    Attributes:
        escaped: the real or held container that has taken its place.
        reads: how often the code has looked at its contents. Only adding to it does not count.
    """

    __slots__ = ("escaped", "reads")

    def __init__(self, path: JoiningPath, kind: Any) -> None:
        super().__init__(path, kind)
        self.escaped: Any = None
        self.reads = 0

    @property
    def is_mutable(self) -> bool:
        return self.kind.__hash__ is None

    def current(self) -> Any:
        return self if self.escaped is None else self.escaped

    def opened(self) -> Any:
        if not self.is_mutable:
            return self.opened_copy()
        if self.escaped is None:
            self.escaped = self.opened_copy()
        return self.escaped

    def opened_copy(self) -> Any:
        raise NotImplementedError

    def while_unchanged(self, entries: Sequence[Entry], summary: Callable[[], Any]) -> Iterator[Entry]:
        """An iterator over these entries, which raises Untraceable if the container's summary changes meanwhile."""
        if not self.is_mutable:
            return iter(entries)
        listed, expected = list(entries), summary()

        def checked() -> Iterator[Entry]:
            for entry in *listed, None:
                if self.escaped is not None or summary() != expected:
                    raise Untraceable(f"a {self.kind.__name__} may change while a loop runs over it")
                if entry:
                    yield entry

        return checked()

    def saved(self) -> Contents:
        """A copy of all that can change. Raises Unmergeable."""
        raise NotImplementedError

    def restore(self, saved: Contents) -> None:
        raise NotImplementedError

    def merge(self, before: Contents, after: Sequence[tuple[Condition, Contents]], *, in_any_order: bool) -> None:
        """Take on each of these contents under its condition. Raises Unmergeable.

        With `in_any_order`, the change is one of several that Python would make in the order of some set.
        """
        raise NotImplementedError


def current(value: Any) -> Any:
    return value.current() if isinstance(value, StandIn) else value


def opened(value: Any) -> Any:
    value = current(value)
    return value.opened() if isinstance(value, StandIn) else value


def are_same_entries(left: Sequence[Entry], right: Sequence[Entry]) -> bool:
    return len(left) == len(right) and all(
        first is second or (first[0] == second[0] and first[1] is second[1])
        for first, second in zip(left, right, strict=True)
    )
