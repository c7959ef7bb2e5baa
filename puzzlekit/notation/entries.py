"""What a reader of move lists yields besides moves."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Entries = Callable[[], Iterator[Any]]  # gives the moves of a list afresh for each pass


class Unreadable(NamedTuple):
    """Stands in a move list where the text names no move."""

    reason: str
    code: str = "unreadable_move"  # or "cut_off", "no_moves", "claims_unsolvable"


class Written(NamedTuple):
    """A move that only the state where it is played can settle. `resolve` raises ValueError with the rule broken."""

    resolve: Callable[[Any], Any]
