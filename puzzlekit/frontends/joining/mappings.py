"""The stand-in for a dict whose keys are real, and are present only under some conditions."""

from collections.abc import Iterator, Sequence
from typing import Any

from puzzlekit.frontends.joining.cases import is_simple, merged
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Container, Contents, Entry, StandIn, Unmergeable
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED

_ABSENT: Entry = NEVER, None


class Pairs(Container):
    """`entries` has each key's value, with the condition under which the key is present."""

    __slots__ = ("entries", "is_unordered")

    def __init__(self, path: JoiningPath) -> None:
        super().__init__(path, dict)
        self.entries: dict[Any, Entry] = {}
        self.is_unordered = False  # whether the order of the keys differs from state to state

    def view(self, name: str) -> Contents:
        """What the method `keys`, `values` or `items` yields."""
        self.reads += 1
        entries = [(presence, self._item_of(key, name)) for key, (presence, _) in self.entries.items()]
        return Contents(entries, self.is_unordered)

    def contents(self) -> Contents:
        return self.view("keys")

    def looped(self, contents: Contents, name: str = "keys") -> Iterator[Entry]:
        """A value is looked up when its turn comes, as an earlier turn may have replaced it."""
        keys = self.while_unchanged(self.contents().entries, lambda: list(self.view("keys").entries))
        return ((presence, self._item_of(key, name)) for presence, key in keys)

    def _item_of(self, key: Any, name: str) -> Any:
        value = self.entries[key][1]
        return self.path.hold((key, value)) if name == "items" else key if name == "keys" else value

    def parts(self) -> Sequence[Any]:
        return [value for _, value in self.entries.values()]

    def opened_copy(self) -> Any:
        pairs = self.view("items").in_order()
        return self.path.hold(dict(pair for presence, pair in pairs if self.path.holds(presence)))

    def truth(self) -> Condition:
        return self.path.conditions.any_of([presence for presence, _ in self.contents().entries])

    def _entry(self, key: Any) -> Entry:
        self.reads += 1
        return self.entries.get(key, _ABSENT)

    def contains(self, item: Any) -> Condition:
        return self._entry(self.path.real(item))[0]

    def item(self, key: Any) -> Any:
        key = self.path.real(key)
        presence, value = self._entry(key)
        if not self.path.holds(presence):
            raise KeyError(key)
        return value

    def set_item(self, key: Any, value: Any) -> None:
        self.reads += 1  # since it matters which of two assignments comes last
        self.entries[self.path.real(key)] = ALWAYS, value

    def _get(self, key: Any, default: Any) -> Any:
        path = self.path
        presence, value = self._entry(key)
        if presence > ALWAYS and is_simple(path, value) and is_simple(path, default):
            return merged(path, [(presence, value), (path.conditions.negated(presence), default)])
        return value if path.holds(presence) else default

    def call(self, name: str, args: list[Any]) -> Any:
        match name, args:
            case "get" | "setdefault", [key] | [key, _]:
                key = self.path.real(key)
                value = self._get(key, args[1] if len(args) == 2 else None)
                if name == "setdefault":
                    self.set_item(key, value)
                return value
            case "keys" | "values" | "items", []:
                return View(self, name)
        return NOT_HANDLED

    def saved(self) -> Contents:
        """Each key is followed by its value, so that equal contents have identical entries."""
        entries = self.entries
        if self.escaped is not None:
            entries = {key: (ALWAYS, value) for key, value in self.escaped.items()}
        return Contents([part for key, entry in entries.items() for part in ((ALWAYS, key), entry)], self.is_unordered)

    def restore(self, saved: Contents) -> None:
        self.entries = _by_key(saved)
        self.is_unordered = saved.is_unordered
        self.escaped = None

    def merge(self, before: Contents, after: Sequence[tuple[Condition, Contents]], *, in_any_order: bool) -> None:
        path = self.path
        versions = [(condition, _by_key(saved)) for condition, saved in after]
        entries = {}
        for key in {key: None for _, version in versions for key in version}:
            found = [(condition, version.get(key, _ABSENT)) for condition, version in versions]
            if all(entry is found[0][1] for _, entry in found):
                entries[key] = found[0][1]
                continue
            cases = [(path.conditions.both(condition, where), value) for condition, (where, value) in found if where]
            if any(value is not cases[0][1] for _, value in cases) and not all(is_simple(path, v) for _, v in cases):
                raise Unmergeable
            entries[key] = path.conditions.any_of([where for where, _ in cases]), merged(path, cases)
        orders = {tuple(version) for _, version in versions}
        self.is_unordered = in_any_order or len(orders) > 1 or any(saved.is_unordered for _, saved in after)
        self.entries = entries
        self.escaped = None


def _by_key(saved: Contents) -> dict[Any, Entry]:
    return {key: entry for (_, key), entry in zip(saved.entries[::2], saved.entries[1::2], strict=True)}


class View(StandIn):
    """The keys, values or items of a dict."""

    __slots__ = ("_name", "_owner")

    def __init__(self, owner: Pairs, name: str) -> None:
        super().__init__(owner.path, type(getattr({}, name)()))
        self._owner = owner
        self._name = name

    def parts(self) -> Sequence[Any]:
        return [self._owner]

    def opened(self) -> Any:
        return getattr(self._owner.settled(), self._name)()

    def current(self) -> Any:
        return self if self._owner.escaped is None else self.opened()

    def contents(self) -> Contents:
        return self._owner.view(self._name)

    def looped(self, contents: Contents) -> Iterator[Entry]:
        return self._owner.looped(contents, self._name)

    def truth(self) -> Condition:
        return self._owner.truth()
