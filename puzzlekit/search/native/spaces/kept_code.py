"""Keeps compiled programs for later calls in this process, and for puzzles with another start or goal.

A program serves a puzzle that behaves as its *origin* did when it was compiled (see `frontends/behaviour.py`). Its
tables are filled by the origin's methods, so the origin must not have changed either. A search takes its program off
the shelf, so no two searches share one.

This module imports neither numpy nor llvmlite, so that the schedule can ask it before anything is loaded.
"""

import weakref
from typing import TYPE_CHECKING, NamedTuple

import attrs

from puzzlekit.frontends.shelf import Shelf
from puzzlekit.model.other_ends.variants import family_of
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.search.job import Job
from puzzlekit.support.object_graph import are_identical

if TYPE_CHECKING:  # these imports are slow, and are not needed until something has been compiled
    from puzzlekit.frontends.behaviour import Behaviour, PlainData
    from puzzlekit.jit.driver.program import JitProgram

_QUICKLY_DESCRIBED = 1 << 17  # bytes of data


class Purpose(NamedTuple):
    """What a program is compiled for. The fields are arguments of `JitProgram`."""

    methods: tuple[str, ...]
    with_costs: bool
    allows_real_costs: bool


class _Key(NamedTuple):
    """What a puzzle must have in common with an origin, before it is worth describing."""

    purpose: Purpose
    class_name: str
    members: tuple[str, ...]
    yields_costs: bool


def _key(job: Job, purpose: Purpose) -> _Key:
    task = job.task
    members = [name for name in purpose.methods if name != "is_goal" or task.overrides(name)]
    if purpose.with_costs:
        members.append("cost")
    if task.declares_states:
        members.append("domains")
    return _Key(purpose, task.name, tuple(members), task.yields_costs)


def _described(
    puzzle: Puzzle, members: tuple[str, ...], plain_data: "PlainData", start: State = None
) -> "Behaviour | None":
    from puzzlekit.frontends.behaviour import behaviour_of

    return behaviour_of(puzzle, members, plain_data, start)


@attrs.define(eq=False)
class KeptProgram:
    """A program, with what is needed to tell which puzzles it serves.

    Attributes:
        start: of the first search. States bring code and data of their own, so each description includes this one.
        behaviour: of the origin's compiled members, or None if the program must not outlive its job.
        job: the last job that it served, for whose further searches it needs no checks.
        borrowed_as: the behaviour of the job's puzzle, if an earlier job compiled the program.
        goal: the behaviour of the goal, if that is compiled in.
    """

    program: "JitProgram"
    key: _Key
    origin: Puzzle
    start: State
    behaviour: "Behaviour | None"
    job: "weakref.ref[Job] | None"
    borrowed_as: "Behaviour | None" = None
    goal: "Behaviour | None" = None

    def described_alike(self, puzzle: Puzzle, plain_data: "PlainData") -> "Behaviour | None":
        """Return the puzzle's behaviour, if it is the one that the program was compiled for."""
        behaviour = _described(puzzle, self.key.members, plain_data, self.start)
        return behaviour if behaviour and self.behaviour and behaviour.is_like(self.behaviour) else None

    def mixes_puzzles(self) -> bool:
        """Whether states hold objects that equal only themselves, and that the origin and the borrower do not share."""
        if self.borrowed_as is None or self.behaviour is None:
            return False
        return self.borrowed_as.holds_unshared(self.program.coded_values(), self.behaviour)

    def has_goal_of(self, puzzle: Puzzle) -> bool:
        """Whether a goal that is compiled in is also this puzzle's."""
        if not self.program.has_constant_goal:
            return True
        goal = _described(puzzle, ("goal",), {})
        if not (goal and self.goal and goal.is_like(self.goal)):
            return False
        return not goal.holds_unshared([puzzle.goal], self.goal)


_shelf: Shelf[KeptProgram] = Shelf(most_items=16, most_bytes=256 << 20)
forget = _shelf.clear


def has_machine_code(job: Job) -> bool:
    """Whether this process holds machine code that will probably serve the job. It is quick."""
    for kept in _shelf.items(lambda kept: kept.key.class_name == job.task.name):
        assert kept.behaviour
        if kept.behaviour.size > _QUICKLY_DESCRIBED:
            if family_of(kept.origin) is family_of(job.puzzle):
                return True
        elif kept.described_alike(job.puzzle, {}):
            return True
    return False


def for_new_program(
    job: Job, purpose: Purpose, program: "JitProgram", start: State, *, may_be_kept: bool
) -> KeptProgram:
    """Record the behaviour of a puzzle that is about to be compiled."""
    key = _key(job, purpose)
    behaviour = _described(job.puzzle, key.members, {}, start) if may_be_kept else None
    return KeptProgram(program, key, job.puzzle, start, behaviour, weakref.ref(job))


def borrow(job: Job, purpose: Purpose, start: State) -> KeptProgram | None:
    """Take a program that serves the job off the shelf, if there is one. Give it back with `keep`."""
    key = _key(job, purpose)
    candidates = _shelf.items(lambda kept: kept.key == key)
    for kept in candidates:
        if kept.job and kept.job() is job and _shelf.take(kept):
            return kept
    plain_data: PlainData = {}
    for kept in candidates:
        behaviour = kept.described_alike(job.puzzle, plain_data)
        if not (behaviour and kept.has_goal_of(job.puzzle) and _shelf.take(kept)):
            continue
        is_origin_unchanged = kept.origin is job.puzzle or kept.described_alike(kept.origin, plain_data)
        kept.job = weakref.ref(job)
        kept.borrowed_as = behaviour
        kept.program.assign(job.task, job.budget)
        if not is_origin_unchanged or kept.program.is_out_of_date():
            continue
        is_fit = kept.program.accepts_ends(start)
        if kept.mixes_puzzles():
            continue
        if is_fit:
            return kept
        kept.job = None
        keep(kept)
    return None


def keep(kept: KeptProgram) -> bool:
    """Put a program on the shelf after a search in which it did not fail. Return False if it cannot be kept."""
    program = kept.program
    if kept.behaviour is None or not program.functions:
        return False
    if kept.borrowed_as and program.compiled_for is not kept.origin:  # the borrower had it recompiled
        kept.origin = program.compiled_for
        kept.behaviour = kept.borrowed_as
    if program.context.side_effects.memos:  # the search has filled them, and the next call will find them so
        filled = _described(kept.origin, kept.key.members, {}, kept.start)
        if filled and are_identical(filled.individuals, kept.behaviour.individuals):
            kept.behaviour = filled
    if not kept.behaviour.covers(program.coded_values()):  # another start or goal has brought them
        return False
    kept.behaviour = kept.behaviour.with_current_counts()
    kept.goal = _described(program.task.puzzle, ("goal",), {}) if program.has_constant_goal else None
    return _shelf.put(kept, program.memory + kept.behaviour.memory)
