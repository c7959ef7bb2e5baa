"""Turns what was observed into a rule set. No state can be made from a code, so `decode` returns the code itself."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from puzzlekit.frontends.observed.goals import goal_states
from puzzlekit.frontends.observed.items import Items, items_of, observable
from puzzlekit.frontends.observed.sliding import observe_slides
from puzzlekit.frontends.observed.turning import Turning, observe_turns
from puzzlekit.frontends.shapes.domains import order_key
from puzzlekit.model.costs import intended_fraction
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Code, Effect, Rule, RuleSet, guard_of
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import Untraceable, wrong_guess_suppressed

_MOST_VALUES = 1024  # of a variable


def observed_rules(task: Task, tick: Callable[[], None]) -> RuleSet | None:
    """The rules of pieces that seem to turn or to slide. None if they do neither, or if no goal state is known."""
    for guess in _turning_rules, _sliding_rules:
        try:
            with wrong_guess_suppressed():
                return guess(task, tick)
        except Untraceable:
            continue
    return None


def _numbers(values: Iterable[Any]) -> dict[Any, int]:
    distinct = set(values)
    if len(distinct) > _MOST_VALUES:
        raise Untraceable("its items have too many values")
    return {value: number for number, value in enumerate(sorted(distinct, key=order_key))}


def _rule_set(
    task: Task,
    rules: Sequence[Rule],
    domains: dict[int, dict[Any, int]],
    read: Callable[[State], Items],
    goals: Sequence[State],
) -> RuleSet:
    """`domains` has the variables: each one's position among the items that `read` gives, and its values' numbers."""

    def code_of(state: State) -> Code:
        items = read(observable(state))
        return tuple([numbers.get(items[position], -1) for position, numbers in domains.items()])

    guards = [guard_of(code) for code in map(code_of, goals) if -1 not in code]
    if not guards or not domains:
        raise Untraceable("no goal state is known")
    sizes = tuple(map(len, domains.values()))
    normal = [rule.rewritten(rule.guard, rule.effects, sizes) for rule in rules]
    return RuleSet(sizes, normal, guards, (), code_of, lambda code: code)


def _sliding_rules(task: Task, tick: Callable[[], None]) -> RuleSet:
    board_of, blank, slides = observe_slides(task, tick)
    board = board_of(observable(task.start))
    numbers = _numbers(board)
    unchanged = tuple(numbers.values())
    rules = [
        Rule(
            guard=dict.fromkeys(slide.blanks, 1 << numbers[blank]),
            effects=tuple(Effect(target, source, unchanged) for target, source in slide.sources.items()),
            cost=intended_fraction(slide.cost),
        )
        for slide in slides
    ]
    return _rule_set(task, rules, dict.fromkeys(range(len(board)), numbers), board_of, goal_states(task, tick))


def _turning_rules(task: Task, tick: Callable[[], None]) -> RuleSet:
    turning = observe_turns(task, tick)
    domains = _domains(turning)
    variables = {position: variable for variable, position in enumerate(domains)}
    renamings = [values for transfers in turning.moves for _, values in transfers.values() if values]
    rules = []
    for transfers, cost in zip(turning.moves, turning.costs, strict=True):
        tick()
        effects = []
        for target, (source, values) in transfers.items():
            numbers = domains[target]
            renamed = _completed(values, numbers, renamings) if values else dict(zip(numbers, numbers, strict=True))
            table = tuple(numbers[renamed[value]] for value in numbers)
            effects.append(Effect(variables[target], variables[source], table))
        rules.append(Rule({}, tuple(effects), cost=intended_fraction(cost)))
    fixed = [position for position in range(len(turning.columns)) if position not in domains]
    return _rule_set(task, rules, domains, items_of, goal_states(task, tick, fixed))


def _domains(turning: Turning) -> dict[int, dict[Any, int]]:
    """The numbered values of each position that changes. Positions share them if they exchange or share items."""
    sources: dict[int, set[int]] = {}
    values: dict[int, set[Any]] = {}
    for transfers in turning.moves:
        for target, transfer in transfers.items():
            sources.setdefault(target, set()).add(transfer.source)
            values.setdefault(target, set(turning.columns[target])).update((transfer.values or {}).values())
    only_rearranges = not any(transfer.values for transfers in turning.moves for transfer in transfers.values())
    domains: dict[int, dict[Any, int]] = {}
    for position in sources:
        if position not in domains:
            linked = list(sources if only_rearranges else BreadthFirst([position], lambda at: enumerate(sources[at])))
            domains |= dict.fromkeys(linked, _numbers(value for at in linked for value in values[at]))
    return dict(sorted(domains.items()))


def _completed(values: dict[Any, Any], domain: dict[Any, int], renamings: list[dict[Any, Any]]) -> dict[Any, Any]:
    """Extend a renaming that was seen on only some of its values, by others that agree with it on those."""
    completed = dict(values)
    for other in renamings:
        if len(completed) == len(domain):
            break
        shared = other.keys() & completed.keys()
        is_alike = other.keys() <= domain.keys() and all(image in domain for image in other.values())
        if is_alike and shared and all(other[value] == completed[value] for value in shared):
            completed |= other
    if len(completed) < len(domain):
        raise Untraceable("a move was not seen with all values")
    return completed
