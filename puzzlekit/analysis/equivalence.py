"""Whether the puzzle in a certificate is a given one, however its rules are written."""

from collections.abc import Iterable

from puzzlekit import compiler
from puzzlekit.analysis.certificates import written_instance
from puzzlekit.checks import instance as written
from puzzlekit.checks.instance import Instance
from puzzlekit.engines.job import Job
from puzzlekit.engines.symbolic.sets import Sets
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.recursion import deep_recursion
from puzzlekit.model.rules import CONSTANT, Effect, Guard, Rule

_MOST_NODES = 300_000


def is_about(certified: Instance, job: Job) -> bool:
    actual = Instance(written_instance(job))
    if certified.same_as(actual):
        return True
    if (certified.sizes, certified.start) != (actual.sizes, actual.start):
        return False

    def tick() -> None:
        job.budget.tick()
        if len(sets.arcs) > _MOST_NODES:
            raise EngineDeclined("the diagrams are too large")

    sets = Sets(tick)
    try:
        with deep_recursion(4 * len(actual.sizes)):
            return _meaning(sets, certified) == _meaning(sets, actual)
    except EngineDeclined:  # then it must be word for word what an earlier tracer writes
        earlier = (Job(job.task, job.budget, edition) for edition in range(1, compiler.EDITION))
        return any(_is_written_by(certified, other) for other in earlier)


def _is_written_by(certified: Instance, job: Job) -> bool:
    try:
        return certified.same_as(Instance(written_instance(job)))
    except EngineDeclined:
        return False


def _meaning(sets: Sets, instance: Instance) -> tuple[int, int]:
    """The set of goals, and the set of moves with every one that changes nothing."""
    sizes, order = instance.sizes, range(len(instance.sizes))
    rules = [Rule(_guard(guard), tuple(_effects(effects))) for guard, effects in instance.rules]
    moves = sets.all_moves(rules, sizes, order)
    return sets.states(map(_guard, instance.goals), sizes, order), sets.union([moves, sets.identities(sizes)[-1]])


def _guard(guard: written.Guard) -> Guard:
    return {variable: sum(1 << value for value in values) for variable, values in guard.items()}


def _effects(effects: written.Effects) -> Iterable[Effect]:
    for target, (source, table) in effects.items():
        yield Effect(target, CONSTANT if source is None else source, table)
