"""`from_problem`, which makes a puzzle of a problem in the style of AIMA's code or of simpleai.

Problems are recognised by their members, because most programs carry their own copy of the base class.
"""

import dis
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from math import inf, isclose
from typing import Any, ClassVar, NamedTuple, TypeAlias

import attrs

from puzzlekit.model.adopted.functions import require_function
from puzzlekit.model.adopted.puzzle import Adopted, Adoption
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Step
from puzzlekit.support.errors import PuzzleError, UsageError, wrong_guess_suppressed
from puzzlekit.support.text import brief

Actions: TypeAlias = Callable[[State], Iterable[Move]]
Result: TypeAlias = Callable[[State, Move], State]

_MOST_CHECKED = 20  # actions of one state
_COSTS_SO_FAR = (1, 7, 1000)  # with which `path_cost` is tried


class _Dialect(NamedTuple):
    """The names of a problem's members."""

    start: str
    is_goal: str
    cost: str
    heuristic: str


_DIALECTS = (
    _Dialect("initial", "goal_test", "path_cost", "h"),  # AIMA's search.py
    _Dialect("initial", "is_goal", "action_cost", "h"),  # AIMA's search4e
    _Dialect("initial_state", "is_goal", "cost", "heuristic"),  # simpleai
)
RULES = ("actions", "result", *(dialect.cost for dialect in _DIALECTS))  # the methods that decide the moves


def from_problem(problem: Any, *, key: Callable[[Any], Any] | None = None) -> Puzzle:
    """A puzzle from an AIMA `Problem`, as in search.py or search4e, or from simpleai's `SearchProblem`.

    Its actions are the moves. Its costs and its heuristic are used if it has any.

    Args:
        problem: an instance of such a class.
        key: as for `from_functions`.

    Returns:
        A puzzle, which every verb takes.

    Raises:
        UsageError: the object lacks a member that a problem needs.
    """
    dialect = _dialect_of(problem)
    if key is not None:
        require_function("key", key, "state")
    start = getattr(problem, dialect.start)
    actions, result = problem.actions, problem.result
    members = {"start": start, "successors": partial(_unit_steps, actions, result), **_goal_of(problem, dialect)}

    check = None
    cost_name = next((name for name in (dialect.cost, "path_cost", "action_cost") if hasattr(problem, name)), "")
    cost: Any = getattr(problem, cost_name, None)
    has_costs = cost is not None and not _has_code_of(cost, _one, _one_more)
    if has_costs and cost_name == "path_cost":
        require_function(cost_name, cost, "cost_so_far", "state", "action", "next_state")
        members["successors"] = partial(_steps_by_path_cost, actions, result, cost)
        check = partial(_check_additive, problem)
    elif has_costs:
        require_function(cost_name, cost, "state", "action", "next_state")
        members["successors"] = partial(_steps_by_action_cost, actions, result, cost)

    if heuristic := _heuristic_of(problem, dialect, start):
        members["heuristic"] = heuristic
    for ours, theirs in ("format_state", "state_representation"), ("format_move", "action_representation"):
        if hasattr(problem, theirs) and not _has_code_of(getattr(problem, theirs), _as_text):
            members[ours] = getattr(problem, theirs)
    family = type(problem)
    rules = inspect.cleandoc(family.__doc__ or "")
    adoption = Adoption(name=family.__name__, rules=rules, has_costs=has_costs, key=key, check=check, problem=problem)
    return Adopted(adoption, members)


def _dialect_of(problem: Any) -> _Dialect:
    """Return the dialect of which the problem has the most members. Raises UsageError if it is no search problem."""
    if isinstance(problem, type):
        raise UsageError(f"{problem.__name__} is a class. Call it to make the problem.")
    name = type(problem).__name__
    for method in "actions", "result":
        if not callable(getattr(problem, method, None)) or _has_code_of(getattr(problem, method), _abstract):
            raise UsageError(
                f"{name} has no method {method}, which an AIMA or simpleai problem needs. "
                "For other code, use from_functions."
            )
    possible = [dialect for dialect in _DIALECTS if hasattr(problem, dialect.start)]
    if not possible:
        raise UsageError(f"{name} has no start. Set its attribute initial, or initial_state.")
    return max(possible, key=lambda dialect: sum(hasattr(problem, member) for member in dialect))


# The moves


def _unit_steps(actions: Actions, result: Result, state: State) -> Iterator[tuple[Move, State]]:
    for action in actions(state):
        yield action, result(state, action)


def _steps_by_path_cost(actions: Actions, result: Result, cost: Callable[..., Any], state: State) -> Iterator[Step]:
    for action in actions(state):
        after = result(state, action)
        yield action, after, cost(0, state, action, after)


def _steps_by_action_cost(actions: Actions, result: Result, cost: Callable[..., Any], state: State) -> Iterator[Step]:
    for action in actions(state):
        after = result(state, action)
        yield action, after, cost(state, action, after)


def _check_additive(problem: Any, state: State) -> None:
    """Raise PuzzleError if the cost of a move from this state depends on the cost so far."""
    for action in islice(problem.actions(state), _MOST_CHECKED):
        after = problem.result(state, action)
        alone = problem.path_cost(0, state, action, after)
        for so_far in _COSTS_SO_FAR:
            total = problem.path_cost(so_far, state, action, after)
            if not isclose(total, so_far + alone, rel_tol=1e-6):  # which allows for numpy's float32
                raise PuzzleError(
                    f"{type(problem).__name__}.path_cost does not add a fixed cost for {brief(action)}: it makes "
                    f"{brief(alone)} of 0, but {brief(total)} of {so_far}. Put what the cost depends on into the state."
                )


# The goal


def _goal_of(problem: Any, dialect: _Dialect) -> dict[str, Any]:
    """Return the member `goal` or `is_goal`, or neither if the problem has no goal."""
    test = next(
        filter(None, (getattr(problem, name, None) for name in (dialect.is_goal, "goal_test", "is_goal"))), None
    )
    goal = getattr(problem, "goal", None)
    if test is None or _has_code_of(test, _equals_goal):
        return {} if goal is None else {"goal": goal}
    if _has_code_of(test, _abstract):
        return {}
    # The default test in search.py looks for a state in a list of goals with `is_in`, which compares by identity.
    if "is_in" in getattr(getattr(test, "__code__", None), "co_names", ()):
        if goal is None and "goal" in test.__code__.co_names:
            return {}
        if isinstance(goal, list):
            return {"is_goal": partial(_test_as_listed, test, tuple(goal))}
    return {"is_goal": test}


def _test_as_listed(test: Callable[[State], Any], goals: tuple[State, ...], state: State) -> Any:
    """A search keeps equal states, and not the very objects in the list. So the test is given the list's object."""
    for goal in goals:
        if goal == state:
            return test(goal)
    return test(state)


# The heuristic


@attrs.frozen
class _Node:
    """What AIMA's `h` takes. It is like a root of the search tree, as an estimate may depend only on the state."""

    state: State
    parent: ClassVar[None] = None
    action: ClassVar[None] = None
    path_cost: ClassVar[int] = 0
    depth: ClassVar[int] = 0


def _of_node(h: Callable[[Any], Any], node: Callable[[State], Any], state: State) -> Any:
    return h(node(state))


def _heuristic_of(problem: Any, dialect: _Dialect, start: State) -> Callable[[State], Any] | None:
    h: Callable[[Any], Any] | None = getattr(problem, dialect.heuristic, None)
    if not callable(h) or _has_code_of(h, _zero, _abstract):
        return None
    if dialect.heuristic != "h":
        return h
    # Most take any object with a state. Some ask whether it is their own Node, and a few take the state itself.
    own_nodes = (getattr(sys.modules.get(cls.__module__), "Node", None) for cls in type(problem).__mro__)
    candidates: list[Callable[[State], Any]] = [
        partial(_of_node, h, node) for node in (_Node, *own_nodes) if isinstance(node, type)
    ]
    for candidate in [*candidates, h]:
        with wrong_guess_suppressed():
            # AIMA gives infinity where it has no estimate, but to a search that would mean that there is no solution.
            return None if candidate(start) == inf else candidate
    return candidates[0]  # a search will show the author's error


# The defaults of the base classes. They are recognised by their code, so that an edited copy is not mistaken for them.


def _zero(self: Any, *_: Any) -> int:
    return 0


def _one(self: Any, *_: Any) -> int:
    return 1


def _one_more(self: Any, cost_so_far: int, *_: Any) -> int:
    return cost_so_far + 1


def _equals_goal(self: Any, state: State) -> Any:
    return state == self.goal


def _as_text(self: Any, value: Any) -> str:
    return str(value)


def _abstract(self: Any, *_: Any) -> None:
    raise NotImplementedError


def _has_code_of(method: Any, *models: Callable[..., Any]) -> bool:
    """Whether a bound method does exactly what one of the models does, whatever its parameters are called."""
    if not inspect.ismethod(method) or not inspect.isfunction(method.__func__):
        return False
    return _instructions(method.__func__) in map(_instructions, models)


def _instructions(function: Any) -> list[tuple[str, Any]]:
    """A local variable is given by its number, and any other operand by its value."""
    steps = (step for step in dis.get_instructions(function) if step.opname != "NOP")
    return [(step.opname, step.arg if "FAST" in step.opname else step.argval) for step in steps]
