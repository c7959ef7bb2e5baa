"""Turns the hooks of a rod puzzle into rules, in whichever of two encodings fits.

The hooks are the puzzle's methods `can_move`, `can_stack`, `can_place`, `can_rest` and `on_move`. Where they force the
order of the items on a rod, as in Hanoi, the encoding is *by item*: a variable says which rod an item is on. Otherwise
it is *by slot*: a variable says which kind of item is at one height on one rod. Equal items are of one *kind*.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, chain, compress, pairwise, permutations
from typing import TYPE_CHECKING, Any

from puzzlekit.frontends import decoding
from puzzlekit.frontends.pricing import CostCase, ExactCosts, Pricer
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rods.stacks import Stack, stacks
from puzzlekit.model.rods.task import MOST_KINDS, RodsTask
from puzzlekit.rules.rule_set import (
    Code,
    Effect,
    Guard,
    Rule,
    RuleSet,
    codes_of,
    constant,
    guard_of,
    holds,
    mask_of,
    members,
    simplified,
)
from puzzlekit.support.errors import PuzzlekitError, Untraceable, UsageError
from puzzlekit.support.text import brief

if TYPE_CHECKING:  # the tracer is slow to import, and most rod puzzles do not need it
    from puzzlekit.frontends.joining.path import JoiningPath
    from puzzlekit.frontends.shapes.declared import JoinedRodCosts
    from puzzlekit.frontends.tracer.tracer import Tracer, TracerFactory

MOST_ITEMS = 1000
MOST_CONDITIONS = 10_000_000  # in all the guards together, which bounds the memory that the rules take
_CONDITIONS_PER_RULE = 20  # charged for each rule, besides those of its guard
_MOST_SHAPES = 3000  # combinations of the rods' heights, for each of which `is_goal` is traced
_MOST_GOAL_PATHS = 6000
_GOALS_COMPARED = 50  # with the puzzle's own test, of those that the joining tracer gives
_EMPTY = 0  # the value of an empty slot; kind k is value k + 1


def _new_tracer(domains: Sequence[Sequence[Any]], tick: Callable[[], None]) -> "Tracer":
    from puzzlekit.frontends.tracer.tracer import Tracer

    return Tracer(domains, tick)


def tabulate(
    task: RodsTask, tick: Callable[[], None], make_tracer: "TracerFactory" = _new_tracer, *, may_join: bool = True
) -> RuleSet:
    """The puzzle's rules. Raises Untraceable, with the obstacle. `may_join` lets the joining tracer read `is_goal`."""
    count = sum(map(len, task.start))
    if count > MOST_ITEMS or len(task.kinds) > MOST_KINDS:
        raise Untraceable(f"rules are made for up to {MOST_ITEMS} items of up to {MOST_KINDS} kinds")
    try:
        encoding: _ByItem | _BySlot = _ByItem.fitting(task, count, tick) or _BySlot(task, count, tick, make_tracer)
        rules = []
        conditions = 0
        for rule in encoding.rules():
            tick()
            rules.append(rule)
            conditions += len(rule.guard) + _CONDITIONS_PER_RULE
            if conditions > MOST_CONDITIONS:
                raise Untraceable("its rules are too many to list")
    except (PuzzlekitError, MemoryError):
        raise
    except Exception as error:  # the combination may never arise in play
        raise Untraceable(f"a hook raised {brief(error)} on some combination of items and rods") from None
    faults: Sequence[Guard] = ()
    cost_type: type = int
    if task.has_costs:
        pricer = _pricer(task, encoding, tick)
        rules = [part for rule in rules for part in pricer.priced(rule, _moves_of(task, encoding, rule))]
        faults = pricer.faults
        cost_type = pricer.costs.type_of_totals()
    goals: list[Guard] | None = None
    why_no_goals = "is_goal does not trace"
    if not task.overrides("is_goal"):
        try:
            goals = [guard_of(encoding.encode(task.goal))]
        except UsageError:
            goals = []
    else:
        attempts = [encoding.traced_goals] if isinstance(encoding, _BySlot) else []
        if may_join:
            attempts.append(partial(_joined_goals, task, encoding, tick))
        for attempt in attempts:
            try:
                goals = attempt()
                break
            except Untraceable as obstacle:
                why_no_goals = f"is_goal does not trace ({obstacle})"
    return RuleSet(
        encoding.sizes,
        rules,
        goals,
        faults,
        encoding.encode,
        encoding.decode,
        encoding.label,
        encoding.decode_rows,
        why_no_goals,
        cost_type=cost_type,
        moves_of=partial(_moves_of, task, encoding),
    )


def by_item_without_moves(task: RodsTask, tick: Callable[[], None]) -> RuleSet | None:
    """The encoding by item as a rule set with no rules, or None if that encoding does not fit."""
    encoding = _ByItem.fitting(task, sum(map(len, task.start)), tick)
    return RuleSet(encoding.sizes, [], [], [], encoding.encode, encoding.decode) if encoding else None


def _moves_of(task: RodsTask, encoding: "_ByItem | _BySlot", rule: Rule) -> Iterator[tuple[Guard, Move]]:
    """The puzzle's own moves that a rule stands for, each with the part of the guard in which it is the move."""
    for guard, item in encoding.movers(rule):
        yield guard, type(task.puzzle).move_class(item, *rule.label)


def _pricer(task: RodsTask, encoding: "_ByItem | _BySlot", tick: Callable[[], None]) -> Pricer:
    @cache
    def tracer() -> "JoinedRodCosts":
        from puzzlekit.frontends.shapes.declared import JoinedRodCosts

        return JoinedRodCosts(task, encoding.sizes, encoding.stand_ins, tick)

    def trace_cost(guard: Guard, move: Move, exact: ExactCosts) -> list[CostCase]:
        return tracer().cases(guard, move, exact)

    def samples(guard: Guard, move: Move) -> Iterator[State]:
        tick()
        code = encoding.code_within(guard)
        if holds(guard, code):
            yield encoding.decode(code)

    return Pricer(task, encoding.sizes, trace_cost, samples)


def _joined_goals(task: RodsTask, encoding: "_ByItem | _BySlot", tick: Callable[[], None]) -> list[Guard]:
    from puzzlekit.frontends.shapes import declared

    goals = declared.rod_goals(task, encoding.sizes, encoding.stand_ins, tick)
    for guard in [guard_of(encoding.encode(task.start)), *goals[:: 1 + len(goals) // _GOALS_COMPARED]]:
        state = encoding.decode(code := next(codes_of(guard, encoding.sizes)))
        if bool(task.puzzle.is_goal(state)) != any(holds(goal, code) for goal in goals):
            raise Untraceable("it ran differently when it was traced")
    return list(filter(encoding.may_occur, goals)) if isinstance(encoding, _BySlot) else goals


def _impossible(task: RodsTask, state: State) -> UsageError:
    return UsageError(f"{brief(state)} cannot occur in {task.name}.")


class _ByItem:
    """Variable i is the rod of item i. The items are ordered so that each can lie only on later items."""

    def __init__(self, task: RodsTask, items: list[Any], bases: list[int]) -> None:
        self.task = task
        self.items = items
        self.bases = bases  # for each item, the mask of the items that it may lie on
        self.sizes = (len(task.names),) * len(items)
        self.position = {item: position for position, item in enumerate(items)}

    @classmethod
    def fitting(cls, task: RodsTask, count: int, tick: Callable[[], None]) -> "_ByItem | None":
        """The encoding, or None unless the items are distinct, fit on any rod and can be stacked in only one order."""
        puzzle = task.puzzle
        items = task.kinds
        if task.is_free_form:
            return None
        below = []
        for i, upper in enumerate(items):
            tick()
            below.append(mask_of(j for j, lower in enumerate(items) if j != i and puzzle.can_stack(upper, lower)))
        order = []  # a topological order, with the items at the bottom first
        placed = 0
        waiting = set(range(count))
        while waiting:
            ready = [i for i in sorted(waiting) if not below[i] & ~placed]
            if not ready:
                return None
            order += ready
            placed |= mask_of(ready)
            waiting.difference_update(ready)
        order.reverse()
        bases = [mask_of(rank for rank, j in enumerate(order) if below[i] >> j & 1) for i in order]
        return cls(task, [items[i] for i in order], bases)

    def encode(self, state: State) -> Code:
        code = [0] * len(self.items)
        for rod, stack in enumerate(state):
            for item in stack:
                code[self.position[item]] = rod
        if self.decode(tuple(code)) != state:
            raise _impossible(self.task, state)
        return tuple(code)

    def decode(self, code: Code) -> State:
        contents: list[list[Any]] = [[] for _ in self.task.names]
        for item, rod in zip(reversed(self.items), reversed(code), strict=True):
            contents[rod].append(item)
        return stacks(self.task.names, contents)

    def decode_rows(self, rows: Any) -> Iterator[State]:
        def stack(is_on_rod: list[int]) -> Stack:
            return Stack([*compress(self.items, is_on_rod)][::-1])

        columns = (decoding.shared(rows == rod, stack) for rod in range(len(self.task.names)))
        return map(type(self.task.start), zip(*columns, strict=True))

    def label(self, variable: int, value: int) -> str:
        return self.task.names[value]

    def stand_ins(self, path: "JoiningPath") -> list[Any]:
        from puzzlekit.frontends.shapes.declared import stacks_by_item

        return stacks_by_item(self.items, len(self.task.names), path)

    def code_within(self, guard: Guard) -> Code:
        return next(codes_of(guard, self.sizes))

    def movers(self, rule: Rule) -> Iterator[tuple[Guard, Any]]:
        """The item that the rule moves, with the rule's guard."""
        yield rule.guard, self.items[rule.effects[0].target]

    def rules(self) -> Iterator[Rule]:
        names = self.task.names
        count = len(self.items)
        anywhere = (1 << len(names)) - 1
        for i, item in enumerate(self.items):
            for source, target in permutations(range(len(names)), 2):
                elsewhere = anywhere & ~(1 << source | 1 << target)
                if i > 0 and not elsewhere:  # the earlier items have no third rod to be on
                    continue
                if not self.task.puzzle.can_move(item, names[source], names[target]):
                    continue
                guard = dict.fromkeys(range(i), elsewhere) | {i: 1 << source}
                effects = (constant(i, target),)
                label = names[source], names[target]
                later_items = (1 << count) - (2 << i)
                unfit = later_items & ~self.bases[i]
                # Up to the last item that item i cannot lie on, each possible top of the target needs its own rule.
                for j in range(i + 1, unfit.bit_length()):
                    if not unfit >> j & 1:
                        yield Rule(guard | {j: 1 << target}, effects, label)
                    guard[j] = anywhere & ~(1 << target)
                yield Rule(guard, effects, label)


class _BySlot:
    """There is one variable for each slot on each rod, bottom first. Its value is the kind of the item there."""

    def __init__(self, task: RodsTask, count: int, tick: Callable[[], None], make_tracer: "TracerFactory") -> None:
        self.task = task
        self.count = count  # of the items
        self.tick = tick
        self.make_tracer = make_tracer
        self.kinds = task.kinds
        self.value = {item: kind + 1 for kind, item in enumerate(self.kinds)}
        heights = [int(min(room, count)) for room in task.room]
        self.slots = [range(*ends) for ends in pairwise([0, *accumulate(heights)])]  # each rod's variables
        self.sizes = (len(self.kinds) + 1,) * sum(map(len, self.slots))
        self.filled = mask_of(self.value.values())  # every value but _EMPTY
        self.places: dict[tuple[int, int], list[Guard]] = {}  # a cache of `_stacks_that_take`

    def encode(self, state: State) -> Code:
        code: list[int] = []
        for stack, slots in zip(state, self.slots, strict=True):
            if len(stack) > len(slots) or any(item not in self.value for item in stack):
                raise _impossible(self.task, state)
            code += [self.value[item] for item in stack] + [_EMPTY] * (len(slots) - len(stack))
        return tuple(code)

    def decode(self, code: Code) -> State:
        contents = ([self.kinds[code[slot] - 1] for slot in slots if code[slot] != _EMPTY] for slots in self.slots)
        return stacks(self.task.names, contents)

    def decode_rows(self, rows: Any) -> Iterator[State]:
        def stack(values: list[int]) -> Stack:
            return Stack(self.kinds[value - 1] for value in values if value != _EMPTY)

        columns = (decoding.shared(rows[:, slots.start : slots.stop], stack) for slots in self.slots)
        return map(type(self.task.start), zip(*columns, strict=True))

    def label(self, variable: int, value: int) -> str:
        return "empty" if value == _EMPTY else str(self.kinds[value - 1])

    def stand_ins(self, path: "JoiningPath") -> list[Any]:
        from puzzlekit.frontends.shapes.declared import stacks_by_slot

        return stacks_by_slot(self.kinds, self.slots, path)

    def code_within(self, guard: Guard) -> Code:
        """A code with no gap in a stack. It meets the guard unless the guard asks for a gap."""
        code = list(next(codes_of(guard, self.sizes)))
        for slots in self.slots:
            for upper, lower in pairwise(reversed(slots)):
                if code[upper] != _EMPTY and code[lower] == _EMPTY:
                    code[lower] = next(members(guard.get(lower, self.filled) & self.filled or self.filled))
        return tuple(code)

    def movers(self, rule: Rule) -> Iterator[tuple[Guard, Any]]:
        """Each kind of item that the rule may move, with the part of the guard in which it does."""
        origin = self.slots[self.task.names.index(rule.label[0])]
        top = next(effect.target for effect in rule.effects if effect.target in origin)
        for value in members(rule.guard[top]):
            yield rule.guard | {top: 1 << value}, self.kinds[value - 1]

    def _stacks_that_take(self, value: int, height: int) -> list[Guard]:
        """Guards for the stacks of this height that the item may go on. Their variables are levels on the rod."""
        puzzle = self.task.puzzle
        item = self.kinds[value - 1]
        if self.task.overrides("can_place"):
            return self._trace_can_place(item, height)
        if not height:
            return [{}]
        bases = mask_of(self.value[lower] for lower in self.kinds if puzzle.can_stack(item, lower))
        return [{height - 1: bases}] if bases else []

    def _trace_can_place(self, item: Any, height: int) -> list[Guard]:
        from puzzlekit.frontends.tracer.path import Diverged

        tracer = self.make_tracer([self.kinds] * height, self.tick)
        try:
            guards, faults = tracer.where_true(
                self.task.puzzle.can_place, lambda path, below: [item, path.hold(Stack(below))]
            )
        except Diverged:
            raise Untraceable("can_place ran differently when it was traced") from None
        if faults:
            raise Untraceable(f"can_place raises for {brief(item)} on some stack")
        # The tracer numbers the kinds from 0, and slots number them from 1.
        return [{level: mask << 1 for level, mask in guard.items()} for guard in guards]

    def traced_goals(self) -> list[Guard]:
        """Trace `is_goal` once for each way to share the items out among the rods. Raises Untraceable."""
        from puzzlekit.frontends.tracer.path import Diverged, TracePath

        steps = iter(range(_MOST_GOAL_PATHS))

        def tick() -> None:
            self.tick()
            if next(steps, None) is None:
                raise Untraceable(f"it has over {_MOST_GOAL_PATHS} branches")

        tracer = self.make_tracer([self.kinds] * self.count, tick)
        state_class = type(self.task.start)
        goals = []
        for shape in self._shapes():

            def state(path: TracePath, items: Any, shape: tuple[int, ...] = shape) -> list[Any]:
                ends = pairwise([0, *accumulate(shape)])
                return [path.hold(state_class([path.hold(Stack(items[first:end])) for first, end in ends]))]

            try:
                guards, faults = tracer.where_true(self.task.puzzle.is_goal, state)
            except Diverged:
                raise Untraceable("it ran differently when it was traced") from None
            if faults:
                raise Untraceable("it raises in some states")
            taken = [slot for slots, height in zip(self.slots, shape, strict=True) for slot in slots[:height]]
            has_shape = dict.fromkeys(range(len(self.sizes)), 1 << _EMPTY) | dict.fromkeys(taken, self.filled)
            goals += [has_shape | {taken[item]: mask << 1 for item, mask in guard.items()} for guard in guards]
        return list(filter(self.may_occur, goals))

    def _shapes(self) -> list[tuple[int, ...]]:
        """Each way to share the items out among the rods, as the rods' heights."""
        shapes: list[tuple[int, ...]] = [()]
        for slots in self.slots:
            room_on_later_rods = len(self.sizes) - slots.stop
            shapes = [
                (*shape, height)
                for shape in shapes
                for height in range(len(slots) + 1)
                if 0 <= self.count - sum(shape) - height <= room_on_later_rods
            ]
            if len(shapes) > _MOST_SHAPES:
                raise Untraceable(f"the rods can have over {_MOST_SHAPES} combinations of heights")
        return shapes

    def may_occur(self, guard: Guard) -> bool:
        """Whether a state may meet the guard. It cannot if the guard asks for more items of a kind than there are."""
        if self.task.overrides("on_move"):
            return True
        asked = Counter(mask.bit_length() - 1 for mask in guard.values() if mask.bit_count() == 1 and mask > 1)
        return asked <= Counter(self.value[item] for item in chain.from_iterable(self.task.start))

    def rules(self) -> Iterator[Rule]:
        puzzle = self.task.puzzle
        names = self.task.names
        landed = (_EMPTY, *(self.value[puzzle.on_move(item)] for item in self.kinds))  # what a move turns a value into
        for source, target in permutations(range(len(names)), 2):
            movable = [self.value[item] for item in self.kinds if puzzle.can_move(item, names[source], names[target])]
            origin, destination = self.slots[source], self.slots[target]
            for height, free in enumerate(destination):
                values = [
                    value
                    for value in movable
                    if height or puzzle.can_rest(self.kinds[landed[value] - 1], names[target])
                ]
                for below, movers in self._movers_by_stack(values, landed, height).items():
                    for top in origin[: self.count - height]:
                        # Both stacks are pinned from above and below, so that reversed rules leave no gaps either.
                        guard: Guard = {}
                        if top - 1 in origin:
                            guard[top - 1] = self.filled
                        if height:
                            guard[free - 1] = self.filled
                        guard |= {destination[level]: mask for level, mask in below}
                        guard[free] = 1 << _EMPTY
                        if top + 1 in origin:
                            guard[top + 1] = 1 << _EMPTY
                        if free + 1 in destination:
                            guard[free + 1] = 1 << _EMPTY
                        guard[top] = movers
                        rule = simplified(guard, [constant(top, _EMPTY), Effect(free, top, landed)], self.sizes)
                        yield rule._replace(label=(names[source], names[target]))

    def _movers_by_stack(
        self, values: list[int], landed: tuple[int, ...], height: int
    ) -> dict[frozenset[tuple[int, int]], int]:
        """For each guard on a target stack of this height, the mask of the values that may land on it."""
        movers: dict[frozenset[tuple[int, int]], int] = {}
        for value in values:
            place = landed[value], height
            if place not in self.places:
                self.tick()
                self.places[place] = self._stacks_that_take(*place)
            for guard in self.places[place]:
                conditions = frozenset(guard.items())
                movers[conditions] = movers.get(conditions, 0) | 1 << value
        return movers
