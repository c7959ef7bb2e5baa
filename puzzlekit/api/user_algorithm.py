"""Runs a search function that the user gives as the `algorithm`.

The states that it expands are counted, and its moves are replayed. Its solution is never assumed to be shortest.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.api.options import SearchFunction
from puzzlekit.api.session import Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.adopted.keys import KeyedTask
from puzzlekit.model.costs import cheaper
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.rules.problem import Problem
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.method import Outcome
from puzzlekit.support.errors import EngineDeclined, UsageError
from puzzlekit.support.search_statistics import Statistics
from puzzlekit.support.text import brief

Neighbours: TypeAlias = Callable[[State], Iterable[tuple[Move, State]]]


class FunctionSolution(NamedTuple):
    moves: list[Move]
    cost: Any
    start_index: int


def name_of(function: Any) -> str:
    """Return the name under which results report a function, a `partial` or a callable object."""
    unwrapped = getattr(function, "func", function)
    return str(getattr(unwrapped, "__name__", type(function).__name__)).strip("<>")


def _taking_own(task: Task, function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a function whose first argument is a state, so that it takes the user's own object for that."""
    if not isinstance(task, KeyedTask):
        return function
    return lambda state, *more: function(task.as_state(state), *more)


class _Offers:
    """What a function may ask for by the name of a parameter. All of it takes and gives the user's own objects."""

    NAMES = "goal", "predecessors", "cost", "heuristic"

    def __init__(self, session: Session, statistics: Statistics) -> None:
        self._session = session
        self._task = session.task
        self._statistics = statistics

    def counted(self, neighbours: Neighbours) -> Neighbours:
        """The same function, with each call counted as an expansion."""
        task, budget, statistics = self._task, self._session.budget, self._statistics

        def expand(state: State) -> list[tuple[Move, State]]:
            budget.tick()
            steps = list(neighbours(state))
            statistics.expanded += 1
            budget.states = statistics.generated = statistics.states = statistics.states + len(steps)
            return steps

        def expand_own(state: State) -> list[tuple[Move, State]]:
            return [(task.own_move(move), task.own_state(other)) for move, other in expand(task.as_state(state))]

        return expand_own if isinstance(task, KeyedTask) else expand

    def cost(self) -> Callable[..., Any]:
        return _taking_own(self._task, self._task.cost)

    def heuristic(self) -> Callable[..., Any]:
        return _taking_own(self._task, self._task.estimate)

    def goal(self) -> State:
        task = self._task
        if task.names_a_goal:
            return task.own_state(task.goal)
        problem = self._problem("it has only is_goal")
        if problem.goals is None or len(problem.goals) != 1:
            raise EngineDeclined("it has no one goal state. Give it a goal")
        return problem.rules.decode(problem.goals[0])

    def predecessors(self) -> Neighbours:
        task = self._task
        if task.overrides("predecessors"):
            return self.counted(lambda state: (item[:2] for item in task.puzzle.predecessors(state)))
        rules = self._problem("it has no method predecessors(state)").rules
        undoing = rules.find_reversed(self._session.budget.tick)
        if undoing is None:
            raise EngineDeclined("its rules are too many to reverse. Give it a method predecessors(state)")

        def by_reversed_rules(state: State) -> Iterator[tuple[Move, State]]:
            for before in map(rules.decode, dict.fromkeys(undoing.successors(rules.encode(state)))):
                yield from ((move, before) for move, after in task.successors(before) if after == state)

        return self.counted(by_reversed_rules)

    def _problem(self, lack: str) -> Problem:
        try:
            return problem_for(self._session.job, self._session.start)
        except EngineDeclined as obstacle:
            raise EngineDeclined(f"{lack}, and gets no rules, as {obstacle}") from None


def _extras(session: Session, function: SearchFunction, offers: _Offers) -> dict[str, Any]:
    """Return the keyword arguments that the function has parameters for, beyond its first three.

    A parameter with a default keeps it, if the puzzle has nothing to offer.
    """
    try:
        signature = inspect.signature(function)
    except ValueError:  # some functions that are written in C have no signature
        return {}
    positional = [name for name, parameter in signature.parameters.items() if parameter.kind < parameter.VAR_POSITIONAL]
    given = {*positional[:3], *getattr(function, "keywords", ())}  # the latter by `partial`
    extras = {}
    for name in filter((signature.parameters.keys() - given).__contains__, offers.NAMES):
        try:
            extras[name] = getattr(offers, name)()
        except EngineDeclined as lack:
            if signature.parameters[name].default is inspect.Parameter.empty:
                asking = f"The algorithm {name_of(function)} asks {session.task.name} for its {name}"
                raise UsageError(f"{asking}, but {lack}.") from None
    try:
        signature.bind(None, None, None, **extras)
    except TypeError:
        raise UsageError(
            f"The algorithm {name_of(function)} must take (start, successors, is_goal), "
            "and may also take goal, predecessors, cost and heuristic."
        ) from None
    return extras


def run_function(session: Session, function: SearchFunction) -> FunctionSolution | None:
    """Return the function's checked solution, or None if it found none. Raises LimitReached.

    Afterwards, `session.outcome` has the numbers of states that the function generated and expanded.
    """
    task, name, statistics = session.task, name_of(function), Statistics()
    session.outcome = Outcome(status="stopped", engine="python", algorithm=name, statistics=statistics)
    best = None
    with session.limited():
        offers = _Offers(session, statistics)
        extras = _extras(session, function, offers)
        rules = offers.counted(task.successors), _taking_own(task, task.is_goal)
        for index, start in enumerate(task.starts):  # the function knows of only one start
            returned = function(task.own_state(start), *rules, **extras)
            if returned is not None:
                found = _replayed(session, name, returned, index)
                if best is None or cheaper(found.cost, best.cost):
                    best = found
    return best


def _replayed(session: Session, name: str, returned: Any, start_index: int) -> FunctionSolution:
    if not isinstance(returned, Iterable) or isinstance(returned, str):
        raise UsageError(f"The algorithm {name} gave {brief(returned)}. Return a list of moves, or None.")
    moves = []
    replay = Replay(session.task, returned, session.task.starts[start_index])
    for move in replay:
        session.budget.tick()
        moves.append(move)
    if not replay.solved:
        raise UsageError(f"The algorithm {name} is wrong. {replay.failure or 'Its moves stop short of the goal.'}")
    return FunctionSolution(moves, replay.cost, start_index)
