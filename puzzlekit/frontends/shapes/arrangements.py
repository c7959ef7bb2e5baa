"""Uses the fact that a puzzle's moves only rearrange its values, as `rules/tokens.py` recognises.

Some code is simple only on such *arrangements*: `list(state) == sorted(state)`, or `state.replace("T_", "_T")` where
there is one blank. A trace that relies on the fact restricts its layout to the arrangements of the start.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from puzzlekit.frontends.joining.conditions import Condition, Conditions
from puzzlekit.frontends.joining.path import TokenCounts
from puzzlekit.frontends.joining.tracer import Arguments, JoiningTracer
from puzzlekit.frontends.shapes.domains import Domain, Misfit
from puzzlekit.frontends.shapes.layout import Layout
from puzzlekit.frontends.shapes.sampling import Sample
from puzzlekit.frontends.shapes.shape import Leaf, Row, Shape
from puzzlekit.rules.rule_set import Code, Rule, RuleSet
from puzzlekit.rules.tokens import conserved_tokens

_MANY_GOALS = 1000  # guards, from which the goals are restricted to arrangements
_MOST_NEW_NODES = 50_000  # that this restriction may make


def _cells_of_one_domain(shape: Shape) -> Domain | None:
    """The domain that all the shape's variables share, if they are the cells of rows."""
    domains = [part.domain if type(part) is Leaf else None for part in shape.walk() if type(part) is not Row]
    return domains[0] if domains and all(domain is domains[0] for domain in domains) else None


def sampled_blank(shape: Shape, sample: Sample) -> tuple[Any] | None:
    """`Shape.blank`, if the sampled states are arrangements of three or more values, of which only one is single."""
    domain = _cells_of_one_domain(shape)
    if domain is None:
        return None
    first, *others = map(Counter, map(Layout(shape).encode, sample.states))
    singles = [index for index, count in first.items() if count == 1]
    if len(singles) != 1 or len(first) < 3 or any(counts != first for counts in others):
        return None
    return (domain.values[singles[0]],)


def places_of_blank(conditions: Conditions, layout: Layout, start: Code) -> list[Condition]:
    """For each variable, the condition that it alone holds the blank. Raises Misfit."""
    domain = _cells_of_one_domain(layout.shape)
    if not (domain and layout.shape.blank) or start.count(blank := domain.index_of(layout.shape.blank[0])) != 1:
        raise Misfit("its start has several blanks, or none")
    variables = range(len(layout.sizes))
    other_values = (1 << layout.sizes[0]) - 1 - (1 << blank)
    return [conditions.of_guard(dict.fromkeys(variables, other_values) | {place: 1 << blank}) for place in variables]


def _on_arrangements(layout: Layout, rules: Sequence[Rule], start: Code) -> tuple[Sequence[Rule], Sequence[int] | None]:
    """Simpler rules for the arrangements of the start, and how often each value occurs, or None if a move does more."""
    rule_set = RuleSet(layout.sizes, rules, None, [], layout.encode, layout.shape.decode)
    simpler, tokens = conserved_tokens(rule_set, start)
    return simpler.rules, tokens.counts if tokens else None


def without_assumed_blank(layout: Layout, rules: Sequence[Rule], start: Code) -> Sequence[Rule]:
    """Show that there is always one blank, as the trace has assumed, and drop that from the guards. Raises Misfit."""
    rules, layout.tokens = _on_arrangements(layout, rules, start)
    if layout.tokens is None:
        raise Misfit("a move does more than rearrange the values in its state")
    return rules


def traced_goals(
    tracer: JoiningTracer, is_goal: Any, arguments: Arguments, layout: Layout, rules: Sequence[Rule], start: Code
) -> tuple[Condition, Condition]:
    """Where `is_goal` is true, and where it raises."""
    conditions = tracer.conditions
    _, counts = _on_arrangements(layout, rules, start)
    tracer.path.tokens = tokens = TokenCounts(counts) if counts else None
    where, raising = tracer.where_true(is_goal, arguments)
    if tokens and conditions.guard_count(where) > _MANY_GOALS:
        arranged = _among_arrangements(conditions, where, tokens.counts)
        if arranged is not None and conditions.guard_count(arranged) < conditions.guard_count(where):
            where, tokens.were_used = arranged, True
    if tokens and tokens.were_used:
        layout.tokens = tokens.counts
    return where, raising


def _among_arrangements(conditions: Conditions, where: Condition, counts: Sequence[int]) -> Condition | None:
    """The arrangements that meet the condition. None if their diagram grows large."""
    most_nodes = len(conditions.edges) + _MOST_NEW_NODES
    for value, count in enumerate(counts):
        tests = [conditions.test(variable, 1 << value) for variable in range(len(conditions.sizes))]
        where = conditions.both(where, conditions.by_count(tests)[count])
        if len(conditions.edges) > most_nodes:
            return None
    return where
