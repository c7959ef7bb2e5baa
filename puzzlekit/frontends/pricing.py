"""Gives rules their costs. A rule whose cost depends on the state is split into a rule for each cost.

A plain class's costs are traced along with its moves. A `FinitePuzzle` or `Rods` gets its rules first, and `Pricer`
then traces `cost` under each rule's guard.
"""

import dis
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from puzzlekit.model.costs import intended_fraction, is_exact_as_float, simplest, total_as
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Code, Cost, Guard, Rule, RuleSet, merged
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.text import brief

MOST_ADDED_RULES = 20_000  # by splitting. With more, the puzzle's compiled code would be quicker than its rules.
_READERS_OF_LOCALS = frozenset({"locals", "vars", "eval", "exec", "_getframe", "currentframe"})


class CostCase(NamedTuple):
    """What a move costs under a guard. The cost is None where it is a fault."""

    guard: Guard
    cost: Cost | None


def exact_cost(cost: Any) -> Cost:
    """A checked cost, as a rule holds it."""
    if type(cost) is int:
        return cost
    return simplest(intended_fraction(cost))


def moves_from(rules: RuleSet, code: Code) -> set[tuple[Code, Cost]]:
    """Each successor with its cost, for comparing rules with the puzzle's own code."""
    enabled = (rules.rules[number] for number in rules.enabled(code))
    return {(rule.fire(code), rule.cost) for rule in enabled}


class ExactCosts:
    """Converts a puzzle's costs to those of rules, and notes their types."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._converted: dict[tuple[type, Any], Cost] = {}

    def of(self, cost: Any) -> Cost:
        """Raises PuzzleError unless the cost is a finite number, 0 or more."""
        cost = self._task.checked_cost(cost, None)
        key = type(cost), cost
        if key not in self._converted:
            self._converted[key] = exact_cost(cost)
        return self._converted[key]

    def type_of_totals(self) -> type:
        """The type of a sum of all the costs so far. Raises Untraceable if there is none."""
        types = {kind for kind, _ in self._converted}
        if {Fraction, Decimal} <= types:
            raise Untraceable("its costs mix Fraction and Decimal, which cannot be added")
        return next((kind for kind in (float, Fraction, Decimal) if kind in types), int)

    def total(self, exact: Cost) -> Any:
        """A sum of the costs so far, as the number that the puzzle's own costs would add up to."""
        kind = self.type_of_totals()
        are_exact = kind is not float or all(map(is_exact_as_float, self._converted.values()))
        return total_as(kind, exact, are_exact=are_exact)


class Pricer:
    """Gives costs to the rules of a puzzle that lists its moves. Its methods raise Untraceable.

    Args:
        trace: gives the cases of a move's cost within a guard. Their guards are disjoint.
        samples: gives states that meet a guard, in which to compare a move's traced cost with plain execution.

    Attributes:
        faults: the guards under which a legal move's cost raises, or is no valid cost.
    """

    def __init__(
        self,
        task: Task,
        sizes: Sequence[int],
        trace: Callable[[Guard, Move, ExactCosts], list[CostCase]],
        samples: Callable[[Guard, Move], Iterable[State]],
    ) -> None:
        self.costs = ExactCosts(task)
        self.faults: list[Guard] = []
        self._task = task
        self._sizes = sizes
        self._trace = trace
        self._samples = samples
        self._reads_state = may_read_first_argument(task.puzzle.cost)
        self._added_rules = 0

    def priced(self, rule: Rule, moves: Iterable[tuple[Guard, Move]]) -> list[Rule]:
        """The rules that take this rule's place. `moves` divides its guard among the moves that it stands for."""
        try:
            cases = [case for guard, move in moves for case in self._cases(guard, move)]
            return self._split(rule, cases)
        except Untraceable as obstacle:
            raise Untraceable(f"its moves trace, but its cost does not ({obstacle})") from None

    def _cases(self, guard: Guard, move: Move) -> list[CostCase]:
        if self._reads_state:
            cases = self._trace(guard, move, self.costs)
        else:
            cases = [CostCase(guard, self._cost_in_python(self._task.start, move))]
        for case in cases:
            for state in self._samples(case.guard, move):
                if self._cost_in_python(state, move) != case.cost:
                    place = _place_of(self._task.puzzle.cost)
                    raise Untraceable(f"it ran differently in {brief(state)} when it was traced{place}")
        return cases

    def _cost_in_python(self, state: State, move: Move) -> Cost | None:
        try:
            return self.costs.of(self._task.puzzle.cost(state, move))
        except (MemoryError, LimitReached):
            raise
        except Exception:
            return None

    def _split(self, rule: Rule, cases: list[CostCase]) -> list[Rule]:
        if len({case.cost for case in cases}) == 1:
            cases = [CostCase(rule.guard, cases[0].cost)]
        faulty = [Rule(guard, ()) for guard, cost in cases if cost is None]
        self.faults += [fault.guard for fault in merged(faulty, self._sizes)]
        parts = [rule._replace(guard=guard, cost=cost) for guard, cost in cases if cost is not None]
        if len(cases) == 1:
            return parts
        parts = [part._replace(label=rule.label) for part in merged(parts, self._sizes)]
        self._added_rules += len(parts) - 1
        if self._added_rules > MOST_ADDED_RULES:
            raise Untraceable(too_many_rules(self._task.puzzle.cost))
        return parts


def too_many_rules(cost: Any) -> str:
    """The obstacle where this `cost` method splits the rules too finely."""
    return f"it depends on so much of the state that it needs over {MOST_ADDED_RULES:,} rules{_place_of(cost)}"


def _place_of(method: Any) -> str:
    code = getattr(method, "__code__", None)
    return f", in {code.co_qualname} ({code.co_filename}, line {code.co_firstlineno})" if code else ""


def may_read_first_argument(method: Any) -> bool:
    """False only if the bytecode never names that argument. Most costs depend on the move alone, and need no tracer."""
    position = 1 if type(method) is MethodType else 0
    function = method.__func__ if type(method) is MethodType else method
    if type(function) is not FunctionType:
        return True
    code = function.__code__
    if code.co_argcount <= position or not _READERS_OF_LOCALS.isdisjoint(code.co_names):
        return True
    name = code.co_varnames[position]
    operands = (instruction.argval for instruction in dis.get_instructions(code))
    return any(name in operand if type(operand) is tuple else name == operand for operand in operands)
