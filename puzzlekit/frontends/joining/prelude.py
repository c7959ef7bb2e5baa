"""Built-in functions, written in Python so that the interpreter can join the turns of their loops."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def for_each(items: Iterable[Any], action: Callable[[Any], object]) -> None:
    for item in items:
        action(item)


def mapped(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        yield function(item)


def filtered(test: Callable[[Any], Any] | None, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if item if test is None else test(item):
            yield item


def chained(iterables: Iterable[Iterable[Any]]) -> Iterator[Any]:
    for items in iterables:
        for item in items:  # noqa: UP028
            yield item


def priced(successors: Callable[[Any], Iterable[Any]], cost: Callable[[Any, Any], Any], state: Any) -> Iterator[Any]:
    for move, after in successors(state):
        yield move, after, cost(state, move)


def equals(left: Any, right: Any) -> Any:
    return left == right
