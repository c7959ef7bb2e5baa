"""Names the items of a rod puzzle in sentences, alone and in groups."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

from puzzlekit.model.rods.hooks import RodHooks
from puzzlekit.support.labels import distinct_labels
from puzzlekit.views.description.lineage import fields_of

_MOST_LISTED = 4  # a larger group gets a summary, if it has one

Pair: TypeAlias = tuple[Any, Any]  # an upper item and a lower one


def listed(parts: Sequence[str], conjunction: str) -> str:
    if len(parts) == 1:
        return parts[0]
    comma = "," if any(" and " in part for part in parts) else ""
    return f"{', '.join(parts[:-1])}{comma} {conjunction} {parts[-1]}"


def with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def parts_of(items: Sequence[Any]) -> dict[str, dict[Any, Any]]:
    """For items that are records of one class, each field's name with its value in each item."""
    record = type(items[0])
    if any(type(item) is not record for item in items):
        return {}
    names = getattr(record, "_fields", None) or [field.name for field in fields_of(record)]
    return {name: {item: getattr(item, name) for item in items} for name in names}


class ItemWords:
    """The words for one puzzle's items.

    Attributes:
        items: one item of each kind, in order if they are numbers.
        noun: the word with which `describe` begins for every item, such as "disk"; or else "item".
        are_numbered: whether the items are whole numbers, and are called by them.
    """

    def __init__(self, puzzle: RodHooks, kinds: Sequence[Any]) -> None:
        names = distinct_labels(puzzle.describe(item) for item in kinds)
        first_words = {name.partition(" ")[0] for name in names}
        shared = first_words.pop() if len(first_words) == 1 and all(" " in name for name in names) else ""
        # A word that is part of the items' own text, such as "the", need not be a noun.
        is_noun = shared.isalpha() and shared.lower() not in ("a", "an", "the") and not str(kinds[0]).startswith(shared)
        self.noun = shared.lower() if is_noun else "item"
        self._names = {}
        for item, name in zip(kinds, names, strict=True):
            if is_noun:
                self._names[item] = self.noun + name.removeprefix(shared)
            else:
                self._names[item] = f"item {name}" if name.isdigit() else f'"{name}"'
        self.are_numbered = all(type(item) is int and self._names[item] == f"{self.noun} {item}" for item in kinds)
        self.items = sorted(kinds) if self.are_numbered else list(kinds)

    def name(self, item: Any) -> str:
        return self._names[item]

    def group(self, items: Collection[Any], conjunction: str) -> str:
        """Words for exactly these items."""
        chosen = [item for item in self.items if item in items]
        if len(chosen) > _MOST_LISTED and self.are_numbered:
            if chosen == [item for item in self.items if chosen[0] <= item <= chosen[-1]]:
                return f"{self.noun}s {chosen[0]} to {chosen[-1]}"
            if chosen == [item for item in self.items if item % 2 == chosen[0] % 2]:
                return f"{self.noun}s with {'odd' if chosen[0] % 2 else 'even'} numbers"
        others = [item for item in self.items if item not in items]
        if len(chosen) > _MOST_LISTED and 0 < 2 * len(others) < len(chosen):
            return f"{self.noun}s other than {self.group(others, 'and')}"
        return listed([self.name(item) for item in chosen], conjunction)
