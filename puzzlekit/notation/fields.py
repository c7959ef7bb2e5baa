"""The parts of a move, by which columns, JSON keys and the slots of a template are read."""

import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from puzzlekit.model.forms import END, Form
from puzzlekit.model.puzzle import Puzzle

PLACES = ("source", "target", "row", "column")
_PATTERN_PART = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()]")
_MOVE_PART = re.compile(r"\w+|\W")
_WORD = re.compile(r"[^\W_]+|<-|->")


class MoveField(NamedTuple):
    name: str  # its group
    value: str  # a pattern
    words: str  # a pattern for what people call it
    required: bool

    def is_called(self, word: str) -> bool:
        return bool(re.fullmatch(self.words, word, re.IGNORECASE))

    def value_in(self, cell: str) -> str | None:
        """Of "Peg A", "disk_2" or a spreadsheet's "1.0"."""
        noun = r"(?:(?:[^\W\d]+[ _]#?){1,2}|[^\W\d]*#?(?=\d))??"
        pattern = rf"{noun}['\"]?({self.value})['\"]?(?:\.0+)?(?: [^\W\d]+| ?\([^()]*\))?"
        found = re.fullmatch(pattern, cell, re.IGNORECASE)
        return found[1] if found else None


@attrs.frozen
class MoveFields:
    """A form's groups, in their usual order."""

    form: Form
    all: tuple[MoveField, ...]

    @classmethod
    def of(cls, form: Form) -> "MoveFields":
        words = {name: f"{name}|{others}" for name, others in form.fields.items()}
        words = words or {name: name for name in re.compile(form.pattern).groupindex}
        parameters = inspect.signature(form.read).parameters
        needed = {name for name, parameter in parameters.items() if parameter.default is parameter.empty}
        return cls(form, tuple(MoveField(n, _group_pattern(form.pattern, n), words[n], n in needed) for n in words))

    def called(self, heading: str) -> MoveField | None:
        """The field that the first telling word of a heading names: "disk_id", "fromPeg", "Disk to move"."""
        words = words_of(heading)
        return next((field for word in words for field in self.all if field.is_called(word)), None)

    def are_sufficient(self, names: Iterable[str]) -> bool:
        given = set(names)
        return bool(given) and all(field.name in given for field in self.all if field.required)

    def named_in(self, remark: str) -> tuple[str, str] | None:
        """The group and value where a remark, such as "disk 2", names what is moved."""
        for field in self.all:
            lead = r"(?:(?:mov(?:e|es|ed|ing)|slid(?:e|ing)|with|using) )?(?:the )?(?:\w+est )?"
            end = r"(?= ?(?:$|[,.)\]])| (?:moves|moved|is moved|goes|slides|to|onto|from)\b)"
            pattern = rf"{lead}(?:{field.words}) ?[#=:]? ?({field.value}){END}{end}"
            if field.name not in PLACES and (found := re.match(pattern, remark, re.IGNORECASE)):
                return field.name, found[1]
        return None


def words_of(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))


def _group_pattern(pattern: str, name: str) -> str:
    start, depth = pattern.index(f"(?P<{name}>") + len(name) + 5, 1
    for part in _PATTERN_PART.finditer(pattern, start):
        depth += (part[0] == "(") - (part[0] == ")")
        if not depth:
            return f"(?:{pattern[start : part.start()]})"
    raise ValueError(f"The group {name} is not closed.")


def own_fields(puzzle: Puzzle, samples: Mapping[str, Any]) -> MoveFields | None:
    """What varies in the puzzle's own notation, where all its moves are worded alike. `samples` maps text to move."""
    rows = [_MOVE_PART.findall(text) for text in samples]
    if len({len(row) for row in rows}) != 1:
        return None
    columns = [set(column) for column in zip(*rows, strict=True)]
    slots = [at for at, column in enumerate(columns) if len(column) > 1 or all(map(str.isdecimal, column))]
    if not slots or not all(part.isalnum() for at in slots for part in columns[at]):
        return None
    names: Sequence[str] = getattr(next(iter(samples.values())), "_fields", ())
    if len(names) != len(slots):
        names = [f"part{number}" for number in range(1, len(slots) + 1)]

    def read(_: Any, /, **groups: str) -> Any:
        parts = list(rows[0])
        for at, name in zip(slots, names, strict=True):
            spellings = {part.lower(): part for part in columns[at]} | {part: part for part in columns[at]}
            parts[at] = spellings.get(groups[name]) or spellings.get(groups[name].lower(), groups[name])
        return puzzle.parse_move("".join(parts))

    def value(column: set[str]) -> str:
        options = {r"\d{1,9}" if part.isdecimal() else re.escape(part) for part in column}
        return f"(?:{'|'.join(sorted(options, key=lambda option: (-len(option), option)))})"

    fields = (MoveField(name, value(columns[at]), name, True) for at, name in zip(slots, names, strict=True))
    return MoveFields(Form("(?!)", read), tuple(fields))
