"""The base class of every puzzle."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from puzzlekit.model.forms import Form
from puzzlekit.model.members import Members
from puzzlekit.model.moves import MoveText
from puzzlekit.model.scenes import Shape, text_scene
from puzzlekit.support.errors import PuzzleError, UsageError
from puzzlekit.support.text import brief

State: TypeAlias = Any
Move: TypeAlias = Any


class Puzzle:
    """Any puzzle: define `start`, `successors`, and either `goal` or `is_goal`.

    States must be hashable and compare by value. Methods must be pure. Moves need not be reversible.
    Any name that begins with an underscore is yours.

    >>> import attrs, puzzlekit
    >>> @attrs.frozen
    ... class Doubling(Puzzle):
    ...     goal: int
    ...     start = 1
    ...     def successors(self, state):
    ...         yield "add 1", state + 1
    ...         yield "double", state * 2
    >>> puzzlekit.distance(Doubling(100)).distance
    8
    """

    if TYPE_CHECKING:  # absent at run time, so that a subclass may make them fields

        @property
        def start(self) -> State: ...
        @property
        def goal(self) -> State: ...

    def successors(self, state: State) -> Iterable[tuple[Any, ...]]:
        """Yield `(move, next_state)` for each legal move, or `(move, next_state, cost)` for each."""
        raise PuzzleError(f"{type(self).__name__} needs a method successors(state) that yields (move, next_state).")

    def is_goal(self, state: State) -> bool:
        """Whether the puzzle is solved. By default, whether the state equals `goal`."""
        return bool(state == Members.of(self).goal)

    if TYPE_CHECKING:

        @property
        def solvers(self) -> Mapping[str, Callable[[], Iterable[Move]]]:
            """Closed forms by name. Each takes no argument and yields moves; a `Solver` also knows its length."""

    else:
        solvers = MappingProxyType({})  # no property, so that an `__init__` may assign to it

    def cost(self, state: State, move: Move) -> float:
        """What a move costs; never negative. Where this is overridden, distances are total costs.

        A puzzle whose `successors` yields the costs leaves this method out.
        """
        return 1

    def heuristic(self, state: State) -> float:
        """An estimate of the distance to a goal that is never too high; infinity where no goal can be reached.

        Searches check that it is 0 at a goal, and that no move lowers it by more than the move's cost. A result that
        used it says so. `puzzlekit.testing.check_heuristic` tests it in every state of a small instance.
        """
        return 0

    def predecessors(self, state: State) -> Iterable[tuple[Move, State]]:
        """Yield `(move, previous_state)` for each move that leads here, so that a search can run from both ends.

        Searches check it against `successors`, and a result that used it says so. A puzzle that can be traced
        does not need it.
        """
        raise PuzzleError(f"{type(self).__name__} has no method predecessors(state).")

    def format_move(self, move: Move) -> str:
        """A move as one line of text."""
        return str(move)

    def parse_move(self, text: str) -> Move:
        """The move that a text names; raises ValueError if none. By default it is matched against `format_move`."""
        return MoveText(text)

    @property
    def forms(self) -> Sequence[Form]:
        """Further ways to write a move, which `verify` reads too."""
        return ()

    @property
    def metric(self) -> str:
        """The unit of a distance, such as "moves". Results report it."""
        return "cost" if Members.of(self).has_costs else "moves"

    def format_state(self, state: State) -> str:
        """A state as text."""
        return str(state)

    def parse_state(self, text: str) -> State:
        """The state that a text names; raises ValueError if none. By default it reads a Python literal."""
        from ast import literal_eval

        try:
            return literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise UsageError(f"{brief(text)} is not a Python literal. Define parse_state(text) to read it.") from None

    def why_illegal(self, state: State, move: Move) -> str | None:
        """The rule that an illegal move breaks, as a sentence. None gives a list of the legal moves instead."""
        return None

    def why_unsolvable(self) -> str | None:
        """A sentence that argues, for example by parity, that no solution exists; or None.

        A short search first tries to refute the argument. A result that relies on the argument says so.
        """
        return None

    def draw(self, state: State) -> Iterable[Shape]:
        """The shapes that show a state. By default, its text."""
        return text_scene(self.format_state(state))
