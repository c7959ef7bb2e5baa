"""The state of a rod puzzle: immutable stacks of the user's own objects."""

from collections.abc import Iterable
from functools import cache
from string import ascii_uppercase
from typing import Any, ClassVar

from puzzlekit.support.errors import UsageError, suggestion


class Stack(tuple[Any, ...]):
    """The items on one rod: a tuple, bottom first. `push` and `pop` return new stacks.

    >>> Stack(["plate"]).push("cup").peek()
    'cup'
    """

    __slots__ = ()

    def push(self, item: Any) -> "Stack":
        """This stack with the item on top."""
        return Stack((*self, item))

    def pop(self) -> "Stack":
        """This stack without its top item."""
        self.peek()
        return Stack(self[:-1])

    def peek(self) -> Any:
        """The top item."""
        if not self:
            raise IndexError("the stack is empty")
        return self[-1]

    def is_empty(self) -> bool:
        return not self


class Stacks(tuple[Stack, ...]):
    """The state of a rod puzzle: one stack for each rod. Index it by position or by the rod's name."""

    __slots__ = ()
    names: ClassVar[tuple[str, ...]] = ()

    def __getitem__(self, rod: Any) -> Any:
        if isinstance(rod, str):
            if rod not in self.names:
                raise UsageError(f"There is no rod {rod!r}. {suggestion(rod, self.names)}")
            rod = self.names.index(rod)
        return super().__getitem__(rod)

    def __reduce__(self) -> tuple[Any, ...]:
        return stacks, (self.names, tuple(self))


@cache
def _named(names: tuple[str, ...]) -> type[Stacks]:
    """Return the subclass for these rods. The class holds the names, so a state takes no more memory than a tuple."""
    return type("Stacks", (Stacks,), {"__slots__": (), "names": names})


def stacks(names: tuple[str, ...], contents: Iterable[Iterable[Any]]) -> Stacks:
    """Build a state from the names of the rods and the items on each rod."""
    return _named(names)(map(Stack, contents))


def rod_names(count: int) -> tuple[str, ...]:
    """The default names of `count` rods: A to Z, then R27, R28 and so on."""
    return tuple(ascii_uppercase[rod] if rod < 26 else f"R{rod + 1}" for rod in range(count))
