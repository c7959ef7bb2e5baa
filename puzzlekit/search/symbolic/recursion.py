"""Finds one shortest route by recursion on the largest piece, between any two states (see `key_paths.py`).

Saturation finds the distances of all states, whose diagram can be huge for an irregular goal. This method solves only a
few problems on each level, whatever the start and the goal are. It declines unless each piece can move only while the
smaller ones are in one of a few arrangements.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from puzzlekit.checks.recursion.layers import WordProblem
from puzzlekit.frontends.pricing import ExactCosts
from puzzlekit.model.costs import simplest
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.rules.decision_diagrams import Sets
from puzzlekit.rules.rule_set import Cost, RuleSet, allowed, guard_of, inverse_of, mask_of
from puzzlekit.rules.tokens import conserved_tokens
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt
from puzzlekit.search.route import Route, moves_along
from puzzlekit.search.symbolic.diagram_patterns import pattern_of_diagrams
from puzzlekit.search.symbolic.distance_function import variable_orders
from puzzlekit.search.symbolic.key_paths import MOST_KEYS, KeyPaths, TooManyKeys
from puzzlekit.support.errors import EngineDeclined, wrong_guess_suppressed
from puzzlekit.support.recursion_limit import deep_recursion
from puzzlekit.support.search_statistics import Statistics

_MOST_LEVELS = 1000  # the recursion passes through caches, and so uses the machine's stack
_TOO_DEEP = f"it recurses on at most {_MOST_LEVELS:,} pieces"
_TOO_MANY_KEYS = "there are too many goals, or too many arrangements that a large piece can move past"
_NO_PATH = "The recursion on the largest piece finds no path to a goal."


class _Words(NamedTuple):
    """A puzzle's states as words."""

    length: int
    diagrams: tuple[int, int, int]  # of the start, the goals and the moves
    state_of: Callable[[Sequence[int]], State]
    total: Callable[[Cost], Any]  # converts an exact cost to the puzzle's type of number


def route(attempt: Attempt) -> Route | None:
    job = attempt.job
    sets = Sets(job.budget.tick)
    words_of = _words_of_rules if attempt.source == "rules" else _words_of_rods
    try:
        with deep_recursion(2 * _MOST_LEVELS):
            words = words_of(job, attempt.question.start, sets)
            paths = KeyPaths(pattern_of_diagrams(sets, *words.diagrams), job.budget.tick)
            ends = paths.nearest_goal(words.length)
            attempt.statistics = Statistics(states=len(paths.words))
            if ends is None:
                attempt.argument = _NO_PATH
                return None
            problem = 0, *ends
            path = paths.shortest(*problem)
            assert path
            length = _move_count(paths, problem) if paths.pattern.costs else path.length
    except TooManyKeys:
        raise EngineDeclined(_TOO_MANY_KEYS) from None
    except RecursionError:
        raise EngineDeclined("this Python does not let it recurse so deeply") from None
    distance = words.total(simplest(Fraction(path.length, paths.pattern.scale)))
    if attempt.question.moves == "unwanted":
        return Route(distance, length, moves=None)
    paths.tick = lambda: None  # the moves are read after the search, and its limits, have ended
    return Route(distance, length, lambda: moves_along(job.task, map(words.state_of, _words_along(paths, problem))))


def _move_count(paths: KeyPaths, problem: WordProblem) -> int:
    @cache
    def count(part: Any) -> int:
        return sum(map(count, paths.parts(part))) if len(part) == len(problem) else 1

    return count(problem)


def _words_along(paths: KeyPaths, problem: WordProblem) -> Iterator[list[int]]:
    """Yield the words of a problem's shortest path, from its source on."""
    parts_of = cache(lambda part: list(paths.parts(part)))
    word = list(paths.spellings[problem[1]])
    yield word
    pending: list[Any] = [problem]
    while pending:
        part = pending.pop()
        if len(part) == len(problem):
            pending += parts_of(part)
        else:
            after = paths.spellings[part[1]]
            word[-len(after) :] = after
            yield word


def _words_of_rules(job: Job, start: State, sets: Sets) -> _Words:
    """Each variable is a letter."""
    rules = job.rules()
    code = rules.encode(start)
    if rules.goals is None:
        raise EngineDeclined("is_goal does not trace")
    if len(rules.sizes) > _MOST_LEVELS:
        raise EngineDeclined(_TOO_DEEP)
    order = _order_by_influence(rules, job.budget.tick)
    _require_few_keys(rules, order, job.budget.tick)
    if rules.faults and conserved_tokens(rules, code)[0].faults:
        raise EngineDeclined("its code raises in some states")
    if rules.has_costs:
        moves = sets.priced(sets.moves_by_cost(rules.rules, rules.sizes, order))
    else:
        moves = sets.all_moves(rules.rules, rules.sizes, order)
    diagrams = sets.states([guard_of(code)], rules.sizes, order), sets.states(rules.goals, rules.sizes, order), moves
    positions = inverse_of(order[::-1])

    def state_of(word: Sequence[int]) -> State:
        return rules.decode(tuple([word[position] for position in positions]))

    return _Words(len(order), diagrams, state_of, rules.total)


def _order_by_influence(rules: RuleSet, tick: Callable[[], None]) -> list[int]:
    """Order the variables from level 0 up, by how many variables their rules change.

    The smallest piece can block every other, and so can a counter, wherever it stands in the state. A variable that
    never changes goes on top.
    """
    influenced = [0] * len(rules.sizes)
    changing = 0
    for rule in rules.rules:
        tick()
        targets = [effect.target for effect in rule.effects]
        changed = mask_of(targets)
        changing |= changed
        for variable in (*rule.guard, *targets):
            influenced[variable] |= changed

    def influence(variable: int) -> int:
        return influenced[variable].bit_count() if changing >> variable & 1 else 0

    return sorted(variable_orders(rules)[0], key=influence, reverse=True)


def _require_few_keys(rules: RuleSet, order: list[int], tick: Callable[[], None]) -> None:
    """Decline before any diagram is built, if a single rule leaves the lower variables too free."""
    level_of = inverse_of(order)
    for rule in rules.rules:
        tick()
        keys = 1
        for variable in order[: max((level_of[effect.target] for effect in rule.effects), default=0)]:
            keys *= allowed(rule.guard, variable, rules.sizes).bit_count()
            if keys > MOST_KEYS:
                raise EngineDeclined(_TOO_MANY_KEYS)


def _words_of_rods(job: Job, start: State, sets: Sets) -> _Words:
    """Each size of item is a letter. This needs no rules, which are many where items turn or share a size."""
    from puzzlekit.frontends.rod_words import RodWords

    task = job.task
    if not isinstance(task, RodsTask):
        raise EngineDeclined("it is no puzzle on rods")
    if len(task.kinds) > _MOST_LEVELS:
        raise EngineDeclined(_TOO_DEEP)
    costs = ExactCosts(task) if task.has_costs else None
    word = goals = moves = None
    with wrong_guess_suppressed():  # the hooks may fail on items that never meet in play
        words = RodWords(task, {}, job.budget.tick, costs=costs)
        word = words.word_of(start)
        if word is not None and words.is_valid(word):
            _, goals, moves = words.languages(sets)
    if word is None or goals is None or moves is None:
        raise EngineDeclined("its items do not stack in the order of their sizes, by a simple rule")
    return _Words(words.length, (sets.word(word), goals, moves), words.state_of, costs.total if costs else simplest)
