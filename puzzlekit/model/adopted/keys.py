"""The stand-in for an adopted puzzle with a `key`. Its states are `Keyed`, and so are moves that are states."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from math import inf
from typing import Any

from puzzlekit.model.adopted.puzzle import Adopted, AdoptedTask
from puzzlekit.model.costs import same_cost
from puzzlekit.model.keyed import Keyed
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Step
from puzzlekit.support.errors import PuzzleError, wrong_guess_suppressed
from puzzlekit.support.text import brief

Key = Callable[[State], Any]
Successors = Callable[[State], Iterable[Any]]

_MOST_COMPARED = 100_000  # moves of one state, which may have infinitely many


def _keyed_pairs(successors: Successors, key: Key, state: Keyed) -> Iterator[tuple[Move, Keyed]]:
    for move, after in successors(state.value):
        yield move, Keyed(key(after), after)


def _keyed_triples(successors: Successors, key: Key, state: Keyed) -> Iterator[Step]:
    for move, after, cost in successors(state.value):
        yield move, Keyed(key(after), after), cost


def _keyed_states(successors: Successors, key: Key, state: Keyed) -> Iterator[tuple[Keyed, Keyed]]:
    for _, after in successors(state.value):
        keyed = Keyed(key(after), after)
        yield keyed, keyed


def _keyed_states_with_costs(successors: Successors, key: Key, state: Keyed) -> Iterator[Step]:
    for _, after, cost in successors(state.value):
        keyed = Keyed(key(after), after)
        yield keyed, keyed, cost


def _of_value(function: Callable[[State], Any], state: Keyed) -> Any:
    return function(state.value)


def _unwrapped(value: Any) -> Any:
    return value.value if type(value) is Keyed else value


class KeyedPuzzle(Adopted):
    # `start` and `goal` hold the author's values. The task wraps them, so that `key` runs under a call's limits.

    def __init__(self, own: Adopted) -> None:
        adoption = own.adoption
        assert adoption.key
        wrap: Callable[..., Any]
        if adoption.moves_are_states:
            wrap = _keyed_states_with_costs if adoption.has_costs else _keyed_states
        else:
            wrap = _keyed_triples if adoption.has_costs else _keyed_pairs
        members = {name: member for name, member in vars(own).items() if name not in ("format_state", "format_move")}
        members["successors"] = partial(wrap, own.successors, adoption.key)
        for name in members.keys() & {"is_goal", "heuristic"}:
            members[name] = partial(_of_value, members[name])
        super().__init__(adoption, members)
        self.own = own

    def is_goal(self, state: State) -> bool:
        return self.own.is_goal(state.value)

    def format_move(self, move: Move) -> str:
        return self.own.format_move(_unwrapped(move))

    def format_state(self, state: State) -> str:
        return self.own.format_state(_unwrapped(state))


def with_keys(puzzle: Puzzle) -> Puzzle:
    """Return the puzzle whose states a search can hash: this one, unless it has a key."""
    return KeyedPuzzle(puzzle) if type(puzzle) is Adopted and puzzle.adoption.key else puzzle


class KeyedTask(AdoptedTask):
    puzzle: KeyedPuzzle

    @property
    def own_puzzle(self) -> Adopted:
        return self.puzzle.own

    def overrides(self, name: str) -> bool:
        return super().overrides(name) or name in vars(self.puzzle.own)

    def own_state(self, state: State) -> State:
        return _unwrapped(state)

    def own_move(self, move: Move) -> Move:
        return _unwrapped(move)

    def _key(self, value: State) -> Any:
        assert self.puzzle.adoption.key
        return self.puzzle.adoption.key(value)

    def as_state(self, value: Any, role: str = "state") -> Any:
        keyed = self.hashable(value if type(value) is Keyed else Keyed(self._key(value), value), role)
        if role == "start" and self._key(keyed.value) != keyed.key:
            raise PuzzleError(
                f"The key of {brief(keyed)} differs from call to call. Build it from values that compare equal, "
                "such as tuples, and not from generators or new objects."
            )
        return keyed

    def hashable(self, value: Any, role: str = "state") -> Any:
        try:
            hash(value)
        except TypeError as error:
            raise PuzzleError(
                f"The key of the {role} {brief(value)} is not hashable ({error}). "
                "Make key return tuples, frozensets, texts or bytes at every depth."
            ) from None
        return value

    def _as_move(self, requested: Any) -> Move:
        """Wrap a move that is a state. For a value of which `key` can make nothing, return what matches no move."""
        if self.puzzle.adoption.moves_are_states:
            with wrong_guess_suppressed():
                return self.as_state(requested)
            return object()
        return requested

    def _step_by(self, state: State, requested: Move) -> Step | None:
        return super()._step_by(state, self._as_move(requested))

    def check_expansion(self, state: State, steps: list[Step], again: list[Step]) -> None:
        """A state keeps the hash of its first key, so only another call of `key` shows that the state has changed."""
        super().check_expansion(state, steps, again)
        for keyed in state, *(after for _, after, _ in steps):
            if self._key(keyed.value) != keyed.key:
                raise PuzzleError(f"{self.name} mutated a state. Copy a state before you change it, for each move.")

    def check_alike(self, first: State, second: State, passed: set[State]) -> None:
        """A search expands only one of the states that share a key, so its answer may be wrong if they differ.

        But many programs leave out the moves back to states on the way there, which no shortest solution needs.
        """
        same_key = f"{brief(first)} and {brief(second)} have the same key, but"
        advice = "Put into the key all that the moves and the goal depend on."
        if self.has_goal and bool(self.is_goal(first)) != bool(self.is_goal(second)):
            raise PuzzleError(f"{same_key} only one is a goal. {advice}")
        exits, others = self._exits(first), self._exits(second)
        if any(not same_cost(exits[after], others[after]) for after in (exits.keys() & others.keys()) - passed):
            raise PuzzleError(f"{same_key} their moves have different costs. {advice}")
        unshared = exits.keys() ^ others.keys()
        if unshared - passed:
            raise PuzzleError(f"{same_key} only one has a move to {brief((unshared - passed).pop())}. {advice}")
        if unshared:
            self.missing_moves = f"{same_key} only one has a move back to {brief(unshared.pop())}. Give every move."

    def _exits(self, state: State) -> dict[State, Any]:
        """Return the least cost of a move to each other state."""
        exits: dict[State, Any] = {}
        for _, after, cost in islice(self.steps(state), _MOST_COMPARED):
            if after != state and cost < exits.get(after, inf):
                exits[after] = cost
        return exits


KeyedTask.register_for(KeyedPuzzle)
