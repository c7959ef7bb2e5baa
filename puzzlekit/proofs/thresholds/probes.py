"""Calls a puzzle's hooks at one size, so that the watched code runs and fills that size's log.

The arguments are chosen to make sizes, indices and counts extreme. A *light* probe makes the same calls at every size,
on the items or moves at both ends of their range, so that two logs differ only where the rules do. A *full* probe tries
every item or move.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, permutations, product
from math import inf
from random import Random
from typing import Any, NamedTuple

from puzzlekit.frontends import HASTY_EFFORT, rules_of
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.rods.stacks import Stack, stacks
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.proofs.thresholds.sites import Log, Site
from puzzlekit.rules.rule_set import Code, Guard, RuleSet
from puzzlekit.support.errors import LimitReached, OutsideRules, Untraceable

MODEL_SIZE = 11  # of a plain class. It is large enough that a set of bits is not taken for a counter.
_ITEMS_AT_EACH_END = 2
_MOVES_AT_EACH_END = 6
_MOST_VALUES = 4  # of a variable, with which whole states are filled
_LOWER_ITEMS_AT_EACH_END = 15  # on which each item is placed, so that a full probe is not quadratic
_RANDOM_STATES = 60
# These sites are in no source file. The probes report to them directly.
_ENDS = Site("the start or the goal")
_CAPACITIES = Site("the capacities")
_HOOKS = ("successors", "apply", "is_goal", "can_move", "can_place", "can_rest", "cost")
_RESULTS = {name: Site(f"a new result of {name}") for name in _HOOKS}


class HookCall(NamedTuple):
    hook: str
    arguments: tuple[Any, ...]


def probe(task: Task, log: Log, model: RuleSet | None, *, full: bool, extra_calls: Sequence[HookCall] = ()) -> None:
    """Call the puzzle's hooks. `log` must be the active log, to which the watched code writes."""
    roles = ["start"] if task.overrides("is_goal") else ["start", "goal"]
    for role in () if model else roles:
        log.add_outcome(_ENDS, (role, _summary_of(task, role)))
    if model:
        calls = list(_state_calls(task, log, model, full=full))
    elif isinstance(task, RodsTask):
        calls = list(_rod_calls(task, log, full=full))
    else:
        assert isinstance(task, FiniteTask)
        calls = list(_variable_calls(task, full=full))
    for hook, arguments in [*calls, *extra_calls]:
        log.part = "goal" if hook == "is_goal" else "moves"
        try:
            result = getattr(task.puzzle, hook)(*arguments)
            if hook == "successors":
                result = list(result)
            _RESULTS[hook].test(result)
            if task.overrides("cost"):
                _call_cost(task, hook, arguments, result)
            if hook in ("can_move", "can_rest"):
                log.add_outcome(_RESULTS[hook], (*arguments[1:], bool(result)))
        except (MemoryError, LimitReached):
            raise
        except Exception:
            continue  # these arguments may never arise in play


def _call_cost(task: Task, hook: str, arguments: tuple[Any, ...], result: Any) -> None:
    """Ask for the cost of each move that another hook has just allowed."""
    if hook == "successors":
        for move, *_ in result:
            task.puzzle.cost(arguments[0], move)
    elif hook == "apply" and result is not None:
        task.puzzle.cost(*arguments)


def _summary_of(task: Task, role: str) -> Hashable:
    """Return the rods or values that the start or the goal uses. A table can change those with no comparison."""
    if isinstance(task, RodsTask):
        return tuple(map(bool, task.stacks(task.member(role), role)))
    return frozenset(task.member(role))


def _ends(things: Sequence[Any], count: int) -> Sequence[Any]:
    return things if len(things) <= 2 * count else [*things[:count], *things[-count:]]


def _rod_calls(task: RodsTask, log: Log, *, full: bool) -> Iterator[HookCall]:
    puzzle = task.puzzle
    names = task.names
    items = list(chain.from_iterable(task.stacks(task.member("start"), "start")))
    rooms = task.room  # read while the log's part is still the setup
    log.part = "moves"
    for rod, room in enumerate(rooms):
        if room < inf:
            log.add_gap(_CAPACITIES, rod, len(items) - room)
    turned = list(map(puzzle.on_move, items))
    towers = [items] if turned == items else [items, turned]  # all items in one stack, as they start and turned
    heights = range(len(items)) if full else _ends(range(len(items)), _ITEMS_AT_EACH_END)
    kinds = [tower[height] for tower in towers for height in heights]
    for kind in kinds:
        yield from (HookCall("can_move", (kind, *route)) for route in permutations(names, 2))
        yield from (HookCall("can_rest", (kind, name)) for name in names)
        yield HookCall("can_place", (kind, Stack()))
    if task.overrides("cost"):
        for tower, height, (source, target) in product(towers, heights, permutations(range(len(names)), 2)):
            # The item is on top of the source. The smaller ones are on a third rod, if there is one.
            spare = min({*range(len(names))} - {source, target}, default=target)
            contents = {spare: tower[height + 1 :], source: tower[: height + 1]}
            state = stacks(names, (contents.get(rod, ()) for rod in range(len(names))))
            yield HookCall("cost", (state, type(puzzle).move_class(tower[height], names[source], names[target])))
    for upper, lower in product(kinds, _ends(kinds, _LOWER_ITEMS_AT_EACH_END)):
        yield HookCall("can_place", (upper, Stack([lower])))
    for tower, height in product(towers, heights):
        yield HookCall("can_place", (tower[height], Stack(tower[:height])))
        yield HookCall("can_place", (tower[-1], Stack(tower[height:-1])))
    if task.overrides("is_goal"):
        for tower, height, (below, above) in product(towers, heights, permutations(range(len(names)), 2)):
            contents = {below: tower[:height], above: tower[height:]}
            yield HookCall("is_goal", (stacks(names, (contents.get(rod, ()) for rod in range(len(names)))),))


def _variable_calls(task: FiniteTask, *, full: bool) -> Iterator[HookCall]:
    domains = [list(domain) for domain in task.domains]
    states = [task.start]
    largest_domain = max(map(len, domains), default=0)
    for index in range(min(largest_domain, _MOST_VALUES)):
        # Every variable takes its value of this index. Then the first variable alone differs, and then the last.
        uniform = [domain[index % len(domain)] for domain in domains]
        shifted = [domain[(index + 1) % len(domain)] for domain in domains]
        states += [tuple(uniform), (shifted[0], *uniform[1:]), (*uniform[:-1], shifted[-1])]
    for state in states:
        moves = task.moves if full else _ends(task.moves, _MOVES_AT_EACH_END)
        yield from (HookCall("apply", (state, move)) for move in moves)
        if task.overrides("is_goal"):
            yield HookCall("is_goal", (state,))


def _state_calls(task: Task, log: Log, model: RuleSet, *, full: bool) -> Iterator[HookCall]:
    """Calls of a plain class, on states whose variables have one value up to some place, and another after it."""
    from puzzlekit.frontends.shapes.resembling import ModelShape, layout_like

    layout = layout_like(task, ModelShape(model.shape, MODEL_SIZE, log.n))
    sizes = layout.sizes
    states = {"start": task.start} | ({"goal": task.goal} if task.has_goal_state else {})
    for role, state in states.items():
        with suppress(OutsideRules):
            log.add_outcome(_ENDS, (role, frozenset(layout.encode(state))))
    count = min(max(sizes), _MOST_VALUES)
    places = range(len(sizes)) if full else sorted({0, 1, len(sizes) - 2, len(sizes) - 1} - {-1})
    codes = (
        tuple((first if variable < place else rest) % size for variable, size in enumerate(sizes))
        for first, rest in product(range(count), repeat=2)
        for place in (places if first != rest else [0])
    )
    for state in *states.values(), *map(layout.shape.decode, dict.fromkeys(codes)):
        yield from _calls_on(task, state)


def _calls_on(task: Task, state: Any) -> Iterator[HookCall]:
    yield HookCall("successors", (state,))
    if task.overrides("is_goal"):
        yield HookCall("is_goal", (state,))


def _every_rule(task: Task, n: int, tick: Callable[[], None], model: RuleSet) -> Iterator[HookCall]:
    """Trace a plain class, and yield calls on a few states for each of its rules and goals."""
    with suppress(Untraceable):
        rules = rules_of(task, tick, HASTY_EFFORT._replace(like=model, sizes=(MODEL_SIZE, n)))
        guards = [*(rule.guard for rule in rules.rules), *(rules.goals or ())]
        for code in dict.fromkeys(code for guard in guards for code in _codes_within(guard, rules.sizes)):
            yield from _calls_on(task, rules.decode(code))


def _codes_within(guard: Guard, sizes: Sequence[int]) -> Iterator[Code]:
    for value in range(min(max(sizes, default=0), _MOST_VALUES)):
        code = [value % size for size in sizes]
        for variable, allowed in guard.items():
            if not allowed >> code[variable] & 1:
                code[variable] = allowed.bit_length() - 1
        yield tuple(code)


def rare_calls(task: Task, n: int, tick: Callable[[], None], model: RuleSet | None) -> list[HookCall]:
    """Return calls that reach the branches which a probe's regular states may miss. Use it only at small sizes."""
    if model:
        return list(_every_rule(task, n, tick, model))
    if isinstance(task, RodsTask):
        return list(_scattered_items(task))
    assert isinstance(task, FiniteTask)
    return list(_every_branch(task, tick))


def _scattered_items(task: RodsTask) -> Iterator[HookCall]:
    """Yield calls on random arrangements of the items."""
    random = Random(0)
    items = list(chain.from_iterable(task.start))
    for _ in range(_RANDOM_STATES):
        contents: list[list[Any]] = [[] for _ in task.names]
        for item in items:
            random.choice(contents).append(task.puzzle.on_move(item) if random.random() < 0.5 else item)
        if task.overrides("is_goal"):
            yield HookCall("is_goal", (stacks(task.names, contents),))
        yield from (HookCall("can_place", (stack[-1], Stack(stack[:-1]))) for stack in contents if stack)


def _every_branch(task: FiniteTask, tick: Callable[[], None]) -> Iterator[HookCall]:
    """Trace the hooks, and yield calls on a few states for each of their branches."""
    from puzzlekit.frontends.tracer.path import Diverged, TracePath
    from puzzlekit.frontends.tracer.tracer import Tracer

    tracer = Tracer([list(domain) for domain in task.domains], tick)

    def branch_calls(hook: str, *rest: Any) -> Iterator[HookCall]:
        def arguments(path: TracePath, state: list[Any]) -> list[Any]:
            return [path.hold(tuple(state)), *rest]

        with suppress(Untraceable, Diverged):
            for guard, _ in tracer.branches(getattr(task.puzzle, hook), arguments, lambda path, result: None):
                states = map(tracer.decode, _codes_within(guard, tracer.sizes))
                yield from (HookCall(hook, (state, *rest)) for state in states)

    for move in task.moves:
        yield from branch_calls("apply", move)
    if task.overrides("is_goal"):
        yield from branch_calls("is_goal")
