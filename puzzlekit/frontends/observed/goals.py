"""Finds goal states for a puzzle that has only `is_goal`, by trying tidy arrangements of the start's items."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import permutations

from puzzlekit.frontends.observed.items import Items, items_of, with_items
from puzzlekit.frontends.shapes.domains import order_key
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.support.errors import wrong_guess_suppressed

_MOST_COLOURS = 6  # that are tried in every order


def goal_states(task: Task, tick: Callable[[], None], fixed: Collection[int] = ()) -> list[State]:
    """Some of the puzzle's goals. No move changes the items at the `fixed` positions."""
    if task.names_a_goal:
        return [task.goal]
    start, goals = task.own_state(task.start), []
    arrangements: Iterable[Items] = ()
    with wrong_guess_suppressed():  # the items may not be hashable
        arrangements = dict.fromkeys(_tidy_arrangements(items_of(start), fixed))
    for items in arrangements:
        tick()
        with wrong_guess_suppressed():
            state = task.as_state(with_items(start, items))
            if task.is_goal(state):
                goals.append(state)
    return goals


def _tidy_arrangements(items: Items, fixed: Collection[int]) -> Iterator[Items]:
    """The items in order, with the least perhaps last, as a blank is; or in blocks of one colour each."""
    counts = Counter(items)
    size = max(counts.values(), default=1)
    if size == 1 or min(counts.values()) < size:
        unsigned = [abs(item) if type(item) is int else item for item in items]
        for ordered in tuple(sorted(items, key=order_key)), tuple(sorted(unsigned, key=order_key)):
            yield from (ordered, ordered[::-1], ordered[1:] + ordered[:1])
        return
    centres = {position // size: items[position] for position in sorted(fixed)}
    orders: Iterator[Items]
    if len(centres) == len(counts):
        orders = iter([tuple(centres.values())])
    elif len(counts) <= _MOST_COLOURS:
        orders = permutations(sorted(counts, key=order_key))
    else:
        orders = iter([tuple(sorted(counts, key=order_key))])
    for colours in orders:
        yield tuple(colour for colour in colours for _ in range(size))
