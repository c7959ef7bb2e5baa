"""Plays moves through the puzzle's own code."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Final

from puzzlekit.model.costs import plus
from puzzlekit.model.forms import Idle
from puzzlekit.model.moves import MoveText
from puzzlekit.model.printed import move_printed_as, printed_moves
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief, printable, shorten
from puzzlekit.notation.entries import Unreadable, Written

_START: Final = object()  # None may be a state

Steps = dict[tuple[State, int], tuple[Move, tuple[Move, State]]]


class Replay:
    """Iterate over it to play the moves. It stops at the first that fails, and then `failure` says why."""

    def __init__(self, task: Task, moves: Iterable[Move], start: State = _START, known: Steps | None = None) -> None:
        """`known` keeps legal steps from one replay to the next."""
        self._known = known
        self.task, self.puzzle, self.remaining = task, task.puzzle, iter(moves)
        self.state = task.start if start is _START else start
        self.played = 0
        self.cost: float = 0
        self.failure: str | None = None
        self.code = "illegal_move"  # of the failure

    def __iter__(self) -> Iterator[Move]:
        task, weighted, known = self.task, self.task.has_costs, self._known
        for entry in self.remaining if self.failure is None else ():
            if known is None:
                step = self._step(entry)
            elif found := known.get(key := (self.state, id(entry))):
                step = found[1]
            elif step := self._step(entry):
                known[key] = entry, step  # with the entry, so that its id stays its own
            if step is None:
                return
            move, after = step
            self.cost = plus(self.cost, task.cost(self.state, move)) if weighted else self.cost + 1
            self.state = after
            self.played += 1
            yield move

    def _step(self, move: Move) -> tuple[Move, State] | None:
        """The puzzle's own move and the state after it; or None, with the failure set."""
        if type(move) is Unreadable:
            self.failure, self.code = move
            return None
        if type(move) is Written:
            try:
                move = move.resolve(self.state)
            except ValueError as rule:
                self.failure = f"Move {self.played + 1} is illegal: {str(rule).rstrip('.')}."
                return None
        if type(move) is Idle:
            return move.move, self.state
        step = self._step_by_text(move) if type(move) is MoveText else self.task.step(self.state, move)
        if step is None:
            self.failure = f"Move {self.played + 1} is illegal: {self._broken_rule(move).rstrip('.')}."
        return step

    def run(self, tick: Callable[[], None] = lambda: None, most: int | None = None) -> "Replay":
        for _ in islice(self, most):
            if not self.played & 255:
                tick()
        return self

    @property
    def solved(self) -> bool:
        return self.failure is None and bool(self.task.is_goal(self.state))

    def _step_by_text(self, text: MoveText) -> tuple[Move, State] | None:
        found = move_printed_as(text, printed_moves(self.task, self.state), self.task, self.state)
        return (found.move, found.after) if found else None

    def _broken_rule(self, move: Move) -> str:
        if type(move) is not MoveText and (rule := self.puzzle.why_illegal(self.state, move)):
            return rule
        legal = [self.puzzle.format_move(option) for option, _ in islice(self.puzzle.successors(self.state), 20)]
        options = f"the legal moves are {shorten(', '.join(legal), 200)}" if legal else "no move is legal"
        shown = str(move) if isinstance(move, str) else printable(move)
        return f"{brief(shown)} cannot be played in {shorten(self.puzzle.format_state(self.state))}; {options}"
