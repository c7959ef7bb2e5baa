"""Plays a solver's solution of one size through the puzzle's own code, to its end or to its first fault.

A short solution is played move by move. A long one is played as a graph of calls, each only once for each situation.
A call's *level* is the number of letters, from the bottom of the word, within which its moves change anything. The
letters above affect which moves are legal only through their context (see `checks/recursion`). So a call that meets
the same context and the same lower letters again is legal again, and is skipped. That takes a move's name to mean the
same, whatever the larger pieces are.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import attrs

from puzzlekit.checks.automata import DEAD, Automaton
from puzzlekit.checks.replay import Replay
from puzzlekit.frontends.pricing import exact_cost
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.notation.entries import Unreadable
from puzzlekit.proofs.encodings import Words
from puzzlekit.proofs.solvers.templates import NamedMove
from puzzlekit.proofs.user_solvers.calls import Call, Raised
from puzzlekit.proofs.user_solvers.sources import NoSuchSolver, playable
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.text import brief, counted, printable, shorten


class Fault(NamedTuple):
    """Why a solution fails, in the terms of `verify`."""

    verdict: str
    code: str
    reason: str
    move: str | None = None  # the text of an illegal move


class Run(NamedTuple):
    """What a solver does at one size. If it has a fault, the length and the cost are those of the moves before it."""

    length: int
    cost: Any  # an integer or a fraction
    fault: Fault | None = None
    is_cut_short: bool = False  # whether the solver had more moves than were played

    @property
    def gives_up(self) -> bool:
        """Whether the solver raises or stops before its first move, which is right where there is no solution."""
        return self.fault is not None and not self.length and self.fault.verdict != "illegal"

    @property
    def fails(self) -> bool:
        """Whether the solver is wrong here, whatever the minimum is."""
        return self.fault is not None and not self.gives_up


class OutsideWords(Exception):
    """The solver reaches a state that has no word."""


@attrs.frozen(eq=False)
class Played:
    """A move or a call, as it was played in one situation."""

    level: int
    after: tuple[int, ...]  # the letters within the level, at its end
    steps: tuple["Played", ...] | None  # None for a move
    length: int
    cost: Any


def replayed(task: Task, moves: Iterable[Any], most: int, tick: Callable[[], None]) -> Run:
    """Play at most so many moves, one by one. A move may be a `Raised`."""
    latest = None

    def entries() -> Iterator[Any]:
        nonlocal latest
        for latest in moves:
            yield _entry(task, latest)

    replay = _ExactReplay(task, entries()).run(tick, most)
    if replay.played == most:
        return Run(replay.played, replay.cost, is_cut_short=True)
    return _run_of(replay, latest)


def _entry(task: Task, move: Any) -> Any:
    if type(move) is not Raised:
        return playable(move, task.puzzle)
    if isinstance(move.error, NoSuchSolver):
        return Unreadable("The puzzle does not offer the solver at this size.", "no_solver")
    return Unreadable(f"The solver raises {brief(move.error)}.", "solver_error")


def _run_of(replay: Replay, latest_move: Any) -> Run:
    """Judge a replay that has ended."""
    fault = None
    if replay.failure and replay.code == "illegal_move":
        text = brief(latest_move)
        with wrong_guess_suppressed():  # the value may be nothing like a move
            text = str(replay.puzzle.format_move(latest_move))
        fault = Fault("illegal", replay.code, replay.failure, text)
    elif replay.failure:
        fault = Fault("incomplete", replay.code, f"{replay.failure} That is after {counted(replay.played, 'move')}.")
    elif not replay.solved:
        state = shorten(replay.puzzle.format_state(replay.state))
        reason = f"After {counted(replay.played, 'legal move')} the state is {state}, which is not a goal."
        fault = Fault("incomplete", "goal_not_reached", reason)
    return Run(printable(replay.played), replay.cost, fault)


class _ExactReplay(Replay):
    """Adds up the fractions that the costs stand for, so that no waste can pass for a rounding error."""

    def _cost(self, move: Any, after: State) -> Any:
        return exact_cost(super()._cost(move, after))


class _Stopped(Exception):
    """A move has failed."""


class CallPlayer:
    """Plays one graph of calls. `moves` is an automaton of the legal moves at this size, and gives the contexts.

    Attributes:
        start: the word of the start.
    """

    def __init__(self, task: Task, words: Words, moves: Automaton, tick: Callable[[], None]) -> None:
        self._task = task
        self._words = words
        self._arcs = moves.arcs
        self._tick = tick
        self.start = self._word = self._word_of(task.start)
        self._replay = _ExactReplay(task, ())  # holds the count and the cost of the moves so far
        self._is_state_stale = False  # whether calls were skipped since the replay's state was set
        self._latest_move: Any = None
        self._known: dict[Call, dict[int, dict[tuple[int, tuple[int, ...]], Played]]] = {}  # by level and situation

    def play(self, root: Call) -> tuple[Run, Played | None]:
        """Return the run, and the played call unless there is a fault. Raises OutsideWords."""
        try:
            played = self._play_call(root)
        except _Stopped:
            return _run_of(self._replay, self._latest_move), None
        self._refresh_state()
        run = _run_of(self._replay, None)
        return run, None if run.fault else played

    def _word_of(self, state: State) -> tuple[int, ...]:
        word = self._words.word_of(state)
        if word is None:
            raise OutsideWords
        return tuple(word)

    def _refresh_state(self) -> None:
        if self._is_state_stale:
            self._replay.state = self._words.state_of(self._word)
            self._is_state_stale = False

    def _situation(self, word: tuple[int, ...], level: int) -> tuple[int, tuple[int, ...]]:
        """Return the context of a word's lowest letters, and those letters."""
        depth = len(word) - level
        context = 0
        for letter in word[:depth]:
            context = self._arcs.get((context, (letter, letter)), DEAD)
        return context, word[depth:]

    def _play_call(self, call: Call) -> Played:
        before = self._word
        by_level = self._known.setdefault(call, {})
        for level, by_situation in by_level.items():
            if played := by_situation.get(self._situation(before, level)):
                self._word = before[: len(before) - level] + played.after
                self._is_state_stale = True
                self._replay.played += played.length
                self._replay.cost += played.cost
                return played
        self._tick()
        steps = [self._play_call(step) if type(step) is Call else self._play_move(step) for step in call.steps]
        level = max((step.level for step in steps), default=0)
        cost = sum(step.cost for step in steps)
        length = sum(step.length for step in steps)
        played = Played(level, self._word[len(before) - level :], tuple(steps), length, cost)
        by_level.setdefault(level, {})[self._situation(before, level)] = played
        return played

    def _play_move(self, move: Any) -> Played:
        self._refresh_state()
        replay = self._replay
        self._latest_move = move.name if type(move) is NamedMove else move
        cost_before = replay.cost
        replay.remaining = iter([_entry(self._task, move)])
        cost = replay.run().cost - cost_before
        if replay.failure:
            raise _Stopped
        before, after = self._word, self._word_of(replay.state)
        self._word = after
        depth = next((at for at, letter in enumerate(after) if letter != before[at]), len(after))
        return Played(len(after) - depth, after[depth:], None, 1, cost)
