"""`verify`."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from math import inf
from typing import Any, Unpack

from puzzlekit.analysis.session import MOST_REPLAYED, Options, Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.costs import cheaper, excess, plus, same_cost
from puzzlekit.model.errors import InternalError, LimitReached, PuzzleError, UsageError
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.results import Verification
from puzzlekit.model.solver import Moves
from puzzlekit.model.text import counted, printable, shorten
from puzzlekit.notation.reader import Listing, Reader, rereadable

SECONDS_FOR_CONTEXT = 3.0  # spent on distances when the verdict does not depend on them


def verify(
    puzzle: Puzzle,
    moves: Any = None,
    *,
    solver: str | None = None,
    reading: str | Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Replay a solution and compare it with the minimum, which always comes from a search.

    Args:
        moves: an iterable of moves or of their texts; one text; or the `pathlib.Path` of a file.
        solver: the name of one of the puzzle's solvers, in place of `moves`.
        reading: pins the conventions of a text: "from-0" or "from-1", "items" or "steps", "blank" or "tile".

    >>> from puzzlekit.puzzles import Rings
    >>> print(verify(Rings(4), solver="gray"))
    optimal: 10 moves, and no solution is shorter.
    >>> print(verify(Rings(3), ["down 3"]))
    illegal: Move 1 is illegal: ring 3 can move only when ring 2 is on and all lower rings are off.
    """
    if (moves is None) == (solver is None):
        raise UsageError("Give either moves (--moves FILE) or a solver (--solver NAME) to verify.")
    return Judge(Session(puzzle, **options), reading).judge(rereadable(moves), solver)


class Judge:
    """Gives verdicts on solutions of one puzzle."""

    def __init__(self, session: Session, reading: str | Iterable[str] | None = None) -> None:
        self.session, self.puzzle, self.budget = session, session.puzzle, session.budget
        self.task, self._reading = session.task, reading

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.puzzle, self._reading, self.budget.tick)

    def distance(self, state: State, at_most: float | None = None) -> float | None:
        """None if no goal can be reached. `at_most` is the cost of a solution that is in hand."""
        route = self.session.shortest(state, with_moves=False, known=inf if at_most is None else at_most)
        return route.distance if route else None

    def confirm(self, minimum: float) -> None:
        """See a shortest solution replay before another is called long."""
        if minimum <= MOST_REPLAYED:
            self.session.minimum(self.task.start)

    def judge(self, moves: Any, solver: str | None = None) -> Verification:
        replay = None
        try:
            with self.session.limited():
                reader = self._reader  # which checks the reading, even for a solver
                listed = reader.read(moves) if solver is None else self.session.solver(solver)
                replay = Replay(self.task, listed)
                solved = replay.run(self.budget.tick).solved
                length = _length(listed, replay, countable=solver is None)
        except LimitReached as stop:
            legal = counted(replay.played if replay else 0, "move")
            reason = f"The first {legal} are legal; the limit on {stop.limit} stopped the replay."
            fields: dict[str, Any] = {"verdict": "unknown", "code": "limit", "reason": reason, "limit": stop.limit}
            return Verification(**fields, **self.session.statistics(searched=False))
        if replay.failure is None and listed.states_length and listed.length != replay.played:
            claimed = counted(listed.length, "move")
            raise PuzzleError(f"The solver {solver!r} claims {claimed} but makes {replay.played}.")
        fields = self._solution(listed, replay) if solved else self._failure(replay)
        if isinstance(listed, Listing) and (text := listed.text):
            notes = [*text.notes, *(() if solved else self._other_readings(moves, text.rivals))]
            fields |= {"reading": tuple(text.reading), "candidates": text.candidates}
            fields["notes"] += tuple(notes)
            if fields["code"] == "goal_not_reached" and text.cut_short:
                fields["code"] = "cut_off"
        if rests_on := self.session.rests_on:
            fields["rests_on"] = rests_on
            fields["reason"] += f" The minimum rests on the puzzle's own {' and '.join(rests_on)}."
        return Verification(cost=replay.cost, length=length, metric=self.puzzle.metric, **fields)

    def _other_readings(self, moves: Any, rivals: list[str]) -> list[str]:
        """The verdict stands, but the user should know."""
        notes = []
        for word in rivals:
            with suppress(LimitReached), self.session.limited():
                if Replay(self.task, self._reader.under(word).read(moves)).run(self.budget.tick).solved:
                    notes.append(f"With --reading {word} these moves would solve the puzzle.")
        return notes

    def _failure(self, replay: Replay) -> dict[str, Any]:
        puzzle = self.puzzle
        fields: dict[str, Any] = {"code": replay.code, "reason": replay.failure, "first_error": replay.played + 1}
        if replay.failure is None or replay.code == "cut_off":
            state, solved = shorten(puzzle.format_state(replay.state)), puzzle.is_goal(replay.state)
            reason = f"After {counted(replay.played, 'legal move')} the state is {state}"
            reason = f"{replay.failure or ''} {reason}{'' if solved else ', which is not a goal'}.".lstrip()
            code = "cut_off" if replay.failure else "goal_not_reached"
            fields = {"verdict": "incomplete", "code": code, "reason": reason}
        else:
            fields["verdict"] = "illegal" if replay.code == "illegal_move" else "malformed"
        if argument := self.session.why_unsolvable():
            fields |= {"unsolvable": True, "rests_on": ("why_unsolvable",)}
            fields["reason"] += f" The puzzle has no solution. {argument}"
            return fields | self.session.statistics(searched=False)
        with suppress(LimitReached), self.budget.at_most(SECONDS_FOR_CONTEXT), self.session.limited():
            minimum = self.distance(self.task.start)
            fields |= {"minimum": minimum, "lower_bound": minimum, "unsolvable": minimum is None}
            if minimum is None:
                fields["reason"] += " The puzzle has no solution."
            else:
                fields["distance_left"] = self.distance(replay.state) if replay.played else minimum
        return fields | self.session.statistics()

    def _solution(self, listed: Moves, replay: Replay) -> dict[str, Any]:
        session, weighted, metric = self.session, self.task.has_costs, self.puzzle.metric
        size = counted(replay.played, "move")
        size += f" costing {replay.cost}" if weighted else "" if metric == "moves" else f" ({metric})"
        fields: dict[str, Any] = {"unsolvable": False, "distance_left": 0}
        try:
            minimum = self.distance(self.task.start, at_most=replay.cost)
        except LimitReached as stop:
            if cheaper(minimum := session.engine.tally.bound, replay.cost):
                stopped = f"The search hit its limit on {stop.limit}: the minimum is at least {minimum}."
                fields |= {"verdict": "legal", "code": "minimum_unknown", "reason": f"{size} reach the goal. {stopped}"}
                return fields | {"lower_bound": minimum, "limit": stop.limit} | session.statistics()
        fields |= {"minimum": minimum, "lower_bound": minimum, **session.statistics()}
        if minimum is not None and same_cost(minimum, replay.cost):
            reason = f"{size}, and no solution is {'cheaper' if weighted else 'shorter'}."
            return fields | {"verdict": "optimal", "code": "optimal", "reason": reason, "excess": 0}
        if minimum is None or cheaper(replay.cost, minimum):
            if session.rests_on:
                culprit = f"{self.task.name}.{session.rests_on[0]}"
                raise PuzzleError(f"{culprit} is wrong: the search that trusted it missed a solution of {size}.")
            raise InternalError(
                f"{size} solve the puzzle, yet the {session.engine.name} engine found nothing as short. "
                "If the puzzle's methods are pure, this is a fault in puzzlekit."
            )
        reason = f"{size}, but the minimum is {printable(minimum)}."
        try:
            with session.limited():
                self.confirm(minimum)
                fields["first_wasted"] = self._first_wasted(listed, replay.played, minimum)
            reason += f" Move {fields['first_wasted']} is the first wasted one."
        except LimitReached as stop:
            fields["limit"] = stop.limit
        fields |= {"reason": reason, "excess": excess(replay.cost, minimum), "seconds": self.budget.seconds}
        return fields | {"verdict": "suboptimal", "code": "wasted_move"}

    def _first_wasted(self, listed: Moves, length: int, minimum: float) -> int:
        """Bisect: cost so far plus distance left never falls along a route, and first rises at the wasted move."""
        good, bad = 0, length if self.task.has_costs else min(length, int(minimum) + 1)
        moves: Iterable[Any] = list(islice(listed, bad)) if bad <= MOST_REPLAYED else listed
        state, spent = self.task.start, 0
        while bad - good > 1:
            middle = (good + bad) // 2
            replay = Replay(self.task, islice(moves, good, middle), state).run(self.budget.tick)
            rest = self.distance(replay.state)
            if rest is not None and same_cost(plus(plus(spent, replay.cost), rest), minimum):
                good, state, spent = middle, replay.state, plus(spent, replay.cost)
            else:
                bad = middle
        return bad


def _length(listed: Moves, replay: Replay, *, countable: bool) -> int | None:
    if replay.failure is None or replay.code in ("cut_off", "no_moves"):
        return replay.played
    if listed.states_length:
        return listed.length
    return replay.played + 1 + sum(1 for _ in replay.remaining) if countable else None
