"""The shapes that are tried for a puzzle, in order, and the probes that widen a shape before it is traced."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from random import Random
from typing import NamedTuple

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.joining.tracer import Allowance
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.shapes.arrangements import sampled_blank
from puzzlekit.frontends.shapes.comparison import run_on_guess
from puzzlekit.frontends.shapes.domains import MOST_VALUES, Misfit
from puzzlekit.frontends.shapes.inference import Guesser, Preferences
from puzzlekit.frontends.shapes.layout import Layout
from puzzlekit.frontends.shapes.resembling import ModelShape, resembling
from puzzlekit.frontends.shapes.sampling import Sample, successors_of
from puzzlekit.frontends.shapes.shape import Flags, Leaf, Shape
from puzzlekit.frontends.shapes.stacks import Slots
from puzzlekit.model.task import Task

_BIT_OPERATORS = ("<<", ">>", "&", "^")
_STEPS_PER_PROBE = 300
_QUIET_PROBES = 4  # for each value of the shape. After so many probes in a row that widen nothing, probing ends.
_FEW_DOMAINS = 8  # up to which cells that hold points are taken for pieces on a board, which probes help to explore


class _Guess(NamedTuple):
    make: Callable[[Sample], Shape]
    wants_probes: bool = True
    may_have_blank: bool = False


class Candidates:
    """`misfit` says why the sample did not fit the first shape that it did not fit."""

    def __init__(self, task: Task, sample: Sample, watch: PurityWatch) -> None:
        self.misfit: Misfit | None = None
        self._task = task
        self._sample = sample
        self._watch = watch

    def shapes(self, model: ModelShape | None) -> Iterator[tuple[Shape, bool]]:
        """Yield the distinct shapes that fit the sample, the likeliest first, with whether to probe each."""
        outlines = set()
        for guess in self._guesses(model):
            try:
                shape = guess.make(self._sample)
                for state in self._sample.states:
                    shape.include(state)
            except Misfit as misfit:
                self.misfit = self.misfit or misfit
                continue
            if self._task.has_goal_state:
                with suppress(Misfit):
                    shape.include(self._task.goal)
            if guess.may_have_blank:
                shape.blank = model.shape.blank if model else sampled_blank(shape, self._sample)
            probes = guess.wants_probes and _gains_by_probes(shape) and not self._watch.may_have_effects
            if (outline := (shape.outline(), shape.blank, probes)) not in outlines:
                outlines.add(outline)
                yield shape, probes

    def _guesses(self, model: ModelShape | None) -> Iterator[_Guess]:
        usual = Preferences() if self._has_bit_operators() else Preferences(least_bit_set=None)

        def guess(preferences: Preferences) -> _Guess:
            return _Guess(Guesser(preferences).shape)

        if model:
            yield _Guess(partial(resembling, model), may_have_blank=True)
            yield _Guess(partial(resembling, model), wants_probes=False)
        else:
            yield guess(usual)._replace(may_have_blank=True)
        yield guess(usual)
        yield guess(usual._replace(has_ordered_stacks=False))
        if usual.least_bit_set:
            yield guess(usual._replace(least_bit_set=2))
            yield guess(usual._replace(least_bit_set=None))
        for preferences in usual, usual._replace(shares_domains=False), usual._replace(splits_pairs=True):
            yield guess(preferences)._replace(wants_probes=False)

    def _has_bit_operators(self) -> bool:
        programs = (bytecode.listing(code) for code in self._watch.codes)
        steps = (step for program in programs if not isinstance(program, str) for step in program.steps)
        return any(name == "arithmetic" and argument[0].rstrip("=") in _BIT_OPERATORS for name, argument in steps)


def _gains_by_probes(shape: Shape) -> bool:
    """Probes know of no bounds, so they would widen stacks and rows of counters for ever."""
    parts = list(shape.walk())
    if shape.blank or any(type(part) is Slots for part in parts):
        return False
    leaves = [part for part in parts if type(part) is Leaf]
    uses = Counter(id(leaf.domain) for leaf in leaves)
    has_own_domains = any(type(part) is Flags for part in parts) or 1 in uses.values()
    has_points = any(type(value) not in (int, str) for leaf in leaves for value in leaf.domain.known)
    return has_own_domains or (has_points and len(uses) <= _FEW_DOMAINS)


def probe(task: Task, shape: Shape, allowance: Allowance) -> None:
    """Widen the shape by running the code on random states of it, which is much quicker than a trace."""
    random = Random(0)
    layout = Layout(shape)
    quiet = 0  # probes since the last widening
    state = None
    while quiet < _QUIET_PROBES * sum(size - 1 for size in layout.sizes):
        allowance.charge(_STEPS_PER_PROBE)
        if state is None:
            state = layout.random_state(random, {})
        successors = run_on_guess(partial(successors_of, task, state)) or ()
        widening = [after for after in successors if shape.include(after)]
        quiet = 0 if widening else quiet + 1
        state = widening[-1] if widening else None  # the frontier is the likeliest place for another new value
        if widening:
            layout = Layout(shape)
            if max(layout.sizes) > MOST_VALUES // 5:
                allowance.note_setback()
