"""A rule set with a start, and the facts by which a search is chosen: its size, its goals and its branching."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from math import prod
from typing import NamedTuple

from puzzlekit.model.puzzle import State
from puzzlekit.rules.inverse import inverted_rules
from puzzlekit.rules.rule_set import Code, Guard, RuleSet, codes_of, count_codes
from puzzlekit.rules.tokens import arrangements_of, conserved_tokens, count_arrangements
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.caching import cached_property

MOST_GOALS = 20_000
_PROBE_STATES = 400


class Neighbourhood(NamedTuple):
    """The few hundred states that are nearest the start."""

    states: list[Code]
    depth: int  # of the last of them
    branching: float  # their mean number of successors


def listed(guards: Sequence[Guard], sizes: Sequence[int], counts: Sequence[int] | None) -> list[Code] | None:
    """The codes that meet any of the guards, or None if they are too many or too slow to list.

    With `counts`, only the codes in which each value occurs that many times are listed.
    """
    if counts is None:
        if sum(count_codes(guard, sizes) for guard in guards) > MOST_GOALS:
            return None
        return list(dict.fromkeys(chain.from_iterable(codes_of(guard, sizes) for guard in guards)))
    # The enumeration yields None at each dead end, so that limiting its steps also limits its time.
    steps: Iterator[Code | None] = chain.from_iterable(arrangements_of(guard, counts) for guard in guards)
    codes = [code for code in islice(steps, 10 * MOST_GOALS) if code is not None]
    is_complete = len(codes) <= MOST_GOALS and next(steps, ()) == ()  # no step is left
    return list(dict.fromkeys(codes)) if is_complete else None


class Problem:
    """A search problem over rules.

    Attributes:
        tokens: the start's values, if `simplified` is true and every move only rearranges them. Otherwise None.
        rules: if there are `tokens`, these are simplified, and hold only for arrangements of those tokens.
        explanation: lines for `--explain`.
    """

    def __init__(self, rules: RuleSet, start: Code, tick: Callable[[], None], *, simplified: bool = True) -> None:
        self.start = start
        self.tick = tick
        self.rules, self.tokens = conserved_tokens(rules, start) if simplified else (rules, None)
        self.explanation: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """An upper bound on the number of reachable states."""
        return count_arrangements(self.tokens.counts) if self.tokens else prod(self.rules.sizes)

    @cached_property
    def goals(self) -> list[Code] | None:
        """The goal states, or None if they cannot be listed."""
        if self.rules.goals is None:
            return None
        return listed(self.rules.goals, self.rules.sizes, self.tokens.counts if self.tokens else None)

    @property
    def goals_and_faults(self) -> list[Guard]:
        """The guards at which a search must stop: the goals, and the states in which the puzzle's code raises."""
        return [*(self.rules.goals or ()), *self.rules.faults]

    @property
    def obstacle_to_shortcuts(self) -> str | None:
        """Why no state may be skipped, so that only breadth-first search from the start will do; or None."""
        if self.rules.goals is None:
            return f"its {self.rules.why_no_goals}"
        return "its code raises in some states, which a shortcut could pass unnoticed" if self.rules.faults else None

    @property
    def obstacle_to_reversing(self) -> str | None:
        """Why no search can go back from the goals; or None."""
        if obstacle := self.obstacle_to_shortcuts:
            return obstacle
        if self.goals is None:
            return f"it has over {MOST_GOALS:,} goals"
        return "its rules are too many to reverse" if self.rules.find_reversed(self.tick) is None else None

    @cached_property
    def probe(self) -> Neighbourhood:
        """The result of a short breadth-first search, by which the shape of a full one is guessed."""
        successor_counts = []

        def expand(code: Code) -> Iterator[tuple[int, Code]]:
            self.tick()
            successors = self.rules.successors(code)
            successor_counts.append(len(successors))
            return enumerate(successors)

        search = BreadthFirst([self.start], expand)
        states = list(islice(search, _PROBE_STATES))
        return Neighbourhood(states, search.depth, sum(successor_counts) / max(len(successor_counts), 1))


def route_problem(rules: RuleSet, start: State, tick: Callable[[], None]) -> Problem:
    """The problem of finding a path to a goal.

    States are replaced by their inverse permutations if that makes each move shift one token, as additive pattern
    databases require.
    """
    problem = Problem(rules, rules.encode(start), tick)
    if not problem.tokens or problem.tokens.one_at_a_time:
        return problem
    restated = inverted_rules(problem.rules, problem.tokens)
    if restated is None:
        return problem
    inverse = Problem(restated, restated.encode(start), tick)
    if not inverse.tokens or not inverse.tokens.one_at_a_time:
        return problem
    inverse.explanation = ("States are inverted, to say which token is in each place.",)
    return inverse
