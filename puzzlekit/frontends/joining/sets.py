"""The stand-in for a set or frozenset, each of whose possible members is present under a condition."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from puzzlekit.frontends.joining.cases import boolean, cases_of, is_symbolic
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.sequences import contents_of
from puzzlekit.frontends.joining.stand_in import Container, Contents, Entry, StandIn, Unmergeable, current
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED

Presence = dict[Any, Condition]  # for each possible member

_OPERATORS = {"union": "|", "intersection": "&", "difference": "-", "symmetric_difference": "^"}
_UPDATES = {"update": "|", "intersection_update": "&", "difference_update": "-", "symmetric_difference_update": "^"}


def presence_in(path: JoiningPath, contents: Contents) -> Presence:
    """The members of the set of these items."""
    conditions = path.conditions
    presence: Presence = {}
    for outer, item in contents.entries:
        item = path.where_present(outer, partial(path.joined, item), item)
        if not is_symbolic(item) and path.is_open(item):
            if not path.holds(outer):
                continue
            outer, item = ALWAYS, path.real(item)
        for inner, member in cases_of(path, item):
            presence[member] = conditions.either(presence.get(member, NEVER), conditions.both(outer, inner))
    path.steps += len(presence)
    return presence


class Members(Container):
    """`presence` is replaced, and never changed in place. A member that it lacks is absent."""

    __slots__ = ("_is_in_order", "presence")

    def __init__(self, path: JoiningPath, kind: Any, presence: Presence) -> None:
        super().__init__(path, kind)
        self.presence = presence
        self._is_in_order = not presence  # whether adding the members one by one gives the order that Python would

    def contents(self) -> Contents:
        self.reads += 1
        if self._is_in_order:
            return Contents([(ALWAYS, member) for member in self.kind(list(self.presence))])
        decided = self.path.decided
        return Contents([(known, member) for member, where in self.presence.items() if (known := decided(where))], True)

    def looped(self, contents: Contents) -> Iterator[Entry]:
        return self.while_unchanged(contents.entries, lambda: self.presence)

    def opened_copy(self) -> Any:
        """Other code might depend on the order of the members, so it gets the set only if that order is known."""
        contents = self.contents()
        if self._is_in_order:
            return self.kind(list(self.presence))
        present = []
        for entry in contents.entries:
            if self.path.holds(entry[0]):
                present.append(entry)
                Contents(present, is_unordered=True).require_order()
        return self.kind([member for _, member in present])

    def truth(self) -> Condition:
        self.reads += 1
        return self.path.conditions.any_of(self.presence.values())

    def contains(self, item: Any) -> Condition:
        self.reads += 1
        return self.path.decided(self.presence.get(self.path.real(item), NEVER))

    def _operand(self, other: Any) -> Presence | None:
        other = current(other)
        if type(other) is Members:
            other.reads += 1
            return other.presence
        if is_symbolic(other):
            other = self.path.real(other)
        return dict.fromkeys(other, ALWAYS) if type(other) in (set, frozenset) else None

    def _combined(self, symbol: str, left: Presence, right: Presence) -> Presence:
        conditions = self.path.conditions
        self.reads += 1
        self.path.steps += len(right) + len(left) // 16
        if symbol == "&":
            return {member: conditions.both(where, right[member]) for member, where in left.items() if member in right}
        operation: Callable[[Condition, Condition], Condition] = {
            "|": conditions.either,
            "-": conditions.without,
            "^": conditions.differing,
        }[symbol]
        changed = [member for member in right if symbol != "-" or member in left]
        return left | {member: operation(left.get(member, NEVER), right[member]) for member in changed}

    def _is_empty(self, presence: Presence) -> Condition:
        return self.path.conditions.all_of(map(self.path.conditions.negated, presence.values()))

    def equals(self, other: Any) -> Condition | None:
        if self.escaped is not None:
            return None
        presence = self._operand(other)
        if presence is None:
            return NEVER if other is None or type(other) in (int, str, tuple, list) else None
        return self._is_empty(self._combined("^", self.presence, presence))

    def is_at_most(self, other: Any, *, strictly: bool, reflected: bool) -> Condition | None:
        presence = self._operand(other)
        if presence is None:
            return None
        smaller, larger = (presence, self.presence) if reflected else (self.presence, presence)
        is_subset = self._is_empty(self._combined("-", smaller, larger))
        if strictly:
            return self.path.conditions.without(is_subset, self._is_empty(self._combined("-", larger, smaller)))
        return is_subset

    def operate(self, symbol: str, other: Any, *, reflected: bool) -> Any:
        other = self.path.real(other) if is_symbolic(other) else other
        presence = self._operand(other)
        if presence is None or symbol.rstrip("=") not in _OPERATORS.values():
            return NOT_HANDLED
        if reflected:
            kind = other.kind if isinstance(other, StandIn) else type(other)
            return Members(self.path, kind, self._combined(symbol[0], presence, self.presence))
        result = self._combined(symbol[0], self.presence, presence)
        if symbol.endswith("=") and self.is_mutable:
            self._replace(result)
            return self
        return Members(self.path, self.kind, result)

    def _replace(self, presence: Presence) -> None:
        self.presence = presence
        self._is_in_order = False

    def call(self, name: str, args: list[Any]) -> Any:
        path = self.path
        if name in _OPERATORS or name in _UPDATES:
            result = self.presence
            for other in args:
                result = self._combined((_OPERATORS | _UPDATES)[name], result, self._members_of(other))
            return self._replace(result) if name in _UPDATES else Members(path, self.kind, result)
        match name, args:
            case "copy", []:
                self.reads += 1
                return Members(path, self.kind, self.presence)
            case "issubset", [other]:
                return boolean(path, self._is_empty(self._combined("-", self.presence, self._members_of(other))))
            case "issuperset", [other]:
                return boolean(path, self._is_empty(self._combined("-", self._members_of(other), self.presence)))
            case "isdisjoint", [other]:
                return boolean(path, self._is_empty(self._combined("&", self.presence, self._members_of(other))))
            case "add", [item]:
                self.presence = self.presence | {path.real(item): ALWAYS}
                return None
            case "discard" | "remove", [item]:
                item = path.real(item)
                if name == "remove" and not path.holds(self.contains(item)):
                    raise KeyError(item)
                return self._replace(self._combined("-", self.presence, {item: ALWAYS}))
        return NOT_HANDLED

    def _members_of(self, iterable: Any) -> Presence:
        presence = self._operand(iterable)
        return presence_in(self.path, contents_of(self.path, iterable)) if presence is None else presence

    def saved(self) -> Contents:
        if self.escaped is not None:
            raise Unmergeable
        return Contents([(where, member) for member, where in self.presence.items()], not self._is_in_order)

    def restore(self, saved: Contents) -> None:
        self.presence = {member: where for where, member in saved.entries}
        self._is_in_order = not saved.is_unordered
        self.escaped = None

    def merge(self, before: Contents, after: Sequence[tuple[Condition, Contents]], *, in_any_order: bool) -> None:
        conditions = self.path.conditions
        versions = [(condition, {member: where for where, member in saved.entries}) for condition, saved in after]
        presence = {}
        for member in {member: None for _, version in versions for member in version}:
            wheres = [version.get(member, NEVER) for _, version in versions]
            if len(set(wheres)) > 1:
                wheres = [conditions.both(version[0], where) for version, where in zip(versions, wheres, strict=True)]
            presence[member] = conditions.any_of(wheres)
        self.escaped = None
        self._replace(presence)
