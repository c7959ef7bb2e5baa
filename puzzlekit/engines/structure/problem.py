"""One question to a rule set, with what is known of its shape."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from math import prod
from typing import NamedTuple

from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.job import Job, kept_by_job
from puzzlekit.engines.structure.inverse import inverted
from puzzlekit.engines.structure.tokens import arrangements, arrangements_of, conserved
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code, Guard, RuleSet, codes_of, count_codes

MOST_GOALS = 20_000
_PROBE_STATES = 400


class Probe(NamedTuple):
    """The states nearest the start."""

    states: list[Code]
    depth: int
    branching: float
    tree_like: bool  # few states are met twice, other than by undoing a move


def listed(guards: Sequence[Guard], sizes: Sequence[int], counts: Sequence[int] | None) -> list[Code] | None:
    """The codes, or the arrangements of these tokens, that meet any of the guards. None if they are too many."""
    if counts is None:
        if sum(count_codes(guard, sizes) for guard in guards) > MOST_GOALS:
            return None
        return list(dict.fromkeys(chain.from_iterable(codes_of(guard, sizes) for guard in guards)))
    steps: Iterator[Code | None] = chain.from_iterable(arrangements_of(guard, counts) for guard in guards)
    codes = [code for code in islice(steps, 10 * MOST_GOALS) if code is not None]
    return list(dict.fromkeys(codes)) if len(codes) <= MOST_GOALS and next(steps, ()) == () else None


class Problem:
    def __init__(self, rules: RuleSet, start: Code, tick: Callable[[], None], *, simplified: bool = True) -> None:
        self.start, self.tick = start, tick
        self.rules, self.tokens = conserved(rules, start) if simplified else (rules, None)
        self.explanation: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """At least the number of reachable states."""
        return arrangements(self.tokens.counts) if self.tokens else prod(self.rules.sizes)

    @property
    def slides(self) -> bool:
        """Whether each move shifts one token, and few states can be reached in two ways."""
        return self.tokens is not None and self.tokens.one_at_a_time and self.probe.tree_like

    @cached_property
    def goals(self) -> list[Code] | None:
        guards = self.rules.goals
        return None if guards is None else listed(guards, self.rules.sizes, self.tokens and self.tokens.counts)

    @property
    def goals_and_faults(self) -> list[Guard]:
        """The guards at which a search from the start must stop."""
        return [*(self.rules.goals or ()), *self.rules.faults]

    @property
    def obstacle_to_shortcuts(self) -> str | None:
        """Why nothing but breadth-first search from the start will do."""
        if self.rules.goals is None:
            return self.rules.why_no_goals
        return "its code raises in some states, which a shortcut could pass unnoticed" if self.rules.faults else None

    @property
    def obstacle_to_reversing(self) -> str | None:
        if obstacle := self.obstacle_to_shortcuts:
            return obstacle
        if self.goals is None:
            return f"it has over {MOST_GOALS:,} goals"
        return "its rules are too many to reverse" if self.rules.reversed is None else None

    @cached_property
    def probe(self) -> Probe:
        successors: dict[Code, list[Code]] = {}

        def expand(code: Code) -> Iterator[tuple[int, Code]]:
            self.tick()
            return enumerate(successors.setdefault(code, self.rules.successors(code)))

        search = BreadthFirst([self.start], expand)
        states = list(islice(search, _PROBE_STATES))
        onward = [
            after
            for code, afters in successors.items()
            for after in afters
            if after not in (code, search.parents[code])
        ]
        repeats, moves = len(onward) - len({*onward} - {self.start}), sum(map(len, successors.values()))
        tree_like = len(states) == _PROBE_STATES and 20 * repeats < len(states)
        return Probe(states, search.depth, moves / max(len(successors), 1), tree_like)


@kept_by_job
def problem_for(job: Job, start: State) -> Problem:
    """The problem, restated if possible so that each move shifts one token. Only then do pattern databases add up."""
    rules, tick = job.rules(), job.budget.tick
    problem = Problem(rules, rules.encode(start), tick)
    if not problem.tokens or problem.tokens.one_at_a_time:
        return problem
    inverted_rules = inverted(problem.rules, problem.tokens)
    if inverted_rules is None:
        return problem
    inverse = Problem(inverted_rules, inverted_rules.encode(start), tick)
    if not inverse.tokens or not inverse.tokens.one_at_a_time:
        return problem
    inverse.explanation = ("States are inverted, to say which token is in each place.",)
    return inverse
