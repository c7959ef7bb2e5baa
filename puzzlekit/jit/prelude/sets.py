"""Models of the methods of set and frozenset. The classes only group functions, and `self` is the real set."""

from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.shapes import SET_ORDER


def members(items: Any, adding: bool = True) -> Any:
    """Return the items as a set or frozenset. Without `adding`, it may lack items that no set has ever held."""
    if (found := p.as_set(items)) is not None:
        return found
    collected = p.new_set()
    for item in items:
        p.update("or", collected, p.singleton(item, adding))
    return collected


class FrozenSetMethods:
    def union(self: Any, *others: Any) -> Any:
        result = frozenset(self)
        for other in others:
            result = result | members(other)
        return p.copy_set(result, type(self))

    def intersection(self: Any, *others: Any) -> Any:
        result = frozenset(self)
        for other in others:
            result = result & members(other, False)
        return p.copy_set(result, type(self))

    def difference(self: Any, *others: Any) -> Any:
        result = frozenset(self)
        for other in others:
            result = result - members(other, False)
        return p.copy_set(result, type(self))

    def symmetric_difference(self: Any, other: Any) -> Any:
        return self ^ members(other)

    def issubset(self: Any, other: Any) -> Any:
        return self <= members(other, False)

    def issuperset(self: Any, other: Any) -> Any:
        return self >= members(other)

    def isdisjoint(self: Any, other: Any) -> bool:
        return not self & members(other, False)

    def copy(self: Any) -> Any:
        return p.copy_set(self, type(self))

    def __contains__(self: Any, item: Any) -> bool:
        return item in self


class SetMethods(FrozenSetMethods):
    def add(self: Any, item: Any) -> None:
        p.update("or", self, p.singleton(item, True))

    def discard(self: Any, item: Any) -> None:
        p.update("sub", self, p.singleton(item, False))

    def remove(self: Any, item: Any) -> None:
        p.require(item in self, "raises KeyError")
        self.discard(item)

    def pop(self: Any) -> Any:
        p.require(len(self) == 1, SET_ORDER)
        (item,) = self
        self.clear()
        return item

    def clear(self: Any) -> None:
        p.update("and", self, frozenset())

    def update(self: Any, *others: Any) -> None:
        for other in others:
            if (found := p.as_set(other)) is not None:
                p.update("or", self, found)
            else:
                for item in other:
                    self.add(item)

    def intersection_update(self: Any, other: Any) -> None:
        p.update("and", self, members(other, False))

    def difference_update(self: Any, other: Any) -> None:
        p.update("sub", self, members(other, False))

    def symmetric_difference_update(self: Any, other: Any) -> None:
        p.update("xor", self, members(other))

    def __ior__(self: Any, other: Any) -> Any:
        p.update("or", self, other)
        return self

    def __iand__(self: Any, other: Any) -> Any:
        p.update("and", self, other)
        return self

    def __isub__(self: Any, other: Any) -> Any:
        p.update("sub", self, other)
        return self

    def __ixor__(self: Any, other: Any) -> Any:
        p.update("xor", self, other)
        return self
