"""Reads the nested brackets of a PDDL text."""

from typing import Any, NamedTuple

from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import plain, shorten

_DEEPEST = 100  # brackets; formulas are read and evaluated by recursion


class Source(NamedTuple):
    """A PDDL text, with its name in messages."""

    name: str
    text: str


class Group(list[Any]):
    """The words and groups between two brackets, and the place of the opening one."""

    __slots__ = ("file", "line")
    file: str
    line: int

    @property
    def head(self) -> str | None:
        return self[0] if self and isinstance(self[0], str) else None

    def error(self, message: str) -> UsageError:
        return UsageError(plain(f"{self.file}, line {self.line}: {message}"))

    def unsupported(self, feature: str) -> UsageError:
        return self.error(f"puzzlekit does not support {feature}, as in {shown(self)}.")


def shown(item: Any) -> str:
    """A word or a group as PDDL, cut to fit in a message."""
    return shorten(item if isinstance(item, str) else f"({' '.join(map(shown, item[:30]))})", 60)


def _group_at(file: str, line: int) -> Group:
    group = Group()
    group.file = file
    group.line = line
    return group


def groups_in(source: Source) -> Group:
    """Return a group of all that the text holds, in lower case and without comments. Raises UsageError."""
    current = _group_at(source.name, 1)
    outer: list[Group] = []
    spaced = source.text.lower().replace("(", " ( ").replace(")", " ) ").replace("?", " ?")
    for number, line in enumerate(spaced.split("\n"), 1):
        for word in line.partition(";")[0].split():
            if word == "(":
                outer.append(current)
                current = _group_at(source.name, number)
                outer[-1].append(current)
                if len(outer) > _DEEPEST:
                    raise current.error(f"Brackets are nested over {_DEEPEST} deep.")
            elif word != ")":
                current.append(word)
            elif outer:
                current = outer.pop()
            else:
                raise _group_at(source.name, number).error("There is a ')' too many, here or earlier.")
    if outer:
        raise current.error(f"The bracket that opens {shown(current)} is never closed.")
    return current
