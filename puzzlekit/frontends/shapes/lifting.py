"""Traces a plain puzzle to rules: guesses a shape, widens it until it is closed, and compares the rules with Python."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any, NamedTuple

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.joining import prelude
from puzzlekit.frontends.joining.conditions import Condition
from puzzlekit.frontends.joining.rules import TracedMove, guards_of, rules_from
from puzzlekit.frontends.joining.sequences import contents_of
from puzzlekit.frontends.joining.tracer import Allowance, JoiningTracer
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.shapes.bounds import bounds_of
from puzzlekit.frontends.shapes.comparison import compare_with_python, run_on_guess
from puzzlekit.frontends.shapes.domains import Misfit
from puzzlekit.frontends.shapes.inference import Guesser, Preferences
from puzzlekit.frontends.shapes.layout import MOST_VARIABLES, Layout
from puzzlekit.frontends.shapes.resembling import Model, resembling
from puzzlekit.frontends.shapes.sampling import Sample, sample, successors_of
from puzzlekit.frontends.shapes.shape import Flags, Leaf, Shape, Writer
from puzzlekit.frontends.shapes.stacks import Slots
from puzzlekit.frontends.traits import is_hashable
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.adopted.starts import ORIGIN
from puzzlekit.model.keyed import Keyed
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Guard, Rule, RuleSet
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.recursion_limit import deep_recursion
from puzzlekit.support.text import brief

_BIT_OPERATORS = ("<<", ">>", "&", "^")
_STEPS_PER_PROBE = 300
_STEPS_PER_ROUND = 20_000
_QUIET_PROBES = 4  # for each value of the shape. After so many probes in a row that widen nothing, probing ends.


class _Successor(NamedTuple):
    label: Any
    writer: Writer


def lift(task: Task, tick: Callable[[], None], most_steps: int, model: Model | None = None) -> RuleSet:
    """The puzzle's rules. Raises Untraceable, with the obstacle that the likeliest shape met."""
    if task.has_costs:
        raise Untraceable("its moves have costs")
    if type(task.start) is Keyed:
        raise Untraceable("its states are compared by a key")
    if task.start is ORIGIN or len(task.starts) > 1:
        raise Untraceable("it has several starts")
    try:
        with deep_recursion(MOST_VARIABLES):
            return _Lifter(task, Allowance(most_steps, tick)).best_rules(model)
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
        self._watch = PurityWatch([task.puzzle.successors, *goal_test, type(task.start)], tick)
        self._unjoinable: set[Hashable] = set()
        self._misfit: Misfit | None = None  # why the sample fits no shape

    def best_rules(self, model: Model | None) -> RuleSet:
        obstacles = []
        for shape, probes in self._shapes(model):
            try:
                return self.rules(shape, probes=probes)
            except Untraceable as obstacle:
                obstacles.append(obstacle)
                if self._allowance.used > self._allowance.most:
                    break
        raise Untraceable(str(obstacles[0] if obstacles else self._misfit))

    # Guessing

    def _shapes(self, model: Model | None) -> Iterator[tuple[Shape, bool]]:
        """Yield the distinct shapes that fit the sample, the likeliest first, with whether to probe each."""
        outlines = set()
        for make, wants_probes in self._guesses(model):
            try:
                shape = make(self._sample)
                for state in self._sample.states:
                    shape.include(state)
            except Misfit as misfit:
                self._misfit = self._misfit or misfit
                continue
            if self._task.has_goal_state:
                with suppress(Misfit):
                    shape.include(self._task.goal)
            probes = wants_probes and _gains_by_probes(shape) and not self._watch.may_have_effects
            if (shape.outline(), probes) not in outlines:
                outlines.add((shape.outline(), probes))
                yield shape, probes

    def _guesses(self, model: Model | None) -> Iterator[tuple[Callable[[Sample], Shape], bool]]:
        if model:
            for probes in True, False:
                yield partial(resembling, model), probes
        usual = Preferences() if self._has_bit_operators() else Preferences(least_bit_set=None)
        yield self._guesser(usual), True
        yield self._guesser(usual._replace(has_ordered_stacks=False)), True
        if usual.least_bit_set:
            yield self._guesser(usual._replace(least_bit_set=2)), True
            yield self._guesser(usual._replace(least_bit_set=None)), True
        yield self._guesser(usual), False
        yield self._guesser(usual._replace(shares_domains=False)), False
        yield self._guesser(usual._replace(splits_pairs=True)), False

    def _guesser(self, preferences: Preferences) -> Callable[[Sample], Shape]:
        return Guesser(preferences).shape

    def _has_bit_operators(self) -> bool:
        programs = (bytecode.listing(code) for code in self._watch.codes)
        steps = (step for program in programs if not isinstance(program, str) for step in program.steps)
        return any(name == "arithmetic" and argument[0].rstrip("=") in _BIT_OPERATORS for name, argument in steps)

    def _probe(self, shape: Shape) -> None:
        """Widen the shape by running the code on random states of it, which is much quicker than a trace."""
        random = Random(0)
        quiet = 0
        layout = Layout(shape)
        state = None
        while quiet < _QUIET_PROBES * sum(size - 1 for size in layout.sizes):
            self._allowance.charge(_STEPS_PER_PROBE)
            if state is None:
                layout = layout if quiet else Layout(shape)
                state = layout.random_state(random, {})
            successors = run_on_guess(partial(successors_of, self._task, state)) or ()
            widening = [after for after in successors if shape.include(after)]
            quiet = 0 if widening else quiet + 1
            state = widening[-1] if widening else None
            if widening:
                layout = Layout(shape)

    # Tracing

    def rules(self, shape: Shape, *, probes: bool) -> RuleSet:
        while True:
            if probes:
                self._probe(shape)
            layout = Layout(shape)
            tracer = JoiningTracer(layout.sizes, self._watch, self._allowance, self._unjoinable)
            arguments = partial(_arguments, shape, tracer)
            outcomes, faults = tracer.items(self._task.puzzle.successors, arguments, partial(_read, shape, tracer))
            moves = [TracedMove(where, w.effects, label) for where, (label, w) in outcomes if not w.widenings]
            overflows = [(where, writer) for where, (_, writer) in outcomes if writer.widenings]
            self._allowance.charge(_STEPS_PER_ROUND)
            if overflows and not any(variable.weights for variable in layout.variables):
                rules = []
            else:
                rules = rules_from(tracer.conditions, moves, self._tick)
                overflows = self._possible(overflows, layout, tracer, rules)
            if not overflows:
                return self._rule_set(layout, tracer, rules, faults)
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

    def _rule_set(self, layout: Layout, tracer: JoiningTracer, rules: list[Rule], faults: Condition) -> RuleSet:
        task, conditions = self._task, tracer.conditions
        goals: list[Guard] | None = None
        why_no_goals = "is_goal does not trace"
        state = partial(_arguments, layout.shape, tracer)
        try:
            if _has_own_goal_test(task):
                where, raising = tracer.where_true(task.puzzle.is_goal, state)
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
            layout.decode_rows,
            why_no_goals,
            shape=layout.shape,
        )
        compare_with_python(task, rule_set, layout, self._sample.states, self._tick)
        if name := self._watch.changed():
            raise Untraceable(f"it changes `{name}`, which outlives the call")
        return rule_set


def _has_own_goal_test(task: Task) -> bool:
    """An adopted puzzle's class has a goal test, which only compares the state with the goal."""
    return "is_goal" in vars(task.puzzle) if type(task.puzzle) is Adopted else task.overrides("is_goal")


def _gains_by_probes(shape: Shape) -> bool:
    """Probes know of no bounds, so they would widen stacks and rows of counters for ever."""
    parts = list(shape.walk())
    uses = Counter(id(part.domain) for part in parts if type(part) is Leaf)
    has_own_domains = any(type(part) is Flags for part in parts) or 1 in uses.values()
    has_points = any(type(value) is not int for part in parts if type(part) is Leaf for value in part.domain.known)
    return (has_own_domains or (has_points and len(uses) < 9)) and not any(type(part) is Slots for part in parts)


def _is_excluded(layout: Layout, guard: Guard) -> bool:
    return any(bound.excludes(guard) for bound in layout.bounds)


def _arguments(shape: Shape, tracer: JoiningTracer) -> list[Any]:
    return [shape.stand_in(tracer.path)]


def _read(shape: Shape, tracer: JoiningTracer, item: Any) -> _Successor:
    path = tracer.path
    move, after = (part for presence, part in contents_of(path, item).in_order() if path.holds(presence))
    writer = Writer(path)
    shape.write(writer, after)
    return _Successor(move if not path.is_open(move) and is_hashable(move) else None, writer)
