"""A move as it is written."""

from typing import Any

import attrs

from puzzlekit.model.forms import Form
from puzzlekit.notation.fields import PLACES

Groups = tuple[tuple[str, str], ...]  # of a form's pattern: each name with its text


@attrs.frozen(eq=False)
class Token:
    """One move, or half of one, as it is written."""

    text: str
    form: Form | None  # None: the puzzle's own notation gave `move`
    groups: Groups = ()
    move: Any = None
    restatement: "Token | None" = None  # what else the step says that the move is
    meaning: Any = attrs.field(init=False)  # equal for two wordings that name the same things in the same order
    half: str | None = attrs.field(init=False)
    numbers: Groups = attrs.field(init=False)  # the groups that a convention may apply to

    @meaning.default
    def _meaning(self) -> Any:
        return tuple([value.lower() for _, value in self.groups]) if self.form else self.text

    @half.default
    def _half(self) -> str | None:
        return self.form.half if self.form else None

    @numbers.default
    def _numbers(self) -> Groups:
        numbers = (group for group in self.groups if group[1].isdecimal())
        return tuple(group for group in numbers if group[0] in PLACES or group[0].startswith("label"))

    def repeats(self, other: "Token") -> bool:
        return self.half == other.half and self.meaning == other.meaning
