"""The stand-in for tuples, lists, deques and strings, some of whose items are present only under a condition."""

import operator
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from puzzlekit.frontends.joining.cases import count_of, has_types, is_simple, is_symbolic, mapped, merged, values_of
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.equality import family_of, matching, membership
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import (
    Container,
    Contents,
    Entry,
    StandIn,
    Unmergeable,
    are_same_entries,
    current,
)
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED
from puzzlekit.frontends.tracer.containers import iterate
from puzzlekit.frontends.tracer.path import Unknown
from puzzlekit.support.errors import Untraceable

_TOP_SLICES = (slice(None, 1), slice(0, 1), slice(-1, None))


def certain(items: Iterable[Any]) -> list[Entry]:
    return [(ALWAYS, item) for item in items]


def sequence_of(path: JoiningPath, kind: Any, entries: Iterable[Entry], *, is_unordered: bool = False) -> Any:
    """The value of this kind with these entries. It is a stand-in only if no real or held value will do."""
    decided = path.decided
    kept = [entry if entry[0] == ALWAYS else (decided(entry[0]), entry[1]) for entry in entries]
    kept = [entry for entry in kept if entry[0]]
    path.steps += len(kept) // 2
    is_unordered = is_unordered and len(kept) > 1
    if kind.__hash__ and not is_unordered and all(presence == ALWAYS for presence, _ in kept):
        items = [item for _, item in kept]
        if kind is not str:
            return path.hold(kind(items))
        if not any(map(path.is_open, items)):
            return "".join(items)
    return Items(path, kind, kept, is_unordered=is_unordered)


def contents_of(path: JoiningPath, value: Any) -> Contents:
    """What a loop over any value would yield. An iterator is used up."""
    value = current(value)
    if isinstance(value, StandIn) and (contents := value.contents()) is not None:
        return contents
    return Contents(certain(characters_of(path, value) or path.parts(value) or iterate(path, value)))


def characters_of(path: JoiningPath, value: Any) -> list[Any] | None:
    """The characters of a simple value that is a string of a known length. None for any other value."""
    if type(value) is str:
        return list(value)
    if not is_symbolic(value) or not has_types(path, value, str):
        return None
    lengths = set(map(len, values_of(path, value)))
    if len(lengths) != 1:
        return None
    length = lengths.pop()
    return [value] if length == 1 else [mapped(path, operator.itemgetter(place), value) for place in range(length)]


class Items(Container):
    """A sequence that consists of those entries whose conditions hold. In a string, each is one character."""

    __slots__ = ("entries", "is_unordered")

    def __init__(self, path: JoiningPath, kind: Any, entries: list[Entry], *, is_unordered: bool = False) -> None:
        super().__init__(path, kind)
        self.entries = entries
        self.is_unordered = is_unordered

    def contents(self) -> Contents:
        self.reads += 1
        return Contents(self.entries, self.is_unordered)

    def parts(self) -> Sequence[Any]:
        return [item for _, item in self.entries]

    def looped(self, contents: Contents) -> Iterator[Entry]:
        return self._by_place() if self.kind is list else self.while_unchanged(self.entries, self._identities)

    def looped_backwards(self) -> Iterator[Entry]:
        return self.while_unchanged(self.entries[::-1], self._identities)

    def _identities(self) -> list[tuple[Condition, int]]:
        return [(presence, id(item)) for presence, item in self.entries]

    def _by_place(self) -> Iterator[Entry]:
        """Python counts the items that it has passed. So entries may change, but not the presences of those."""
        passed: list[Condition] = []
        while True:
            entries = self.entries if self.escaped is None else certain(self.escaped)
            presences = [presence for presence, _ in entries[: len(passed)]]
            if presences != passed and {*presences, *passed} != {ALWAYS}:
                raise Untraceable("a list may change while a loop runs over it")
            if len(passed) >= len(entries):
                return
            passed.append(entries[len(passed)][0])
            yield entries[len(passed) - 1]

    def present(self) -> list[Any]:
        """The items. The path forks on whether each is present."""
        return [item for presence, item in self.contents().in_order() if self.path.holds(presence)]

    def opened_copy(self) -> Any:
        if self.kind in (str, deque):  # neither can be held
            items = list(map(self.path.real, self.present()))
            return "".join(items) if self.kind is str else deque(items)
        return self.path.hold(self.kind(self.present()))

    def truth(self) -> Condition:
        return self.path.conditions.any_of([presence for presence, _ in self.contents().entries])

    # Positions

    def _places(self, index: int) -> list[Entry]:
        """Where in `entries` the item with this index is, as cases. The place is None if there is no such item."""
        entries, conditions = self.contents().in_order(), self.path.conditions
        places = range(len(entries)) if index >= 0 else range(len(entries) - 1, -1, -1)
        skipped = index if index >= 0 else ~index
        if skipped >= len(entries):
            return [(ALWAYS, None)]
        if all(entries[place][0] == ALWAYS for place in places[: skipped + 1]):
            return [(ALWAYS, places[skipped])]
        key = "places", index, tuple([presence for presence, _ in entries])
        if key not in self.path.memo:
            passed = [ALWAYS] + [NEVER] * skipped  # for each count, where just that many items have been passed
            cases: list[Entry] = []
            for place in places:
                presence = entries[place][0]
                cases.append((conditions.both(passed[-1], presence), place))
                passed = [
                    conditions.either(conditions.without(same, presence), conditions.both(one_fewer, presence))
                    for same, one_fewer in zip(passed, [NEVER, *passed], strict=False)
                ]
            cases.append((conditions.any_of(passed), None))
            self.path.memo[key] = [case for case in cases if case[0]]
        return self.path.memo[key]  # type: ignore[no-any-return]

    def _place(self, index: int) -> int | None:
        cases = self._places(index)
        chosen = 0 if len(cases) == 1 else self.path.choose([condition for condition, _ in cases])
        return cases[chosen][1]  # type: ignore[no-any-return]

    def _existing_place(self, index: Any) -> int:
        place = self._place(operator.index(self.path.real(index)))
        if place is None:
            raise IndexError("index out of range")
        return place

    def _boundary(self, index: int) -> int:
        """The place in `entries` at which a slice with this bound begins or ends."""
        if index == 0:
            return 0
        place = self._place(index - 1 if index > 0 else index)
        if place is None:
            return len(self.entries) if index > 0 else 0
        return place + 1 if index > 0 else place

    def _span(self, key: slice) -> slice:
        return slice(*(None if end is None else self._boundary(operator.index(end)) for end in (key.start, key.stop)))

    def item(self, key: Any) -> Any:
        key = self.path.real(key)
        if type(key) is slice:
            return NOT_HANDLED if self.kind is deque else self._slice(key)
        cases = self._places(operator.index(key))
        if len(cases) == 1 or not self._has_real_items():
            return self.entries[self._existing_place(key)][1]
        if cases[-1][1] is None and self.path.holds(cases[-1][0]):
            raise IndexError("index out of range")
        return self._by_cases(key, cases, "item")

    def _has_real_items(self) -> bool:
        return all(type(item) in (int, str) or _is_real(self.path, item) for _, item in self.entries)

    def _by_cases(self, index: int, cases: list[Entry], form: str) -> Any:
        """The item with this index, or the slice that holds only that item, without forking."""
        kind = str if self.kind is str else tuple
        key = form, kind, index, tuple([(presence, id(item)) for presence, item in self.entries])
        if key in self.path.memo:
            return self.path.memo[key][0]
        found = [(condition, self.entries[place][1]) for condition, place in cases if place is not None]
        if form == "slice":
            found = [(condition, item if kind is str else (item,)) for condition, item in found]
            found += [(condition, kind()) for condition, place in cases if place is None]
        result = merged(self.path, found)
        if type(result) is not Unknown:  # which may rely on the guard
            self.path.memo[key] = result, self.parts()  # the items stay alive, so that their ids are not reused
        return result

    def _slice(self, key: slice) -> Any:
        kind = family_of(self.kind)
        if key in _TOP_SLICES and kind is not list:
            cases = self._places(key.start or 0)
            if len(cases) > 1 and self._has_real_items():
                return self._by_cases(key.start or 0, cases, "slice")
        if key.step in (None, 1):
            span = self._span(key)
            return sequence_of(self.path, kind, self.contents().entries[span], is_unordered=self.is_unordered)
        if key == slice(None, None, -1):
            return sequence_of(self.path, kind, self.contents().entries[::-1], is_unordered=self.is_unordered)
        return sequence_of(self.path, kind, certain(self.present()[key]))

    # Operators

    def contains(self, item: Any) -> Condition | None:
        return None if self.kind is str else membership(self.path, self.contents().entries, item)

    def _operand(self, other: Any) -> Contents | None:
        """The contents of a sequence of the same family, or else None."""
        family, other = family_of(self.kind), current(other)
        if is_symbolic(other):
            items = characters_of(self.path, other) if family is str else self.path.parts(other)
            if items is not None and family in (str, tuple):
                return Contents(certain(items))
            other = self.path.real(other)
        kind = other.kind if isinstance(other, StandIn) else type(other)
        return contents_of(self.path, other) if family and family_of(kind) is family else None

    def equals(self, other: Any) -> Condition | None:
        if self.escaped is not None:
            return None
        contents = self._operand(other)
        if contents is None:
            return NEVER if other is None or type(other) in (int, str, tuple, list) else None
        if not contents.entries:
            return self.path.conditions.negated(self.truth())
        items = [item for presence, item in contents.in_order() if self.path.holds(presence)]
        return self._consists_of(items)

    def _consists_of(self, items: list[Any]) -> Condition:
        conditions, entries = self.path.conditions, self.contents().in_order()
        if len(items) > len(entries):
            return NEVER
        if len(items) == len(entries):
            matches = [matching(self.path, entry, item) for entry, item in zip(entries, items, strict=True)]
            return conditions.all_of(matches)
        matched = {0: ALWAYS}  # for each count, where the entries so far amount to that many of the items
        for presence, item in entries:
            further = {count: conditions.without(where, presence) for count, where in matched.items()}
            for count, where in matched.items():
                if count < len(items):
                    match = conditions.both(where, matching(self.path, (presence, item), items[count]))
                    further[count + 1] = conditions.either(further.get(count + 1, NEVER), match)
            matched = {count: where for count, where in further.items() if where}
        return matched.get(len(items), NEVER)

    def operate(self, symbol: str, other: Any, *, reflected: bool) -> Any:
        if symbol.startswith("*") and len(symbol.rstrip("=")) == 1 and not (symbol == "*=" and self.is_mutable):
            times = self.path.real(other)
            if type(times) is int and self.kind is not deque:
                return sequence_of(self.path, family_of(self.kind), [*self.contents().in_order()] * times)
        if symbol not in ("+", "+=") or (contents := self._operand(other)) is None:
            return NOT_HANDLED
        left, right = (contents, self.contents()) if reflected else (self.contents(), contents)
        is_unordered = left.is_unordered or right.is_unordered
        return sequence_of(self.path, family_of(self.kind), [*left.entries, *right.entries], is_unordered=is_unordered)

    # Methods

    def _first_place_of(self, item: Any) -> int:
        for place, entry in enumerate(self.contents().in_order()):
            if self.path.holds(matching(self.path, entry, item)):
                return place
        raise ValueError("the item is not in the sequence")

    def call(self, name: str, args: list[Any]) -> Any:
        path = self.path
        match name, args:
            case "count", [item]:
                return count_of(path, [matching(path, entry, item) for entry in self.contents().entries])
            case "index", [item]:
                return count_of(path, [presence for presence, _ in self.entries[: self._first_place_of(item)]])
            case "copy", []:
                return Items(path, self.kind, list(self.contents().entries), is_unordered=self.is_unordered)
            case "append", [item]:
                return self.entries.append((ALWAYS, item))
            case "appendleft", [item]:
                return self.call("insert", [0, item])
            case "insert", [index, item]:
                return self.entries.insert(self._boundary(operator.index(path.real(index))), (ALWAYS, item))
            case "pop", [] | [_] if self.kind is list or not args:
                return self.pop(args[0] if args else -1)
            case "popleft", []:
                return self.pop(0)
            case "remove", [item]:
                del self.entries[self._first_place_of(item)]
                return None
            case "reverse", []:
                self.reads += 1
                return self.entries.reverse()
            case "rotate", [] | [_]:
                rotated = deque(self.present())
                rotated.rotate(*map(path.real, args))
                self.entries[:] = certain(rotated)
                return None
        return NOT_HANDLED

    def extend(self, contents: Contents) -> None:
        self.entries.extend(list(contents.entries))
        self.is_unordered |= contents.is_unordered and len(contents.entries) > 1

    def pop(self, index: Any) -> Any:
        return self.entries.pop(self._existing_place(index))[1]

    def set_item(self, key: Any, value: Any) -> None:
        self.reads += 1  # since it matters what was there before
        key = self.path.real(key)
        if type(key) is not slice:
            self.entries[self._existing_place(key)] = ALWAYS, value
            return
        length = len(self.entries)
        new = list(contents_of(self.path, value).in_order())
        if len(self.entries) != length:
            raise Untraceable("a list changes its length while a slice of it is assigned")
        if key.step in (None, 1):
            self.entries[self._span(key)] = new
        else:
            items = self.present()
            items[key] = [item for presence, item in new if self.path.holds(presence)]
            self.entries[:] = certain(items)

    # Joining

    def saved(self) -> Contents:
        return Contents(self.entries.copy() if self.escaped is None else certain(self.escaped), self.is_unordered)

    def restore(self, saved: Contents) -> None:
        self.entries[:] = saved.entries
        self.is_unordered = saved.is_unordered
        self.escaped = None

    def merge(self, before: Contents, after: Sequence[tuple[Condition, Contents]], *, in_any_order: bool) -> None:
        old = before.entries
        if all(are_same_entries(old, contents.entries[: len(old)]) for _, contents in after):
            tails = [(condition, contents.entries[len(old) :]) for condition, contents in after]
            entries = [*old, *(self._aligned(tails) or self._one_after_another(tails))]
        elif in_any_order:
            raise Unmergeable
        else:
            entries = self._aligned([(condition, contents.entries) for condition, contents in after]) or []
            if not entries:
                raise Unmergeable
        self.restore(Contents(entries, in_any_order or any(contents.is_unordered for _, contents in after)))

    def _aligned(self, versions: list[tuple[Condition, Sequence[Entry]]]) -> list[Entry] | None:
        """Merge lists of one length, item by item. None if that cannot be done."""
        conditions = [condition for condition, _ in versions]
        if len({len(entries) for _, entries in versions}) > 1:
            return None
        result = []
        for column in zip(*(entries for _, entries in versions), strict=True):
            presences, items = zip(*column, strict=True)
            is_unchanged = all(item is items[0] for item in items)
            if len(set(presences)) > 1 or not (is_unchanged or all(is_simple(self.path, item) for item in items)):
                return None
            result.append((presences[0], merged(self.path, list(zip(conditions, items, strict=True)))))
        return result

    def _one_after_another(self, versions: list[tuple[Condition, Sequence[Entry]]]) -> list[Entry]:
        both = self.path.conditions.both
        return [(both(condition, presence), item) for condition, entries in versions for presence, item in entries]


def _is_real(path: JoiningPath, value: Any) -> bool:
    return not is_symbolic(value) and is_simple(path, value)
