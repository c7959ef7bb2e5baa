"""The task of a `FinitePuzzle`: its checked domains and moves, and how the changes of a move make the next state."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from puzzlekit.model.moves import move_meant, spelling
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.scenes import Cells
from puzzlekit.model.task import Task
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.text import brief

MOST_VALUES = 1 << 20
MOST_MOVES = 1 << 20


class FiniteHooks(Puzzle):
    """The interface through which the task calls the puzzle. `FinitePuzzle` implements and documents it."""

    @abstractmethod
    def moves(self) -> Iterable[Move]: ...

    @abstractmethod
    def apply(self, state: State, move: Move) -> Mapping[int, Any] | None: ...


class FiniteTask(Task):
    puzzle: FiniteHooks
    declares_states = True

    @cached_property
    def cells(self) -> Cells:
        """The layout of the default picture."""
        is_permutation = len(set(map(id, self.domains))) == 1 and len(set(self.start)) == len(self.start)
        return Cells(self.domains, by_value=is_permutation)

    @cached_property
    def moves(self) -> list[Move]:
        if not callable(self.puzzle.moves):
            raise PuzzleError(f"{self.name}.moves must be a method: def moves(self).")
        moves = list(islice(self.puzzle.moves(), MOST_MOVES + 1))
        if len(moves) > MOST_MOVES:
            raise PuzzleError(f"{self.name}.moves() lists over {MOST_MOVES} moves. Use a plain Puzzle.")
        return moves

    @cached_property
    def moves_by_text(self) -> dict[str, list[Move]]:
        by_text: dict[str, list[Move]] = {}
        for move in self.moves:
            by_text.setdefault(spelling(self.puzzle.format_move(move)), []).append(move)
        return by_text

    @cached_property
    def listed(self) -> dict[Move, list[Move]] | None:
        """Maps a move to all the listed moves that equal it. It is None if moves cannot be hashed."""
        equals: dict[Move, list[Move]] = {}
        try:
            for move in self.moves:
                equals.setdefault(move, []).append(move)
        except TypeError:
            return None
        return equals

    @cached_property
    def _move_types(self) -> set[type]:
        return set(map(type, self.moves))

    @cached_property
    def domains(self) -> list[dict[Any, tuple[int, Any]]]:
        """For each variable, a dict that maps a value to its index in the domain and the domain's own equal object.

        States hold only those objects, so `True` in place of `1` cannot make equal states behave differently.
        """
        name = self.name
        tables = {}  # by the id of a domain, as variables often share one
        domains = list(self.member("domains"))
        for position, domain in enumerate(domains):
            if id(domain) not in tables:
                try:
                    values = list(islice(domain, MOST_VALUES + 1))
                    table = {value: (index, value) for index, value in enumerate(values)}
                except TypeError as error:
                    raise PuzzleError(f"Domain {position} of {name} must list hashable values ({error}).") from None
                if not 0 < len(values) <= MOST_VALUES:
                    raise PuzzleError(f"Domain {position} of {name} must have from 1 to {MOST_VALUES} values.")
                if len(table) < len(values):
                    raise PuzzleError(f"Domain {position} of {name} has equal values: {brief(values)}. List each once.")
                tables[id(domain)] = table
        return [tables[id(domain)] for domain in domains]

    def code_of(self, state: State) -> tuple[int, ...]:
        """Return the index of each value in its domain."""
        return tuple([domain[value][0] for domain, value in zip(self.domains, state, strict=True)])

    def _outside(self, culprit: str, position: int, value: Any) -> PuzzleError:
        return PuzzleError(
            f"{culprit} sets variable {position} to {brief(value)}, "
            f"which is outside its domain {brief(list(islice(self.domains[position], 30)))}."
        )

    def changed(self, state: State, move: Move, changes: Any) -> State:
        """Return the next state, given the `changes` that `apply` returned. `move` is only for messages."""
        domains = self.domains
        after = list(state)
        if type(changes) is not dict and not isinstance(changes, Mapping):
            raise PuzzleError(
                f"{self.name}.apply returned {brief(changes)} for the move {brief(move)}. "
                "Return a dict {position: new value}, or None where the move is illegal."
            )
        for position, value in changes.items():
            try:
                if position < 0:
                    raise IndexError
                domain = domains[position]
            except (IndexError, TypeError):
                raise PuzzleError(
                    f"{self.name}.apply changes variable {brief(position)} for the move {brief(move)}, "
                    f"but variables are numbered from 0 to {len(domains) - 1}."
                ) from None
            try:
                after[position] = domain[value][1]
            except (KeyError, TypeError):
                culprit = f"In state {brief(state)}, the move {brief(move)} of {self.name}"
                raise self._outside(culprit, position, value) from None
        return tuple(after)

    def as_state(self, value: Any, role: str = "state") -> State:
        name, domains = self.name, self.domains
        if not isinstance(value, tuple | list) or len(value) != len(domains):
            raise PuzzleError(
                f"The {role} of {name} must be a tuple of {len(domains)} values, one for each domain, "
                f"not {brief(value)}."
            )
        self.hashable(tuple(value), role)
        for position, (part, domain) in enumerate(zip(value, domains, strict=True)):
            if part not in domain:
                raise self._outside(f"The {role} of {name}", position, part)
        return tuple(domain[part][1] for part, domain in zip(value, domains, strict=True))

    def step(self, state: State, requested: Move) -> tuple[Move, State] | None:
        if self.listed is None or self.has_own_moves:
            return super().step(state, requested)
        try:
            equals = self.listed[requested]
        except (KeyError, TypeError):
            return None
        meant = move_meant(requested, equals)
        if not meant and len(equals) == 1 and type(requested) not in self._move_types:
            meant = equals  # a solver may have a class of its own for moves
        changes = self.puzzle.apply(state, meant[0]) if meant else None
        return None if changes is None else (meant[0], self.changed(state, meant[0], changes))


def repeats_moves(task: Task) -> bool:
    """Whether the rules and the moves may differ in number, so that paths through the rules cannot be counted."""
    return not task.lists_moves or (isinstance(task, FiniteTask) and len(task.listed or ()) < len(task.moves))
