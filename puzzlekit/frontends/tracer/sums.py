"""Defers sums over many variables. To add them up at once would take a path for each combination of their values."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from puzzlekit.frontends.tracer.path import Deferred, TracePath, Unknown

_COMPARISONS = {operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge}


class Sum(Deferred):
    """A known integer plus unknown integers. A comparison forks on terms until the rest cannot change its outcome."""

    __slots__ = ("_known", "_path", "_terms", "_value")

    def __init__(self, path: TracePath, known: int, terms: list[Unknown]) -> None:
        self._path = path
        self._known = known
        self._terms = terms
        self._value: int | None = None  # kept, so that one sum stays one object

    def settled(self) -> int:
        if self._value is None:
            self._value = self._known + sum(int(self._path.real(term)) for term in self._terms)
        return self._value

    def __bool__(self) -> bool:
        return bool(self.compared(operator.ne, 0))

    def compared(self, comparison: Callable[[Any, Any], Any], other: Any, *, on_the_right: bool = False) -> Any:
        """`comparison(self, other)`, or `comparison(other, self)` if this sum is `on_the_right`."""

        def holds(total: int) -> Any:
            return comparison(other, total) if on_the_right else comparison(total, other)

        if type(other) is not int or comparison not in _COMPARISONS:
            other = self._path.real(other)
            return holds(self.settled())
        options = [self._path.possible(term).values() for term in self._terms]
        least = self._known + sum(map(min, options))
        most = self._known + sum(map(max, options))
        for term, values in zip(self._terms, options, strict=True):
            if holds(least) == holds(most) and not least < other < most:
                break
            value = self._path.real(term)
            least += value - min(values)
            most += value - max(values)
        return holds(least)


def _is_unknown_integer(item: Any) -> bool:
    return type(item) is Unknown and all(type(value) in (int, bool) for value in item.values.values())


def total(path: TracePath, items: Iterator[Any]) -> Any:
    """`sum(items)`."""
    known: Any = 0
    terms: list[Unknown] = []
    has_only_integers = True
    for item in items:
        if type(known) is int and _is_unknown_integer(item):
            terms.append(item)
            continue
        item = path.real(item)
        if terms and type(item) not in (int, bool):  # only integers may be added out of order
            known = Sum(path, known, terms).settled()
            terms = []
        known = known + item
        if has_only_integers and type(known) in (float, complex):  # from Python 3.12, sum is more exact than +
            return sum(map(path.real, items), known)
        has_only_integers &= type(item) in (int, bool)
    return Sum(path, known, terms) if terms else known
