"""The fields of a move, such as its disk, source and target.

They are matched with a table's columns, a JSON object's keys, or the slots of a template like "{source} to {target}".
"""

import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from puzzlekit.model.forms import END, Form
from puzzlekit.model.puzzle import Puzzle

PLACES = ("source", "target", "row", "column")  # the fields that name a place, which may be numbered from 0 or from 1
_PATTERN_PART = re.compile(
    r"\\."  # an escaped character
    r"|\[\^?\]?(?:\\.|[^\]\\])*\]"  # a character class
    r"|[()]"  # a bracket that really opens or closes a group
)
_MOVE_PART = re.compile(r"\w+|\W")
_WORD = re.compile(r"[^\W_]+|<-|->")

# What may stand around a value in a cell.
_NOUN_BEFORE = r"(?:(?:[^\W\d]+[ _]#?){1,2}|[^\W\d]*#?(?=\d))??"  # as in "Peg A", "disk_2" or "d2"
_WORD_AFTER = r"(?: [^\W\d]+| ?\([^()]*\))?"  # as in "left peg" or "1 (smallest)"
# What may stand around a field's name and value in a remark, as in "moving the smallest disk 1 to C".
_REMARK_OPENING = r"(?:(?:mov(?:e|es|ed|ing)|slid(?:e|ing)|with|using) )?(?:the )?(?:\w+est )?"
_REMARK_ENDING = r"(?= ?(?:$|[,.)\]])| (?:moves|moved|is moved|goes|slides|to|onto|from)\b)"


class MoveField(NamedTuple):
    name: str  # of the group in the form's pattern
    value: str  # a pattern for the field's values
    words: str  # a pattern for the words that people call the field by
    required: bool

    def is_called(self, word: str) -> bool:
        return bool(re.fullmatch(self.words, word, re.IGNORECASE))

    def value_in(self, cell: str) -> str | None:
        """Returns this field's value in a cell such as "Peg A", "disk_2" or a spreadsheet's "1.0", if there is one."""
        pattern = rf"{_NOUN_BEFORE}['\"]?({self.value})['\"]?(?:\.0+)?{_WORD_AFTER}"
        found = re.fullmatch(pattern, cell, re.IGNORECASE)
        return found[1] if found else None


@attrs.frozen
class MoveFields:
    """The fields of one form, in the order in which people usually write them."""

    form: Form
    all: tuple[MoveField, ...]

    @classmethod
    def of(cls, form: Form) -> "MoveFields":
        """A field is required if the form's `read` has no default for it."""
        if form.fields:
            words = {name: f"{name}|{synonyms}" for name, synonyms in form.fields.items()}
        else:
            words = {name: name for name in re.compile(form.pattern).groupindex}
        parameters = inspect.signature(form.read).parameters
        required = {name for name, parameter in parameters.items() if parameter.default is parameter.empty}
        fields = [MoveField(name, _group_pattern(form.pattern, name), words[name], name in required) for name in words]
        return cls(form, tuple(fields))

    def called(self, heading: str) -> MoveField | None:
        """Returns the first field that a word of the heading names, as in "disk_id", "fromPeg" or "Disk to move"."""
        words = words_of(heading)
        return next((field for word in words for field in self.all if field.is_called(word)), None)

    def are_sufficient(self, names: Iterable[str]) -> bool:
        """Whether the fields of these names are enough to make a move."""
        present = set(names)
        return bool(present) and all(field.name in present for field in self.all if field.required)

    def named_in(self, remark: str) -> tuple[str, str] | None:
        """Returns a field's name and value, if a remark beside a move, such as "disk 2", names the piece moved."""
        for field in self.all:
            if field.name in PLACES:
                continue
            pattern = rf"{_REMARK_OPENING}(?:{field.words}) ?[#=:]? ?({field.value}){END}{_REMARK_ENDING}"
            if found := re.match(pattern, remark, re.IGNORECASE):
                return field.name, found[1]
        return None


def words_of(text: str) -> list[str]:
    """Splits text into words and arrows, also at underscores and within camelCase."""
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))


def _group_pattern(pattern: str, name: str) -> str:
    """Returns the part of a regular expression that lies inside a named group."""
    opening = f"(?P<{name}>"
    start = pattern.index(opening) + len(opening)
    depth = 1
    for part in _PATTERN_PART.finditer(pattern, start):
        if part[0] == "(":
            depth += 1
        elif part[0] == ")":
            depth -= 1
        if depth == 0:
            return f"(?:{pattern[start : part.start()]})"
    raise ValueError(f"The group {name} is not closed.")


def own_fields(puzzle: Puzzle, samples: Mapping[str, Any]) -> MoveFields | None:
    """Derives fields from the puzzle's own notation, or returns None unless all its moves are worded alike.

    `samples` maps the texts of some moves to the moves. The texts are split into words and signs, and lined up in
    columns. Each column that varies, or that holds a number, is a field.
    """
    rows = [_MOVE_PART.findall(text) for text in samples]
    if len({len(row) for row in rows}) != 1:
        return None
    columns = [set(column) for column in zip(*rows, strict=True)]
    slots = [at for at, column in enumerate(columns) if len(column) > 1 or all(map(str.isdecimal, column))]
    if not slots or not all(part.isalnum() for at in slots for part in columns[at]):
        return None
    names: Sequence[str] = getattr(next(iter(samples.values())), "_fields", ())  # if the moves are named tuples
    if len(names) != len(slots):
        names = [f"part{number}" for number in range(1, len(slots) + 1)]

    def read(_state: Any, /, **groups: str) -> Any:
        parts = list(rows[0])
        for at, name in zip(slots, names, strict=True):
            # Use the samples' letter case. An exact match comes first, as case may tell moves apart.
            spellings = {part.lower(): part for part in columns[at]} | {part: part for part in columns[at]}
            parts[at] = spellings.get(groups[name]) or spellings.get(groups[name].lower(), groups[name])
        return puzzle.parse_move("".join(parts))

    def value_pattern(column: set[str]) -> str:
        options = {r"\d{1,9}" if part.isdecimal() else re.escape(part) for part in column}
        longest_first = sorted(options, key=lambda option: (-len(option), option))
        return f"(?:{'|'.join(longest_first)})"

    fields = [
        MoveField(name, value_pattern(columns[at]), words=name, required=True)
        for at, name in zip(slots, names, strict=True)
    ]
    return MoveFields(Form("(?!)", read), tuple(fields))  # the pattern matches nothing: only `read` is used
