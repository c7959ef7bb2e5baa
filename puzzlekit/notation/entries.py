"""The entries that a list of moves may hold in place of a move. A replay knows how to handle each."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Entries = Callable[[], Iterator[Any]]  # each call starts a new pass over a list's entries


class Unreadable(NamedTuple):
    """Stands for text that should be a move but cannot be read as one. A replay stops there, with this reason."""

    reason: str
    code: str = "unreadable_move"  # or "cut_off", "no_moves", "claims_unsolvable"


class DeferredMove(NamedTuple):
    """A move that can be identified only in the state where it is played, such as "move the top disk of A to C".

    `resolve(state)` returns the move, or raises ValueError with the rule that the move would break.
    """

    resolve: Callable[[Any], Any]
