"""The ways in which people write a family's moves."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs

END = r"(?![A-Za-z0-9])"  # unlike \b, it also holds before Chinese text
NUMBER = rf"\d{{1,9}}{END}"


@attrs.frozen
class Form:
    r"""One way to write a move, for a puzzle's `forms`.

    Before matching, text is folded: arrows become `->`, dashes `-`, full-width signs ASCII, and white space one space.

    Args:
        pattern: a regular expression, matched in any letter case. Its named groups are passed to `read`. A group
            `times` is not passed: it repeats the move. A group `label` is left out where it numbers the steps.
        read: `read(state, **groups)` gives the move, or raises ValueError with the rule that it breaks.
        places: `(word, count, first)`, such as `("peg", 3, 1)`. Numbers in the groups `source`, `target`, `row` and
            `column` then reach `read` as indices from 0. `first` is the form's custom, for lists that do not show it.
        half: "first" or "second", where it takes two forms to make a move. The second's `read` gets all the groups.
        reading: a word that sets this form apart from a rival with the same pattern. The first rival is the default.
        fields: for one of a puzzle's forms, its groups in their usual order, each with a pattern for the words that
            people call it by: `{"dial": "dial|knob"}`. Tables, JSON objects and templates are then read by this form.
            They may leave out a group that `read` can do without.

    >>> Form(r"turn (?P<dial>\d+)", lambda state, dial: int(dial)).read(None, dial="3")
    3
    """

    pattern: str
    read: Callable[..., Any]
    places: tuple[str, int, int] | None = attrs.field(default=None, kw_only=True)
    half: Literal["first", "second"] | None = attrs.field(default=None, kw_only=True)
    reading: str | None = attrs.field(default=None, kw_only=True)
    fields: Mapping[str, str] = attrs.field(factory=dict, kw_only=True, hash=False)


@attrs.frozen
class Idle:
    """What a form's `read` gives for a step that is allowed but changes nothing. It counts as a move, and is wasted."""

    move: Any
