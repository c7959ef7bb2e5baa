"""Turns the hooks of a rod puzzle into rules, in whichever of two encodings fits.

Where the order on a rod is forced, a variable says which rod an item is on. Otherwise it says which item is in a slot.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, compress, pairwise, permutations
from typing import Any

from puzzlekit.compiler import decoding
from puzzlekit.model.errors import PuzzlekitError, Untraceable, UsageError
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.stacks import Stack, stacks
from puzzlekit.model.rods.task import MOST_KINDS, RodsTask
from puzzlekit.model.rules import Code, Effect, Guard, Rule, RuleSet, constant, guard_of, mask_of, simplified
from puzzlekit.model.text import brief

MOST_ITEMS = 1000
MOST_CONDITIONS = 10_000_000
_MOST_SHAPES, _MOST_GOAL_PATHS = 3000, 6000
_EMPTY = 0  # the value of an empty slot; kind k is value k + 1


def tabulate(task: RodsTask, tick: Callable[[], None], edition: int) -> RuleSet:
    count = sum(map(len, task.start))
    if count > MOST_ITEMS or len(task.kinds) > MOST_KINDS:
        raise Untraceable(f"rules are made for up to {MOST_ITEMS} items of up to {MOST_KINDS} kinds")
    try:
        encoding: _ByItem | _BySlot = _ByItem.fitting(task, count, tick) or _BySlot(task, count, tick, edition)
        rules, conditions = [], 0
        for rule in encoding.rules():
            tick()
            rules.append(rule)
            conditions += len(rule.guard) + 20
            if conditions > MOST_CONDITIONS:
                raise Untraceable("its rules are too many to list")
    except (PuzzlekitError, MemoryError):
        raise
    except Exception as error:  # the combination may never arise in play
        raise Untraceable(f"a hook raised {brief(error)} on some combination of items and rods") from None
    goals: list[Guard] | None = None
    why_no_goals = "is_goal does not trace"
    if not task.overrides("is_goal"):
        try:
            goals = [guard_of(encoding.encode(task.goal))]
        except UsageError:
            goals = []
    elif isinstance(encoding, _BySlot):
        try:
            goals = encoding.traced_goals()
        except Untraceable as obstacle:
            why_no_goals += f" ({obstacle})"
    return RuleSet(
        encoding.sizes,
        rules,
        goals,
        (),
        encoding.encode,
        encoding.decode,
        encoding.label,
        encoding.decode_rows,
        why_no_goals,
    )


def _impossible(task: RodsTask, state: State) -> UsageError:
    return UsageError(f"{brief(state)} cannot occur in {task.name}.")


class _ByItem:
    """Variable i is the rod of item i. An item can lie only on later ones."""

    def __init__(self, task: RodsTask, items: list[Any], bases: list[int]) -> None:
        self.task, self.items, self.bases = task, items, bases  # bases[i]: the items that i may lie on
        self.sizes = (len(task.names),) * len(items)
        self.position = {item: position for position, item in enumerate(items)}

    @classmethod
    def fitting(cls, task: RodsTask, count: int, tick: Callable[[], None]) -> "_ByItem | None":
        puzzle, items = task.puzzle, task.kinds
        free_form = puzzle.loose_start or any(task.overrides(h) for h in ("can_place", "can_rest", "on_move"))
        if free_form or len(items) != count or min(task.room, default=count) < count:
            return None
        below = []
        for i, upper in enumerate(items):
            tick()
            below.append(mask_of(j for j, lower in enumerate(items) if j != i and puzzle.can_stack(upper, lower)))
        order, placed, waiting = [], 0, set(range(count))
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
        rods = range(len(self.task.names))
        columns = (decoding.shared(rows == rod, lambda on: Stack([*compress(self.items, on)][::-1])) for rod in rods)
        return map(type(self.task.start), zip(*columns, strict=True))

    def label(self, variable: int, value: int) -> str:
        return self.task.names[value]

    def rules(self) -> Iterator[Rule]:
        names, count = self.task.names, len(self.items)
        anywhere = (1 << len(names)) - 1
        for i, item in enumerate(self.items):
            for source, target in permutations(range(len(names)), 2):
                elsewhere = anywhere & ~(1 << source | 1 << target)
                if (i and not elsewhere) or not self.task.puzzle.can_move(item, names[source], names[target]):
                    continue
                guard, effects = dict.fromkeys(range(i), elsewhere) | {i: 1 << source}, (constant(i, target),)
                unfit = ((1 << count) - (2 << i)) & ~self.bases[i]
                # Down to the last item that it cannot lie on, it matters which one tops the target.
                for j in range(i + 1, unfit.bit_length()):
                    if not unfit >> j & 1:
                        yield Rule(guard | {j: 1 << target}, effects)
                    guard[j] = anywhere & ~(1 << target)
                yield Rule(guard, effects)


class _BySlot:
    """One variable for each place on each rod, bottom first."""

    def __init__(self, task: RodsTask, count: int, tick: Callable[[], None], edition: int) -> None:
        self.edition = edition
        self.task, self.count, self.tick, self.kinds = task, count, tick, task.kinds
        self.value = {item: kind + 1 for kind, item in enumerate(self.kinds)}
        self.slots = [range(*ends) for ends in pairwise([0, *accumulate(int(min(n, count)) for n in task.room)])]
        self.sizes = (len(self.kinds) + 1,) * sum(map(len, self.slots))
        self.filled = (1 << len(self.kinds) + 1) - 2
        self.places: dict[tuple[int, int], list[Guard]] = {}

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

    def _stacks_that_take(self, value: int, height: int) -> list[Guard]:
        """Guards, by level, on the stacks of this height that the item may go on."""
        puzzle, item = self.task.puzzle, self.kinds[value - 1]
        if self.task.overrides("can_place"):
            return self._trace_can_place(item, height)
        if not height:
            return [{}]
        bases = mask_of(self.value[lower] for lower in self.kinds if puzzle.can_stack(item, lower))
        return [{height - 1: bases}] if bases else []

    def _trace_can_place(self, item: Any, height: int) -> list[Guard]:
        from puzzlekit.compiler.tracing.explore import Tracer
        from puzzlekit.compiler.tracing.path import Diverged

        tracer = Tracer([self.kinds] * height, self.tick, self.edition)
        try:
            guards, faults = tracer.where_true(self.task.puzzle.can_place, lambda path, s: [item, path.hold(Stack(s))])
        except Diverged:
            raise Untraceable("can_place ran differently when it was traced") from None
        if faults:
            raise Untraceable(f"can_place raises for {brief(item)} on some stack")
        return [{level: mask << 1 for level, mask in guard.items()} for guard in guards]

    def traced_goals(self) -> list[Guard]:
        """Trace `is_goal` once for each way to share the items out among the rods. Raises Untraceable."""
        from puzzlekit.compiler.tracing.explore import Tracer
        from puzzlekit.compiler.tracing.path import Diverged, Path

        shapes: list[tuple[int, ...]] = [()]
        for slots in self.slots:
            room = len(self.sizes) - slots.stop
            heights = ((shape, h) for shape in shapes for h in range(len(slots) + 1))
            shapes = [(*shape, h) for shape, h in heights if 0 <= self.count - sum(shape) - h <= room]
            if len(shapes) > _MOST_SHAPES:
                raise Untraceable(f"the rods can have over {_MOST_SHAPES} combinations of heights")
        steps = iter(range(_MOST_GOAL_PATHS))

        def tick() -> None:
            self.tick()
            if next(steps, None) is None:
                raise Untraceable(f"it has over {_MOST_GOAL_PATHS} branches")

        tracer, goals, state_class = Tracer([self.kinds] * self.count, tick, self.edition), [], type(self.task.start)
        for shape in shapes:

            def state(path: Path, items: Any, shape: tuple[int, ...] = shape) -> list[Any]:
                ends = pairwise([0, *accumulate(shape)])
                return [path.hold(state_class([path.hold(Stack(items[a:b])) for a, b in ends]))]

            try:
                guards, faults = tracer.where_true(self.task.puzzle.is_goal, state)
            except Diverged:
                raise Untraceable("it ran differently when it was traced") from None
            if faults:
                raise Untraceable("it raises in some states")
            taken = [slot for slots, height in zip(self.slots, shape, strict=True) for slot in slots[:height]]
            bare = dict.fromkeys(range(len(self.sizes)), 1) | dict.fromkeys(taken, self.filled)
            goals += [bare | {taken[item]: mask << 1 for item, mask in guard.items()} for guard in guards]
        return list(filter(self._may_occur, goals))

    def _may_occur(self, guard: Guard) -> bool:
        """False where the guard asks for more of an item than there are."""
        if self.task.overrides("on_move"):
            return True
        asked = Counter(mask.bit_length() - 1 for mask in guard.values() if mask.bit_count() == 1 and mask > 1)
        return asked <= Counter(self.value[item] for item in chain.from_iterable(self.task.start))

    def rules(self) -> Iterator[Rule]:
        puzzle, names = self.task.puzzle, self.task.names
        landed = (_EMPTY, *(self.value[puzzle.on_move(item)] for item in self.kinds))
        for source, target in permutations(range(len(names)), 2):
            travellers = [self.value[i] for i in self.kinds if puzzle.can_move(i, names[source], names[target])]
            origin, destination = self.slots[source], self.slots[target]
            for height, free in enumerate(destination):
                welcome = [v for v in travellers if height or puzzle.can_rest(self.kinds[landed[v] - 1], names[target])]
                for below, movers in self._movers_by_stack(welcome, landed, height).items():
                    for top in origin[: self.count - height]:
                        # Both stacks are pinned from above and below, so that reversed rules leave no gaps either.
                        guard = dict.fromkeys(chain({top - 1} & {*origin}, destination[:height][-1:]), self.filled)
                        guard |= {destination[level]: mask for level, mask in below}
                        guard |= dict.fromkeys([free, *{top + 1} & {*origin}, *{free + 1} & {*destination}], 1)
                        effects = constant(top, _EMPTY), Effect(free, top, landed)
                        yield simplified(guard | {top: movers}, effects, self.sizes)

    def _movers_by_stack(
        self, travellers: list[int], landed: tuple[int, ...], height: int
    ) -> dict[frozenset[tuple[int, int]], int]:
        movers: dict[frozenset[tuple[int, int]], int] = {}
        for value in travellers:
            if (landed[value], height) not in self.places:
                self.tick()
                self.places[landed[value], height] = self._stacks_that_take(landed[value], height)
            for guard in self.places[landed[value], height]:
                movers[frozenset(guard.items())] = movers.get(frozenset(guard.items()), 0) | 1 << value
        return movers
