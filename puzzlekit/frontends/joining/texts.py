"""The methods of strings whose characters are unknown, and texts that are formatted only if they are needed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from puzzlekit.frontends.joining.cases import boolean, mapped, values_of
from puzzlekit.frontends.joining.conditions import ALWAYS, Condition
from puzzlekit.frontends.joining.equality import all_equal, membership
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.sequences import Items, certain, characters_of, sequence_of
from puzzlekit.frontends.joining.stand_in import Contents, Entry, current
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED
from puzzlekit.frontends.tracer.path import Deferred


class LazyText(Deferred):
    """A text such as a move's name, which usually plays no part in the rules. Its parts must be immutable."""

    __slots__ = ("settled",)

    def __init__(self, make: Callable[[], str]) -> None:
        self.settled = make  # type: ignore[method-assign]

    def __bool__(self) -> bool:
        return bool(self.settled())


def is_text(value: Any) -> bool:
    return type(value) is Items and value.kind is str


def text_entries(path: JoiningPath, value: Any) -> Sequence[Entry] | None:
    """The characters of a string, if they can be had without forking."""
    value = current(value)
    if is_text(value):
        return value.contents().in_order()  # type: ignore[no-any-return]
    characters = characters_of(path, value)
    return None if characters is None else certain(characters)


def _characters(path: JoiningPath, value: Any) -> list[Any]:
    entries = text_entries(path, value)
    if entries is None:
        return list("" + path.real(value))  # raises Python's TypeError for anything but a string
    return [character for presence, character in entries if path.holds(presence)]


def joined_text(path: JoiningPath, separator: Any, contents: Contents) -> Any:
    """`separator.join(items)`."""
    between = certain(_characters(path, separator))
    both = path.conditions.both
    entries: list[Entry] = []
    is_first = True
    for presence, item in contents.in_order():
        characters = path.where_present(presence, partial(text_entries, path, item), None)
        if between or characters is None:
            if not path.holds(presence):
                continue
            presence = ALWAYS
            entries += [] if is_first else between
            characters = certain(_characters(path, item)) if characters is None else characters
        is_first = False
        entries += [(both(presence, inner), character) for inner, character in characters]
    return sequence_of(path, str, entries)


def _matches(path: JoiningPath, text: list[Any], part: list[Any], first: int = 0) -> dict[int, Condition]:
    """For each place from `first` on, the condition under which the part occurs there."""
    places = range(first, len(text) - len(part) + 1)
    return {place: all_equal(path, text[place : place + len(part)], part) for place in places}


def occurrence(path: JoiningPath, text: Any, part: Any) -> Condition:
    """The condition under which `part in text`."""
    sought, entries = _characters(path, part), text_entries(path, text)
    if len(sought) == 1 and entries is not None:
        return membership(path, entries, sought[0])
    return path.conditions.any_of(_matches(path, _characters(path, text), sought).values())


def call_text_method(path: JoiningPath, text: Items, name: str, args: list[Any]) -> Any:
    """The result of a method of `str`, or NOT_HANDLED."""
    match name, args:
        case "find" | "index" | "rfind" | "rindex", [part]:
            return _find(path, text, name, part, 0)
        case "find" | "index" | "rfind" | "rindex", [part, int(first)] if first >= 0:
            return _find(path, text, name, part, first)
        case "startswith" | "endswith", [part] if text_entries(path, part) is not None:
            sought = _characters(path, part)
            if not sought:
                return True
            end = text.item(slice(len(sought)) if name == "startswith" else slice(-len(sought), None))
            return boolean(path, all_equal(path, _characters(path, end), sought))
        case "count", [part] if len(sought := _characters(path, part)) == 1:
            return text.call("count", sought)
        case "replace", [old, new] | [old, new, int()]:
            return _replace(path, text, old, new, args[2] if len(args) == 3 else -1)
        case "upper" | "lower" | "swapcase" | "translate", _ if not any(map(path.is_open, args)):
            return _each_character(path, text, lambda character: getattr(character, name)(*args))
        case "strip" | "lstrip" | "rstrip", [characters] if text_entries(path, characters) is not None:
            return _strip(path, text, name, certain(_characters(path, characters)))
    return NOT_HANDLED


def _find(path: JoiningPath, text: Items, name: str, part: Any, first: int) -> int:
    matches = list(_matches(path, text.present(), _characters(path, part), first).items())
    for place, condition in reversed(matches) if name.startswith("r") else matches:
        if path.holds(condition):
            return place
    if name.endswith("index"):
        raise ValueError("substring not found")
    return -1


def _each_character(path: JoiningPath, text: Items, change: Callable[[str], str]) -> Any:
    entries = text.contents().in_order()
    for _, character in entries:  # beyond ASCII, a character's case may depend on its neighbours
        if not all(value.isascii() and len(change(value)) == 1 for value in values_of(path, character)):
            return NOT_HANDLED
    return sequence_of(path, str, [(presence, mapped(path, change, character)) for presence, character in entries])


def _replace(path: JoiningPath, text: Items, old: Any, new: Any, most: int) -> Any:
    sought, replacement = _characters(path, old), _characters(path, new)
    if not sought:
        return NOT_HANDLED
    if most < 0 and type(old) is type(new) is str and len(old) == len(new) == 1:
        return _each_character(path, text, lambda character: character.replace(old, new))
    characters = text.present()
    result: list[Any] = []
    copied = 0  # the number of characters that the result accounts for
    for place, condition in _matches(path, characters, sought).items():
        if most and place >= copied and path.holds(condition):
            result += [*characters[copied:place], *replacement]
            copied = place + len(sought)
            most -= 1
    return sequence_of(path, str, certain(result + characters[copied:]))


def _strip(path: JoiningPath, text: Items, name: str, stripped: list[Entry]) -> Any:
    characters = text.present()
    for end in {"strip": (0, -1), "lstrip": (0,), "rstrip": (-1,)}[name]:
        while characters and path.holds(membership(path, stripped, characters[end])):
            del characters[end]
    return sequence_of(path, str, certain(characters))
