"""Lazy lists of moves, and closed-form solvers, which produce a solution by a rule and not by search."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from puzzlekit.support.text import counted, printable


class Moves:
    """A list of moves that is produced as it is read, and can be read again.

    It has `length` and does not support `len()`, which cannot return 2**63 or more.
    """

    def __init__(self, moves: Callable[[], Iterable[Any]], length: int | Callable[[], int] | None = None) -> None:
        self._moves = moves
        self._length = length

    def __iter__(self) -> Iterator[Any]:
        return iter(self._moves())

    @property
    def states_length(self) -> bool:
        """Whether a length was given, so that `length` need not count the moves."""
        return self._length is not None

    @cached_property
    def length(self) -> int:
        """The number of moves."""
        length = self._length() if callable(self._length) else self._length
        return printable(sum(1 for _ in self) if length is None else length)  # type: ignore[no-any-return]

    def run(self, on_move: Callable[[Any], object]) -> None:
        """Call `on_move(move)` for each move in turn, say to move objects of your own."""
        for move in self:
            on_move(move)

    def __repr__(self) -> str:
        size = counted(self.length, "move") if self.states_length else "moves"
        return f"<{size}: {_first_few(self)}>"


class States:
    """The states along a solution. Like its moves, they are produced as they are read, and can be read again."""

    def __init__(self, states: Callable[[], Iterable[Any]]) -> None:
        self._states = states

    def __iter__(self) -> Iterator[Any]:
        return iter(self._states())

    def __repr__(self) -> str:
        return f"<states: {_first_few(self)}>"


def _first_few(items: Iterable[Any]) -> str:
    shown = [str(item) for item in islice(items, 4)]
    if len(shown) == 4:
        shown[-1] = "..."
    return ", ".join(shown)


class Solver(Moves):
    """A closed form: a callable that takes no argument and yields moves.

    Args:
        moves: the callable.
        length: the exact number of moves, or a function that computes it. `verify` checks it.
        proved: a theorem says that these moves are legal and shortest. `solve` then uses the solver by default and
            streams it unchecked. `verify` ignores this flag.

    >>> countdown = Solver(lambda: range(3, 0, -1), length=3)
    >>> list(countdown()), countdown.length
    ([3, 2, 1], 3)
    """

    def __init__(
        self, moves: Callable[[], Iterable[Any]], length: int | Callable[[], int] | None = None, *, proved: bool = False
    ) -> None:
        super().__init__(moves, length)
        self.proved = proved

    def __call__(self) -> Iterator[Any]:
        return iter(self)

    @property
    def function(self) -> Callable[[], Iterable[Any]]:
        """The callable that yields the moves."""
        return self._moves

    def unproved(self) -> "Solver":
        """Return a solver with the same moves and length that is not marked as proved."""
        return Solver(self._moves, self._length)
