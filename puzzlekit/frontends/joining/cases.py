"""Values that depend on several variables, as a list of cases.

A *simple* value is a real value that cannot change, an `Unknown`, or a `Cases`. Only simple values can be merged.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Entry, StandIn
from puzzlekit.frontends.tracer.path import Deferred, Internal, Unknown
from puzzlekit.frontends.traits import exact_key, has_standard_equality, holds_mutable
from puzzlekit.rules.rule_set import mask_of, members

MOST_PAIRS = 70_000  # of cases, that an operator is applied to
_MANY_COUNTED = 8  # conditions


class Cases(Deferred):
    """Distinct real values with disjoint conditions, one of which holds wherever the value is defined.

    Attributes:
        key: equal for objects with the same cases.
    """

    __slots__ = ("entries", "key", "path")

    def __init__(self, path: JoiningPath, entries: list[Entry], key: Hashable) -> None:
        self.path = path
        self.entries = entries
        self.key = key

    def settled(self) -> Any:
        return self.entries[self.path.choose([condition for condition, _ in self.entries])][1]

    def __bool__(self) -> bool:
        return self.path.holds(truth_of(self.path, self))


def is_simple(path: JoiningPath, value: Any) -> bool:
    if isinstance(value, Internal):
        return type(value) in (Unknown, Cases)
    return id(value) not in path.held and not holds_mutable(value)


def is_symbolic(value: Any) -> bool:
    return type(value) in (Unknown, Cases)


def of_cases(path: JoiningPath, entries: Iterable[Entry]) -> Any:
    """The simple value with these cases, whose values are real. It is an `Unknown` if only one variable matters."""
    conditions = path.conditions
    alike: dict[Hashable, tuple[list[Condition], Any]] = {}
    for condition, value in entries:
        if condition:
            alike.setdefault(exact_key(value), ([], value))[0].append(condition)
    path.steps += 2 * len(alike)
    distinct = [(conditions.any_of(where), value) for where, value in alike.values()]
    if len(distinct) == 1:
        return distinct[0][1]
    tests = [conditions.as_test(condition) for condition, _ in distinct]
    if tests and all(test and tests[0] and test[0] == tests[0][0] for test in tests):
        variable = conditions.variables[distinct[0][0]]
        values = {index: value for condition, value in distinct for index in members(conditions.edges[condition][0][1])}
        allowed = path.guard.get(variable, (1 << conditions.sizes[variable]) - 1)
        if not allowed & ~mask_of(values):
            return Unknown(variable, dict(sorted(values.items())))
    return Cases(path, distinct, (tuple(alike), tuple([condition for condition, _ in distinct])))


def cases_of(path: JoiningPath, value: Any) -> list[Entry]:
    """The cases of a simple value."""
    if type(value) is Cases:
        return value.entries
    if type(value) is not Unknown:
        return [(ALWAYS, value)]
    return [(path.conditions.test(value.variable, 1 << index), item) for index, item in path.possible(value).items()]


def values_of(path: JoiningPath, value: Any) -> Iterable[Any]:
    """The real values that a simple value may have."""
    if type(value) is Unknown:
        return path.possible(value).values()
    return [item for _, item in value.entries] if type(value) is Cases else (value,)


def has_types(path: JoiningPath, value: Any, *kinds: type) -> bool:
    """Whether this is a simple value that always has one of these types."""
    return all(type(item) in kinds for item in values_of(path, value))


def merged(path: JoiningPath, entries: Sequence[Entry]) -> Any:
    """The value that equals each of these simple values under its condition."""
    first = entries[0][1]
    if all(value is first for _, value in entries):
        return first
    both = path.conditions.both
    cases = [(both(outer, inner), item) for outer, value in entries for inner, item in cases_of(path, value)]
    path.steps += len(cases)
    return of_cases(path, cases)


def boolean(path: JoiningPath, condition: Condition) -> Any:
    """The simple value that is True where the condition holds, and False elsewhere."""
    if condition <= ALWAYS:
        return condition == ALWAYS
    negated = path.conditions.negated(condition)
    return Cases(path, [(condition, True), (negated, False)], condition)


def truth_of(path: JoiningPath, value: Any) -> Condition:
    """The condition under which any value is true."""
    if type(value) is bool:
        return ALWAYS if value else NEVER
    if type(value) is Cases:
        return path.conditions.any_of([condition if item else NEVER for condition, item in value.entries])
    if type(value) is Unknown and has_types(path, value, bool, int, str, tuple, type(None)):
        true = sum(1 << index for index, item in path.possible(value).items() if item)
        return path.decided(path.conditions.test(value.variable, true))
    if isinstance(value, StandIn):
        value = value.current()
        if isinstance(value, StandIn):
            return value.truth()
    return ALWAYS if path.truth(value) else NEVER


def mapped(path: JoiningPath, function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function that has no side effect to a simple value. The path forks only if the function raises."""
    if type(value) is Unknown:
        return path.map(function, value)
    if type(value) is not Cases:
        return function(value)
    results = []
    for condition, item in value.entries:
        try:
            result = function(item)
        except Exception:
            if path.allows(condition):
                return function(value.settled())
            continue
        if holds_mutable(result):  # its identity matters, so equal results cannot be one case
            return function(value.settled())
        results.append((condition, result))
    return of_cases(path, results)


def related(path: JoiningPath, relation: Callable[[Any, Any], Any], left: Any, right: Any) -> Condition | None:
    """The condition under which two simple values are in a relation that has no side effect.

    It is None if the relation may raise or give anything but a bool, or if there are too many pairs of cases.
    """
    key = relation, _key(path, left), _key(path, right)
    if key not in path.memo:
        left_cases, right_cases = cases_of(path, left), cases_of(path, right)
        if relation is operator.eq and all(has_standard_equality(item) for _, item in left_cases + right_cases):
            path.memo[key] = _equal_cases(path, left_cases, right_cases), NEVER
        elif len(left_cases) * len(right_cases) <= MOST_PAIRS:
            path.memo[key] = _outcomes(path, relation, left_cases, right_cases)
        else:
            return None
    true, failing = path.memo[key]
    return None if path.allows(failing) else true


def _key(path: JoiningPath, value: Any) -> Hashable:
    if type(value) is Unknown:
        options = path.possible(value)
        return Unknown, value.variable, tuple(options), tuple(map(exact_key, options.values()))
    return (Cases, value.key) if type(value) is Cases else exact_key(value)


def _equal_cases(path: JoiningPath, left: list[Entry], right: list[Entry]) -> Condition:
    conditions = path.conditions
    where_right_is: dict[Any, Condition] = {}
    for condition, item in right:
        where_right_is[item] = conditions.either(where_right_is.get(item, NEVER), condition)
    return conditions.any_of([conditions.both(condition, where_right_is.get(item, NEVER)) for condition, item in left])


def _outcomes(
    path: JoiningPath, relation: Callable[[Any, Any], Any], left: list[Entry], right: list[Entry]
) -> tuple[Condition, Condition]:
    """Where the relation is True, and where it gives no bool."""
    conditions = path.conditions
    failing = []
    rows: list[tuple[Condition, set[int]]] = []  # each left case, with the right cases that it is related to
    for left_condition, left_item in left:
        path.steps += len(right)
        path.count_loop()
        partners = set()
        for index, (right_condition, right_item) in enumerate(right):
            try:
                result = relation(left_item, right_item)
            except Exception:
                result = None
            if result is True:
                partners.add(index)
            elif result is not False:
                failing.append(conditions.both(left_condition, right_condition))
        rows.append((left_condition, partners))
    # Under an order, each case has the partners of the one before it, and a few more.
    true = []
    previous: set[int] = set()
    union = NEVER
    for left_condition, partners in sorted(rows, key=lambda row: len(row[1])):
        if not previous <= partners:
            previous, union = set(), NEVER
        added = partners - previous
        parts = [condition if index in added else NEVER for index, (condition, _) in enumerate(right)]
        previous, union = partners, conditions.either(union, conditions.any_of(parts))
        true.append(conditions.both(left_condition, union))
    return conditions.any_of(true), conditions.any_of(failing)


def combined(path: JoiningPath, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Apply a function to two simple values, for all of whose cases it gives a simple value and does not raise."""
    left_cases, right_cases = cases_of(path, left), cases_of(path, right)
    if len(left_cases) * len(right_cases) > MOST_PAIRS:
        left_cases = [(ALWAYS, path.real(left))]
    path.steps += 2 * len(left_cases) * len(right_cases)
    path.count_loop()
    both = path.conditions.both
    return of_cases(path, [(both(p, q), function(x, y)) for p, x in left_cases for q, y in right_cases])


def count_of(path: JoiningPath, conditions: Iterable[Condition]) -> Any:
    """The simple value that says how many of the conditions hold."""
    store = path.conditions
    listed = list(map(path.decided, conditions))
    undecided = tuple([condition for condition in listed if condition > ALWAYS])
    certain = listed.count(ALWAYS)
    if len(undecided) > _MANY_COUNTED and (shared := reduce(operator.and_, map(store.support, undecided))):
        # As in a count of the items that equal the last one. The diagram would have to count every value at once.
        undecided = tuple(map(partial(store.both, path.fork_on(shared.bit_length() - 1)), undecided))
    key = "count", undecided, certain
    if key not in path.memo:
        exactly = store.by_count(undecided)
        path.memo[key] = of_cases(path, [(where, certain + count) for count, where in enumerate(exactly)])
    return path.memo[key]
