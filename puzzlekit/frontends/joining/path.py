"""A path that assumes a condition, and that can go back to the beginning of a loop's turn."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition, Conditions
from puzzlekit.frontends.tracer.path import Diverged, TracePath, Unknown
from puzzlekit.frontends.traits import holds_mutable
from puzzlekit.rules.rule_set import Guard
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.object_graph import SCALARS

Result = TypeVar("Result")

MOST_PATHS = 6000  # in one scope
_MANY_PATHS = MOST_PATHS // 20
_WIDE_FORK = 8  # values of a variable
_STEPS_PER_CHARGE = 2000
_STEPS_PER_PATH = 30  # charged for going back, and for merging


class NoState(Exception):
    """The path holds only for codes that stand for no state, such as a stack with a gap in it."""


class _WouldFork(BaseException):
    pass


class TokenCounts:
    """Says that all the variables together hold each index just so many times.

    Attributes:
        were_used: whether a trace has relied on that.
    """

    def __init__(self, counts: Sequence[int]) -> None:
        self.counts = counts
        self.were_used = False


class Scope:
    """A stretch of code whose paths are run one after another: a whole call, or one turn of a loop.

    Attributes:
        assumed: what the current path has assumed since the scope began.
        chosen: a cache of those assumptions that were one of many options, as the code often repeats such a fork.
        premise: what the current path has assumed before its first choice.
        untried: for each path that has yet to run, its premise and the choices that lead to it.
        result_count: that of the path, when the current path began.
        has_forked: whether the scope has more than one path.
    """

    def __init__(self, condition: Condition, guard: Guard, real_tuples: dict[int, Any], result_count: int) -> None:
        self.entry_condition = condition
        self.entry_guard = guard
        self.entry_real_tuples = real_tuples
        self.assumed = ALWAYS
        self.chosen: set[Condition] = set()
        self.choices: tuple[int, ...] = ()
        self.taken: list[int] = []
        self.premise = ALWAYS
        self.untried: list[tuple[Condition, tuple[int, ...]]] = []
        self.result_count = result_count
        self.has_forked = False
        self.path_count = 1

    @property
    def is_replaying(self) -> bool:
        """Whether an earlier path has run this very code under the same condition."""
        return len(self.taken) < len(self.choices)


class JoiningPath(TracePath):
    """One object serves for all the paths of a call, so that stand-ins can keep a reference to it.

    The scopes take the place of the base class's lists of choices. `guard` holds wherever `condition` does, but may
    allow more. It is replaced, and never changed in place.

    Attributes:
        scopes: the scopes that are open, the outermost first.
        ended: the codes that no path needs to follow further: they have raised, or they stand for no state.
        result_count: how many results of the call have been handed over, on all paths.
        tokens: what is known of every state that matters to this trace.
        memo: results that depend on no path.
        immutable: by id, the tuples and stand-ins that were seen to hold nothing mutable.
    """

    def __init__(self, conditions: Conditions, charge: Callable[[int], None], note_setback: Callable[[], None]) -> None:
        super().__init__(())
        self.conditions = conditions
        self.condition = ALWAYS
        self.scopes: list[Scope] = []
        self.ended = NEVER
        self.result_count = 0
        self._may_fork = True
        self.tokens: TokenCounts | None = None
        self.memo: dict[Hashable, Any] = {}
        self.immutable: dict[int, Any] = {}
        self._charge = charge
        self._note_setback = note_setback

    def pay(self) -> None:
        """Report the steps that were taken. This may pause the trace, or end it."""
        steps, self.steps = self.steps, 0
        self._charge(steps)

    def count_loop(self) -> None:
        if self.steps > _STEPS_PER_CHARGE:
            self.pay()

    # Scopes

    def begin_call(self) -> None:
        """Forget all paths so far, and open the scope of a whole call."""
        self.condition, self.guard, self._real_tuples = ALWAYS, {}, {}
        self.scopes = []
        self.ended = NEVER
        self.forget_objects()
        self.open_scope()

    def forget_objects(self) -> None:
        """Call this between the paths of a whole call, when no container of the last path is in use."""
        self.held.clear()
        self.immutable.clear()

    def open_scope(self) -> Scope:
        scope = Scope(self.condition, self.guard, self._real_tuples, self.result_count)
        self._real_tuples = dict(self._real_tuples)
        self.scopes.append(scope)
        return scope

    def take_next_path(self) -> bool:
        """Go back to where the innermost scope began. Returns whether it has another path, which then begins."""
        scope = self.scopes[-1]
        if scope.is_replaying:
            raise Diverged
        self.steps += _STEPS_PER_PATH
        self.pay()
        self.condition, self.guard = scope.entry_condition, scope.entry_guard
        self._real_tuples = dict(scope.entry_real_tuples)
        if not scope.untried:
            return False
        scope.premise, scope.choices = scope.untried.pop()
        scope.assumed = scope.premise
        scope.taken = []
        scope.chosen = set()
        scope.result_count = self.result_count
        if scope.premise != ALWAYS:
            self.condition = self.conditions.both(self.condition, scope.premise)
            self.guard = self.conditions.hull(self.condition)
        return True

    def close_scope(self) -> None:
        """Close the innermost scope. Unless it has forked, its one path goes on in the scope around it."""
        scope = self.scopes.pop()
        if not scope.has_forked:
            self.scopes[-1].assumed = self.conditions.both(self.scopes[-1].assumed, scope.assumed)

    @property
    def is_replaying(self) -> bool:
        return any(scope.is_replaying for scope in self.scopes)

    # Forks

    def allows(self, condition: Condition) -> bool:
        return bool(self.conditions.both(self.condition, condition))

    def where_present(self, presence: Condition, work: Callable[[], Result], absent: Result) -> Result:
        """Work on an entry's item, which is defined only where the entry is present. The caller masks the result.

        If the work would fork or raise, the path first forks on the presence, and gives `absent` where it is false.
        """
        if presence != ALWAYS:
            may_fork, self._may_fork = self._may_fork, False
            try:
                return work()
            except (MemoryError, LimitReached):
                raise
            except (_WouldFork, Exception):
                pass
            finally:
                self._may_fork = may_fork
        return work() if self.holds(presence) else absent

    def choose_state(self, options: Sequence[Condition]) -> int:
        """As `choose`, where the codes that meet no option stand for no state."""
        conditions = self.conditions
        self.ended = conditions.either(self.ended, conditions.negated(self._union(options)))
        return self.choose(options)

    def _union(self, options: Sequence[Condition]) -> Condition:
        key = "union", tuple(options)
        if key not in self.memo:
            self.memo[key] = self.conditions.any_of(options)
        return self.memo[key]  # type: ignore[no-any-return]

    def choose(self, options: Sequence[Condition], *, as_premises: bool = False) -> int:
        """Assume one of these disjoint conditions, and return its index. A later path takes each of the others.

        Raises Untraceable unless the options cover the path, as the remaining codes would be lost. With
        `as_premises`, a later path assumes its option from its beginning, and so does its work on fewer values.
        """
        conditions = self.conditions
        are_opposites = len(options) == 2 and conditions.negated(options[0]) == options[1]
        uncovered = NEVER if are_opposites else conditions.without(self.condition, self._union(options))
        if uncovered and conditions.without(uncovered, self.ended):
            raise Untraceable("it looks at an item that may be absent") if self._may_fork else _WouldFork
        if self._may_fork:
            return self._choose(options, as_premises=as_premises)
        possible = [index for index, option in enumerate(options) if self.allows(option)]
        if len(possible) != 1 or self.allows(conditions.negated(options[possible[0]])):
            raise _WouldFork
        return possible[0]

    def _choose(self, options: Sequence[Condition], *, as_premises: bool) -> int:
        scope, conditions = self.scopes[-1], self.conditions
        if len(options) > 2:
            for outer in self.scopes:
                if known := outer.chosen.intersection(options):
                    return options.index(known.pop())
        if scope.is_replaying:
            index = scope.choices[len(scope.taken)]
            if index >= len(options) or not self.allows(options[index]):
                raise Diverged
        else:
            self.steps += len(options)
            possible = [index for index, option in enumerate(options) if self.allows(option)]
            if not possible:
                raise NoState
            index = possible[0]
            if len(possible) > 1:
                scope.has_forked = True
                scope.path_count += len(possible) - 1
                if scope.path_count > _MANY_PATHS:
                    self._note_setback()
                if scope.path_count > MOST_PATHS:
                    raise Untraceable(f"it has over {MOST_PATHS:,} branches")
                others = reversed(possible[1:])
                if as_premises and scope.result_count == self.result_count:  # or those results would be repeated
                    scope.untried += [(conditions.both(scope.assumed, options[other]), ()) for other in others]
                else:
                    scope.untried += [(scope.premise, (*scope.taken, other)) for other in others]
        scope.taken.append(index)
        option = options[index]
        if len(options) > 2:
            scope.chosen.add(option)
        narrowed = conditions.both(self.condition, option)
        if narrowed != self.condition:
            self.condition = narrowed
            scope.assumed = conditions.both(scope.assumed, option)
            if not conditions.as_test(option):
                self.guard = conditions.hull(narrowed)
        if test := conditions.as_test(option):
            variable, mask = test
            self.guard = self.guard | {variable: mask & self.guard.get(variable, mask)}
        return index

    def holds(self, condition: Condition) -> bool:
        """Branch on the condition: the path forks, unless it has decided that already. `allows` never forks."""
        if condition <= ALWAYS:
            return condition == ALWAYS
        return self.choose((condition, self.conditions.negated(condition))) == 0

    def _fork(self, variable: int, options: Sequence[int]) -> int:
        tests = [self.conditions.test(variable, mask) for mask in options]
        return options[self.choose(tests, as_premises=len(options) >= _WIDE_FORK)]

    def fork_on(self, variable: int) -> Condition:
        """Assume one value of the variable, and return that condition."""
        tests = self.conditions.value_tests(variable)
        return tests[self.choose(tests)]

    def map(self, function: Callable[[Any], Any], unknown: Unknown, *others: Any, compares: bool = False) -> Any:
        """No unknown holds a mutable result, since a change to that would escape the join of a loop's turn."""
        result = super().map(function, unknown, *others, compares=compares)
        if type(result) is Unknown:
            values = result.values.values()
            if not SCALARS.issuperset(type(value) for value in values) and any(holds_mutable(v) for v in values):
                return function(self.real(unknown))
        return result

    def decided(self, condition: Condition) -> Condition:
        """ALWAYS or NEVER if the guard decides this test of one variable. Any other condition stays."""
        test = self.conditions.as_test(condition)
        if test is None or test[0] not in self.guard:
            return condition
        allowed = self.guard[test[0]]
        if not allowed & test[1]:
            return NEVER
        return condition if allowed & ~test[1] else ALWAYS

    def as_mask(self, condition: Condition, variable: int) -> int:
        """The values of this variable for which the condition holds. The path forks on other variables as it must."""
        conditions = self.conditions
        while condition > ALWAYS:
            self.steps += 1
            tested, edges = conditions.variables[condition], conditions.edges[condition]
            if tested == variable:
                return sum([mask & self.as_mask(child, variable) for child, mask in edges])
            allowed = self.guard.get(tested, (1 << conditions.sizes[tested]) - 1)
            children = {mask & allowed: child for child, mask in edges if mask & allowed}
            if unlisted := allowed - sum(children):
                children[unlisted] = NEVER
            masks = sorted(children)
            condition = children[self._fork(tested, masks) if len(masks) > 1 else allowed]
        return (1 << conditions.sizes[variable]) - 1 if condition else 0
