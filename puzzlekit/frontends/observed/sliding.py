"""Observes moves that swap items with a blank, and whose legality depends only on where the blanks are.

A state may also say where its blank is, beside the board. Only its largest part, the board, is then observed.
"""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from puzzlekit.frontends.observed.items import Items, items_of, labelled_parts, observable
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.support.errors import Untraceable

_MOST_MOVES = 64  # in one state
_MOST_BLANK_SETS = 2000


class Slide(NamedTuple):
    blanks: tuple[int, ...]  # their positions before the move
    sources: dict[int, int]  # where each position that changes gets its item
    cost: Any


class Sliding(NamedTuple):
    board_of: Callable[[State], Items]  # takes what is `observable` of a state
    blank: Any
    slides: list[Slide]


def observe_slides(task: Task, tick: Callable[[], None]) -> Sliding:
    """Expands one state for each set of blank positions. Raises Untraceable if the moves are not of that kind."""
    start = observable(task.start)
    near = [observable(after) for _, after in islice(task.successors(task.start), _MOST_MOVES + 1)]
    if not 1 < len(near) <= _MOST_MOVES:
        raise Untraceable("it has too few moves, or too many")
    board_of = _board_reader(start, near)
    board = board_of(start)
    moved = [{item for item, other in zip(board, board_of(after), strict=True) if item != other} for after in near]
    always_moved = set.intersection(*moved)
    if len(always_moved) != 1:
        raise Untraceable("no one item takes part in every move")
    (blank,) = always_moved

    def blanks_in(board: Items) -> tuple[int, ...]:
        return tuple(position for position, item in enumerate(board) if item == blank)

    slides, queue, seen = [], [task.start], {blanks_in(board)}
    for state in queue:
        tick()
        board = board_of(observable(state))
        for _, after, cost in islice(task.steps(state), _MOST_MOVES):
            changed_board = board_of(observable(after))
            slides.append(Slide(blanks_in(board), _sources(board, changed_board), cost))
            if blanks_in(changed_board) not in seen:
                seen.add(blanks_in(changed_board))
                queue.append(after)
        if len(queue) > _MOST_BLANK_SETS:
            raise Untraceable("its blanks can be in too many places")
    return Sliding(board_of, blank, slides)


def _board_reader(start: State, near: list[State]) -> Callable[[State], Items]:
    sizes = [len(items_of(part)) for _, part in labelled_parts(start) or ()]

    def largest_part(state: State) -> Items:
        _, part = (labelled_parts(state) or ())[sizes.index(max(sizes))]
        return items_of(part)

    for reader in [items_of, largest_part] if sizes else []:
        if all(Counter(reader(after)) == Counter(reader(start)) for after in near):
            return reader
    raise Untraceable("a move does more than rearrange items")


def _sources(before: Items, after: Items) -> dict[int, int]:
    if Counter(before) != Counter(after):
        raise Untraceable("a move does more than rearrange items")
    changed = [position for position, item in enumerate(before) if item != after[position]]
    unused, sources = changed.copy(), {}
    for target in changed:
        sources[target] = next(source for source in unused if before[source] == after[target])
        unused.remove(sources[target])
    return sources
