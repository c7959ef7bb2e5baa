"""The shapes of stacks. Each is the shape of a tuple of stacks, between which items move."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import getitem
from typing import Any, Final

from puzzlekit.frontends import decoding
from puzzlekit.frontends.joining.conditions import NEVER, Condition
from puzzlekit.frontends.joining.equality import all_equal, family_of
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.sequences import certain, characters_of, contents_of, sequence_of
from puzzlekit.frontends.joining.stand_in import Entry, StandIn, current
from puzzlekit.frontends.shapes.domains import Domain, Misfit, order_key
from puzzlekit.frontends.shapes.shape import (
    Shape,
    Variable,
    Writer,
    container_of,
    members_of,
    require_kind,
    require_order,
    stand_in_of,
    traced_members,
)
from puzzlekit.frontends.tracer.path import Unknown
from puzzlekit.rules.rule_set import CONSTANT, Code, Effect, members
from puzzlekit.support.text import brief

Piles = tuple[tuple[Any, ...], ...]  # the items of one size on each rod

_HIGHEST = 200  # slots in one stack
_EMPTY: Final = ("empty slot", None, ())  # a slot's value, which no puzzle uses as an item


def _order_of_piles(piles: Piles) -> list[Any]:
    return [(rod, order_key(item)) for rod, pile in enumerate(piles) for item in pile]


def _kinds_in(domain: Domain) -> list[Any]:
    return sorted({item for piles in domain.known for pile in piles for item in pile}, key=order_key)


class Towers(Shape):
    """Stacks whose items always lie in the order of their sizes, or sets. A variable says where one size's items are.

    Args:
        kind: the class of a stack.
        size_of: gives an item's size, and raises for anything else.
        descends: whether a stack lists its largest items first.
        sizes: in the order of the variables.
    """

    def __init__(
        self, kind: type, count: int, size_of: Callable[[Any], Any], sizes: Sequence[Any], *, descends: bool
    ) -> None:
        self.kind = kind
        self.count = count
        self.size_of = size_of
        self.descends = descends
        self.domains = [Domain() for _ in sizes]
        self._ranks = {size: rank for rank, size in enumerate(sizes)}
        self._item_ranks: dict[Any, int] = {}
        self._items = Domain()  # which notices an item that equals another of a different type
        self._is_ordered = kind not in (int, frozenset)
        self._first = 0
        self._stand_ins: tuple[Any, ...] = ()
        self._unchanging: set[Any] = set()  # the situations in which `write` has found that a variable keeps its value

    def rank_of(self, item: Any) -> int:
        """The place of the item's size among the sizes. Raises Misfit."""
        try:
            if item not in self._item_ranks:
                self._item_ranks[item] = self._ranks[self.size_of(item)]
            if self._items.known.get(item) is not item:
                self._items.add(item)
            return self._item_ranks[item]
        except Exception:
            raise Misfit(f"the item {brief(item)} has none of the sizes of the start's items") from None

    def _piles(self, stacks: Sequence[Any]) -> list[Piles]:
        piles: list[list[tuple[Any, ...]]] = [[()] * self.count for _ in self.domains]
        for rod, stack in enumerate(stacks):
            items = members_of(self.kind, stack)
            items = items if self._is_ordered else sorted(items, key=order_key)
            ranks = list(map(self.rank_of, items))
            if self._is_ordered and ranks != sorted(ranks, reverse=self.descends):
                raise Misfit(f"the items of {brief(stack)} are not in order")
            for rank, item in zip(ranks, items, strict=True):
                piles[rank][rod] += (item,)
        return list(map(tuple, piles))

    def include(self, value: Any) -> bool:
        changes = list(map(Domain.add, self.domains, self._piles(value)))
        return any(changes)

    def spread(self, other: "Towers") -> None:
        """Let each size lie in every way in which a size with as many items, of as many kinds, lies in the other.

        So if disk 1 was seen on every peg, every disk may be on every peg. `other` may be this shape.
        Samples move only the smallest items, and this saves a round of widening for each of the others.
        """
        patterns: dict[tuple[int, int], set[tuple[tuple[int, ...], ...]]] = {}
        for domain in other.domains:
            kinds = _kinds_in(domain)
            for piles in domain.known:
                pattern = tuple(tuple(map(kinds.index, pile)) for pile in piles)
                patterns.setdefault((len(kinds), sum(map(len, piles))), set()).add(pattern)
        for domain in self.domains if other.count == self.count else ():
            kinds, count = _kinds_in(domain), sum(map(len, next(iter(domain.known))))
            for pattern in patterns.get((len(kinds), count), ()):
                domain.add(tuple(tuple(kinds[number] for number in pile) for pile in pattern))

    def number(self, variables: list[Variable]) -> None:
        self._first = len(variables)
        self._stand_ins = ()
        self._unchanging = set()
        for domain in self.domains:
            domain.settle(_order_of_piles)
            items = _kinds_in(domain)
            variables.append(Variable([_name_of(piles, items) for piles in domain.values]))

    def encode(self, value: Any, code: list[int]) -> None:
        code[self._first : self._first + len(self.domains)] = map(Domain.index_of, self.domains, self._piles(value))

    def _in_stack_order(self) -> list[tuple[int, Domain]]:
        numbered = list(enumerate(self.domains, self._first))
        return numbered[::-1] if self.descends else numbered

    def decode(self, code: Code) -> tuple[Any, ...]:
        all_piles = [domain.values[code[variable]] for variable, domain in self._in_stack_order()]
        return tuple(
            container_of(self.kind, [item for piles in all_piles for item in piles[rod]]) for rod in range(self.count)
        )

    def decode_rows(self, rows: Any) -> Iterable[tuple[Any, ...]]:
        return zip(*(self._stacks_on(rod, rows) for rod in range(self.count)), strict=True)

    def _stacks_on(self, rod: int, rows: Any) -> list[Any]:
        """One rod's stack in each row. Rows that differ only on other rods share theirs."""
        import numpy as np

        distinct_piles = []  # on this rod, for each size
        pile_numbers = np.empty((len(rows), len(self.domains)), rows.dtype, order="F")
        for column, (variable, domain) in enumerate(self._in_stack_order()):
            piles = [value[rod] for value in domain.values]
            distinct_piles.append(list(dict.fromkeys(piles)))
            pile_numbers[:, column] = np.take(list(map(distinct_piles[-1].index, piles)), rows[:, variable])

        def stack(numbers: list[int]) -> Any:
            return container_of(self.kind, list(chain.from_iterable(map(getitem, distinct_piles, numbers))))

        return decoding.shared(pile_numbers, stack)

    def stand_in(self, path: JoiningPath) -> tuple[Any, ...]:
        if not self._stand_ins or self._stand_ins[0].path is not path:
            rods = range(self.count)
            self._stand_ins = tuple(stand_in_of(path, self.kind, list(self._entries(path, rod))) for rod in rods)
        return self._stand_ins

    def _entries(self, path: JoiningPath, rod: int) -> Iterator[Entry]:
        for variable, domain in self._in_stack_order():
            masks: dict[tuple[int, Any], int] = {}  # by a place in the pile, and the item there
            for index, piles in enumerate(domain.values):
                for placed in enumerate(piles[rod]):
                    masks[placed] = masks.get(placed, 0) | 1 << index
            for (_, item), mask in sorted(masks.items(), key=lambda pair: pair[0][0]):
                yield path.conditions.test(variable, mask), item

    def write(self, writer: Writer, value: Any) -> None:
        path = writer.path
        changed = {
            rod: self._masks_by_rank(path, stack)
            for rod, stack in enumerate(value)
            if stack is not self._stand_ins[rod]
        }
        hull = path.conditions.hull(path.condition)
        for rank, domain in enumerate(self.domains if changed else ()):
            variable = self._first + rank
            path.steps += len(domain.values) * len(changed)
            situation = variable, hull.get(variable), *[(rod, *masks.get(rank, ())) for rod, masks in changed.items()]
            if situation in self._unchanging:
                continue
            table = list(range(len(domain.values)))
            is_changed = False
            widenings = len(writer.widenings)
            for index in members(hull[variable]) if variable in hull else range(len(table)):
                piles = list(domain.values[index])
                for rod, masks in changed.items():
                    piles[rod] = tuple([item for mask, item in masks.get(rank, ()) if mask >> index & 1])
                if tuple(piles) not in domain.index:
                    writer.widenings.append(partial(domain.add, tuple(piles)))
                elif domain.index[tuple(piles)] != index:
                    table[index] = domain.index[tuple(piles)]
                    is_changed = True
            if is_changed:
                writer.effects.append(Effect(variable, variable, tuple(table)))
            elif len(writer.widenings) == widenings:
                self._unchanging.add(situation)

    def _masks_by_rank(self, path: JoiningPath, stack: Any) -> dict[int, list[tuple[int, Any]]]:
        """Each size's items in a traced stack, with the values of that size's variable for which they are present."""
        entries = [(where, item) for where, item in traced_members(path, self.kind, stack) if path.decided(where)]
        if not self._is_ordered:
            entries.sort(key=lambda entry: order_key(entry[1]))
        masks: dict[int, list[tuple[int, Any]]] = {}
        ranked = []
        for presence, item in entries:
            rank = self.rank_of(item)
            masks.setdefault(rank, []).append((path.as_mask(presence, self._first + rank), item))
            ranked.append((-rank if self.descends else rank, presence))
        if self._is_ordered:
            require_order(path, ranked, strictly=False)
        return masks

    def domains_in_use(self) -> Sequence[Domain]:
        return [self._items]

    def outline(self) -> Any:
        return Towers, self.kind, len(self.domains)


def _name_of(piles: Piles, items: list[Any]) -> str:
    """The rod of each item. Items of one size are told apart by letters."""
    letters = "abcdefghijklmnopqrstuvwxyz" if 1 < len(items) <= 26 else ""
    marks = [f"{rod}{letters[items.index(item)] if letters else ''}" for rod, pile in enumerate(piles) for item in pile]
    return "+".join(marks) or "none"


class Slots(Shape):
    """Stacks of items in any order. A variable holds the item at one height of one stack, or says that there is none.

    Args:
        is_top_first: whether a stack lists its top item first. Either way gives exact rules, but the right way fewer.
    """

    def __init__(self, kind: type, count: int, *, is_top_first: bool) -> None:
        self.kind = kind
        self.count = count
        self.is_top_first = is_top_first
        self.domain = Domain([_EMPTY])
        self._wanted_height = 1
        self._slots: list[range] = []  # the variables of each stack, from the bottom up
        self._stand_ins: tuple[Any, ...] = ()

    def _raise_to(self, height: int) -> bool:
        if height > _HIGHEST:
            raise Misfit(f"a {self.kind.__name__} in its states grows to over {_HIGHEST} items")
        is_higher = height > self._wanted_height
        self._wanted_height = max(height, self._wanted_height)
        return is_higher

    def include(self, value: Any) -> bool:
        changes = [self.domain.add(item) for stack in value for item in members_of(self.kind, stack)]
        return self._raise_to(max(map(len, value))) or any(changes)

    def number(self, variables: list[Variable]) -> None:
        self.domain.settle(lambda item: () if item is _EMPTY else order_key(item))
        items = self.domain.values[1:]
        slot = Variable(["empty", *map(str, items)], [0] + [1] * len(items), is_slot=True)
        self._slots = []
        self._stand_ins = ()
        for _ in range(self.count):
            self._slots.append(range(len(variables), len(variables) + self._wanted_height))
            variables += [slot] * self._wanted_height

    def _turned(self, items: Sequence[Any]) -> Sequence[Any]:
        return items[::-1] if self.is_top_first else items

    def encode(self, value: Any, code: list[int]) -> None:
        for slots, stack in zip(self._slots, value, strict=True):
            items = members_of(self.kind, stack)
            if len(items) > len(slots):
                raise Misfit(f"{brief(stack)} is too long")
            code[slots.start : slots.start + len(items)] = map(self.domain.index_of, self._turned(items))

    def decode(self, code: Code) -> tuple[Any, ...]:
        return tuple(self._stack(code[slots.start : slots.stop]) for slots in self._slots)

    def decode_rows(self, rows: Any) -> Iterable[tuple[Any, ...]]:
        columns = (decoding.shared(rows[:, slots.start : slots.stop], self._stack) for slots in self._slots)
        return zip(*columns, strict=True)

    def _stack(self, slot_values: Sequence[int]) -> Any:
        items = [self.domain.values[value] for value in slot_values if value]
        return container_of(self.kind, self._turned(items))

    def stand_in(self, path: JoiningPath) -> tuple[Any, ...]:
        if not self._stand_ins or self._stand_ins[0].path is not path:
            items = dict(enumerate(self.domain.values[1:], 1))
            self._stand_ins = tuple(
                SlottedStack(path, self.kind, slots, items, is_top_first=self.is_top_first) for slots in self._slots
            )
        return self._stand_ins

    def write(self, writer: Writer, value: Any) -> None:
        for slots, stand_in, stack in zip(self._slots, self._stand_ins, value, strict=True):
            if stack is stand_in:
                continue
            items = self._turned(self._traced_items(writer.path, current(stack)))
            if len(items) > len(slots):
                writer.widenings.append(partial(self._raise_to, len(items)))
                continue
            for slot, item in zip(slots, items, strict=False):
                writer.set_value(slot, self.domain, item)
            writer.effects += [Effect(slot, CONSTANT, (0,)) for slot in slots[len(items) :]]

    def _traced_items(self, path: JoiningPath, stack: Any) -> Sequence[Any]:
        if self.kind is str and (characters := characters_of(path, stack)) is not None:
            return characters
        if not isinstance(stack, StandIn) and id(stack) not in path.held:
            stack = path.real(stack)
        require_kind(stack, self.kind)
        return [item for presence, item in contents_of(path, stack).in_order() if path.holds(presence)]

    def domains_in_use(self) -> Sequence[Domain]:
        return [self.domain]

    def outline(self) -> Any:
        return Slots, self.kind


class SlottedStack(StandIn):
    """A stack in these slots, whose value 0 means that a slot is empty. Each use of it forks on its height."""

    __slots__ = ("_heights", "_is_top_first", "_items")

    def __init__(
        self, path: JoiningPath, kind: type, slots: Sequence[int], items: dict[int, Any], *, is_top_first: bool
    ) -> None:
        super().__init__(path, kind)
        self._is_top_first = is_top_first
        self._items = [Unknown(slot, items) for slot in slots]
        filled = sum(1 << index for index in items)
        self._heights = [
            path.conditions.of_guard({slot: filled if level < height else 1 for level, slot in enumerate(slots)})
            for height in range(len(slots) + 1)
        ]

    def _of_height(self, height: int) -> list[Unknown]:
        return self._items[:height][:: -1 if self._is_top_first else 1]

    def current(self) -> Any:
        return sequence_of(self.path, self.kind, certain(self._of_height(self.path.choose_state(self._heights))))

    def opened(self) -> Any:
        stack = self.current()
        return stack.opened() if isinstance(stack, StandIn) else stack

    def equals(self, other: Any) -> Condition | None:
        if self.path.is_open(other) or family_of(type(other)) is not family_of(self.kind):
            return None
        if len(other) >= len(self._heights):
            return NEVER
        return self.path.conditions.both(
            self._heights[len(other)], all_equal(self.path, self._of_height(len(other)), other)
        )


class Only(Shape):
    """One stack, by the shape of a tuple that holds only that stack."""

    def __init__(self, stacks: Shape) -> None:
        self.stacks = stacks

    def include(self, value: Any) -> bool:
        return self.stacks.include((value,))

    def number(self, variables: list[Variable]) -> None:
        self.stacks.number(variables)

    def encode(self, value: Any, code: list[int]) -> None:
        self.stacks.encode((value,), code)

    def decode(self, code: Code) -> Any:
        return self.stacks.decode(code)[0]

    def decode_rows(self, rows: Any) -> Iterable[Any]:
        return (stack for (stack,) in self.stacks.decode_rows(rows))

    def stand_in(self, path: JoiningPath) -> Any:
        return self.stacks.stand_in(path)[0]

    def write(self, writer: Writer, value: Any) -> None:
        self.stacks.write(writer, (value,))

    def outline(self) -> Any:
        return self.stacks.outline()

    def walk(self) -> Iterator[Shape]:
        yield self.stacks
