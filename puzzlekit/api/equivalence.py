"""Decides whether the puzzle in a certificate is a given puzzle, however its rules are worded."""

from collections.abc import Iterable
from fractions import Fraction

from puzzlekit.api.certificates import certified_rules, written_instance
from puzzlekit.checks import instance as written
from puzzlekit.checks.documents import require
from puzzlekit.checks.instance import Instance
from puzzlekit.rules.rule_set import CONSTANT, Effect, Guard, Rule, mask_of
from puzzlekit.rules.same_meaning import same_moves, same_states
from puzzlekit.search.job import Job
from puzzlekit.support.errors import EngineDeclined

_ANOTHER_PUZZLE = "The certificate's rules, start or goals are not this puzzle's."


def require_same_puzzle(certified: Instance, job: Job) -> None:
    """Raises Refuted unless the certificate is shown to have the start, goals, moves and costs of the job's puzzle."""
    start = job.task.start
    tick = job.budget.tick
    rules = certified_rules(job)
    require((tuple(certified.sizes), certified.start) == (rules.sizes, rules.encode(start)), _ANOTHER_PUZZLE)
    goals = list(map(_guard, certified.goals))
    moves = [
        Rule(_guard(guard), tuple(_effects(effects)), cost=Fraction(cost, certified.scale))
        for guard, effects, cost in certified.rules
    ]
    try:
        require(same_states(goals, rules.goals or (), rules.sizes, tick), _ANOTHER_PUZZLE)
        require(same_moves(moves, rules.rules, rules.sizes, tick), _ANOTHER_PUZZLE)
    except EngineDeclined:
        # The rules are worded differently, and their decision diagrams are too large to compare. They may still match,
        # word for word, the rules that an earlier release traced.
        from puzzlekit.storage.legacy.tracers import old_wordings

        earlier = (old for old in old_wordings(job.task, tick) if old.goals is not None)
        require(
            any(certified.same_as(Instance(written_instance(old, start))) for old in earlier),
            "The certificate's rules are written differently from this puzzle's, and are too large to compare. "
            "If it is the same puzzle, write the certificate again.",
        )


def _guard(guard: written.Guard) -> Guard:
    return {variable: mask_of(values) for variable, values in guard.items()}


def _effects(effects: written.Effects) -> Iterable[Effect]:
    for target, (source, table) in sorted(effects.items()):
        yield Effect(target, CONSTANT if source is None else source, table)
