"""Words a puzzle's rules just as earlier releases did, because their files hold a hash of that wording.

A file's `tracer` key gives the *edition* of the tracer that it was saved with. The second edition is the current
tracer, without the joining one. If a change to the tracer alters its wording, undo that change here in a subclass, as
for the first edition.
"""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any

from puzzlekit.frontends.rods import tabulate
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED, HeldMethod
from puzzlekit.frontends.tracer.calls import Interpreter
from puzzlekit.frontends.tracer.containers import matches
from puzzlekit.frontends.tracer.finite import trace
from puzzlekit.frontends.tracer.path import Choice, TracePath, Unknown, is_or_equals
from puzzlekit.frontends.tracer.tracer import Tracer, TracerFactory
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.support.errors import Untraceable


class _EagerPath(TracePath):
    """The first edition forked wherever two unknowns met, and did not join or split unknown tuples."""

    def joined(self, value: Any) -> Any:
        return value

    def parts(self, value: Any) -> None:
        return None

    def map_pair(self, function: Callable[[Any, Any], Any], left: Unknown, right: Unknown, compares: bool) -> None:
        return None

    def unknown_matches(self, member: Any, sought: Any) -> bool:
        return self.truth(self.binary(is_or_equals, member, sought, pure=True))


class _EagerInterpreter(Interpreter):
    """The first edition deferred no sums."""

    def model_builtin(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return NOT_HANDLED if function is sum else super().model_builtin(function, args, kwargs)

    def model_method(self, method: HeldMethod, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if method.name == "count" and len(args) == 1 and not kwargs and id(method.owner) in self.path.held:
            return sum(matches(self.path, member, args[0]) for member in method.owner)
        return super().model_method(method, args, kwargs)


class _FirstTracer(Tracer):
    def interpreter_for(self, choices: Sequence[Choice]) -> Interpreter:
        return _EagerInterpreter(_EagerPath(choices))


_EDITIONS: dict[int, TracerFactory] = {1: _FirstTracer, 2: Tracer}


def old_rules(task: Task, tick: Callable[[], None], edition: int) -> RuleSet | None:
    """The rules as this edition of the tracer words them. None if the releases that had it found no rules."""
    if task.has_costs or task.has_own_moves:
        return None
    try:
        if isinstance(task, FiniteTask):
            return trace(task, tick, _EDITIONS[edition])
        if isinstance(task, RodsTask):
            return tabulate(task, tick, _EDITIONS[edition], may_join=False)
    except Untraceable:
        pass
    return None


def old_wordings(task: Task, tick: Callable[[], None]) -> Iterator[RuleSet]:
    """The rules as each edition words them."""
    for edition in _EDITIONS:
        rules = old_rules(task, tick, edition)
        if rules is not None:
            yield rules


def wording_hash(rules: RuleSet) -> str:
    """A hash of the domains' sizes, the moves, the goals and the faults."""
    moves = sorted((sorted(rule.guard.items()), list(map(tuple, rule.effects))) for rule in rules.rules)
    goals = None if rules.goals is None else sorted(sorted(guard.items()) for guard in rules.goals)
    faults = sorted(sorted(guard.items()) for guard in rules.faults)
    return sha256(repr((rules.sizes, moves, [goals, faults])).encode()).hexdigest()
