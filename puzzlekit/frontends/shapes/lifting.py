"""*Lifts* a plain puzzle to rules: guesses a shape, widens it until it is closed, and checks the rules on Python."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from puzzlekit.frontends.joining import prelude
from puzzlekit.frontends.joining.conditions import Condition
from puzzlekit.frontends.joining.rules import TracedMove, guards_of, rules_from
from puzzlekit.frontends.joining.sequences import contents_of
from puzzlekit.frontends.joining.tracer import Allowance, JoiningTracer
from puzzlekit.frontends.pricing import ExactCosts
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.shapes.arrangements import places_of_blank, traced_goals, without_assumed_blank
from puzzlekit.frontends.shapes.bounds import bounds_of
from puzzlekit.frontends.shapes.candidates import Candidates, probe
from puzzlekit.frontends.shapes.comparison import compare_with_python
from puzzlekit.frontends.shapes.layout import MOST_VARIABLES, Layout
from puzzlekit.frontends.shapes.resembling import ModelShape
from puzzlekit.frontends.shapes.sampling import sample
from puzzlekit.frontends.shapes.shape import Shape, Writer
from puzzlekit.frontends.shapes.twins import require_no_twins
from puzzlekit.frontends.traits import is_hashable
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.adopted.starts import ORIGIN
from puzzlekit.model.keyed import Keyed
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Cost, Guard, Rule, RuleSet
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.recursion_limit import deep_recursion
from puzzlekit.support.text import brief

_STEPS_PER_ROUND = 20_000


class _Successor(NamedTuple):
    label: Any
    writer: Writer
    cost: Cost


def lift(task: Task, allowance: Allowance, model: ModelShape | None = None) -> RuleSet:
    """The puzzle's rules. Raises Untraceable, with the obstacle that the likeliest shape met."""
    if type(task.start) is Keyed:
        raise Untraceable("its states are compared by a key")
    if task.start is ORIGIN or len(task.starts) > 1:
        raise Untraceable("it has several starts")
    try:
        with deep_recursion(MOST_VARIABLES):
            return _Lifter(task, allowance).best_rules(model)
    except (LimitReached, MemoryError):
        raise
    except Exception as error:  # rules are optional, and the puzzle's own values may raise wherever they are touched
        raise Untraceable(f"tracing failed with {brief(error)}") from error


class _Lifter:
    def __init__(self, task: Task, allowance: Allowance) -> None:
        self._task = task
        self._tick = tick = allowance.tick
        self._allowance = allowance
        self._sample = sample(task, tick)
        goal_test = [task.puzzle.is_goal] if _has_own_goal_test(task) else []
        self._steps: Any = task.puzzle.successors  # the function to trace, which yields triples if moves have costs
        cost_method = []
        if task.has_costs and not task.yields_costs:
            self._steps = partial(prelude.priced, task.puzzle.successors, task.puzzle.cost)
            cost_method = [task.puzzle.cost]
        self._watch = PurityWatch([task.puzzle.successors, *cost_method, *goal_test, type(task.start)], tick)
        self._unjoinable: set[Hashable] = set()

    def best_rules(self, model: ModelShape | None) -> RuleSet:
        obstacles = []
        candidates = Candidates(self._task, self._sample, self._watch)
        for shape, probes in candidates.shapes(model):
            try:
                return self.rules(shape, probes=probes)
            except Untraceable as obstacle:
                obstacles.append(obstacle)
                self._allowance.note_setback()
                if self._allowance.used > self._allowance.most:
                    break
        raise Untraceable(str(obstacles[0] if obstacles else candidates.misfit))

    def rules(self, shape: Shape, *, probes: bool) -> RuleSet:
        while True:
            if probes:
                probe(self._task, shape, self._allowance)
            layout = Layout(shape)
            start = layout.encode(self._task.start)
            tracer = JoiningTracer(layout.sizes, self._watch, self._allowance, self._unjoinable)
            arguments = partial(_arguments, shape, tracer)
            if shape.blank:
                places = places_of_blank(tracer.conditions, layout, start)
                arguments = partial(_arguments_with_blank, shape, tracer, places)
            costs = ExactCosts(self._task) if self._task.has_costs else None
            outcomes, faults = tracer.items(self._steps, arguments, partial(_read, shape, tracer, costs))
            moves = [
                TracedMove(where, writer.effects, label, cost)
                for where, (label, writer, cost) in outcomes
                if not writer.widenings
            ]
            overflows = [(where, writer) for where, (_, writer, _) in outcomes if writer.widenings]
            self._allowance.charge(_STEPS_PER_ROUND)
            if overflows and not any(variable.weights for variable in layout.variables):
                rules = []  # no bound can exclude those moves, so the shape will be widened
            else:
                rules = rules_from(tracer.conditions, moves, self._tick)
                overflows = self._possible(overflows, layout, tracer, rules)
            if not overflows:
                require_no_twins(shape, self._watch)
                closed = without_assumed_blank(layout, rules, start) if shape.blank else rules
                return self._rule_set(layout, tracer, closed, faults, costs.type_of_totals() if costs else int)
            for _, writer in overflows:
                for widen in writer.widenings:
                    widen()

    def _possible(
        self, overflows: list[tuple[Condition, Writer]], layout: Layout, tracer: JoiningTracer, rules: list[Rule]
    ) -> list[tuple[Condition, Writer]]:
        """The moves out of the shape that no bound excludes. The layout gets the bounds that exclude others."""
        if not overflows:
            return []
        linked = ([*writer.overflowing, *(effect.target for effect in writer.effects)] for _, writer in overflows)
        bounds = bounds_of(layout.variables, rules, layout.encode(self._task.start), linked)
        hulls = [tracer.conditions.hull(where) for where, _ in overflows]
        layout.bounds = [bound for bound in bounds if any(map(bound.excludes, hulls))]
        return [overflow for overflow, hull in zip(overflows, hulls, strict=True) if not _is_excluded(layout, hull)]

    def _rule_set(
        self, layout: Layout, tracer: JoiningTracer, rules: Sequence[Rule], faults: Condition, cost_type: type
    ) -> RuleSet:
        task, conditions = self._task, tracer.conditions
        goals: list[Guard] | None = None
        why_no_goals = "is_goal does not trace"
        start = layout.encode(task.start)
        state = partial(_arguments, layout.shape, tracer)
        try:
            if _has_own_goal_test(task):
                where, raising = traced_goals(tracer, task.puzzle.is_goal, state, layout, rules, start)
            else:
                where, raising = tracer.where_true(prelude.equals, lambda: [*state(), task.goal])
            goals = [guard for guard in guards_of(conditions, where, "its goals") if not _is_excluded(layout, guard)]
            faults = conditions.either(faults, raising)
        except Untraceable as obstacle:
            why_no_goals += f" ({obstacle})"
        fault_guards = guards_of(conditions, faults, "the states in which it raises")
        rule_set = RuleSet(
            layout.sizes,
            [rule for rule in rules if not _is_excluded(layout, rule.guard)],
            goals,
            [guard for guard in fault_guards if not _is_excluded(layout, guard)],
            layout.encode,
            layout.shape.decode,
            layout.value_name,
            layout.shape.decode_rows,
            why_no_goals,
            shape=layout.shape,
            cost_type=cost_type,
        )
        compare_with_python(task, rule_set, layout, self._sample.states, self._tick)
        if name := self._watch.changed():
            raise Untraceable(f"it changes `{name}`, which outlives the call")
        return rule_set


def _has_own_goal_test(task: Task) -> bool:
    """Whether the user wrote an `is_goal`. That of an adopted puzzle's class only compares the state with the goal."""
    return "is_goal" in vars(task.puzzle) if type(task.puzzle) is Adopted else task.overrides("is_goal")


def _is_excluded(layout: Layout, guard: Guard) -> bool:
    return any(bound.excludes(guard) for bound in layout.bounds)


def _arguments(shape: Shape, tracer: JoiningTracer) -> list[Any]:
    return [shape.stand_in(tracer.path)]


def _arguments_with_blank(shape: Shape, tracer: JoiningTracer, places: list[Condition]) -> list[Any]:
    tracer.path.choose_state(places)
    return _arguments(shape, tracer)


def _read(shape: Shape, tracer: JoiningTracer, costs: ExactCosts | None, item: Any) -> _Successor:
    path = tracer.path
    parts = [part for presence, part in contents_of(path, item).in_order() if path.holds(presence)]
    move, after, traced_cost = parts if costs else [*parts, 1]
    writer = Writer(path)
    shape.write(writer, after)
    cost = costs.of(path.real(traced_cost)) if costs and not writer.widenings else 1
    return _Successor(move if not path.is_open(move) and is_hashable(move) else None, writer, cost)
