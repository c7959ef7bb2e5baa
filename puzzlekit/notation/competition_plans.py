"""Reads a plan for a PDDL task in the format of the planning competitions, which needs no guessing.

Each step is like `(stack a b)`, in any letter case. A line may begin with a time, as in `0:` or `0.001:`, and end
with a duration, as in `[1]`. A `;` begins a comment.
"""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

from puzzlekit.model.puzzle import Move
from puzzlekit.notation.streams import without_colours
from puzzlekit.notation.verbatim import lines_of

_STEP = re.compile(r"\(([^()]*)\)")
_LINE = re.compile(
    r"(?:(?P<time>\d{1,15}(?:\.\d*)?)\s*:\s*)?"
    r"(?:\(\s*+[^\s(),'\"][^(),'\"]*+\)\s*+)++"
    r"(?:\[[\d.:;\sdc]*\]?)?"  # LPG writes `[D:1.0; C:1.0]`, of which the comment takes a part
)
_LINE_COMMENT = re.compile(r"^[ \t]*;.*|(?<=\))[ \t]*;(?![ \t]*\().*", re.MULTILINE)


def _lines(open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> Iterator[tuple[str, str]]:
    """Yield each line that is not blank, in lower case, as its steps and its comment."""
    for line in lines_of(open_stream):
        tick()
        steps, sign, comment = without_colours(line).lower().partition(";")
        if steps.strip() or sign:
            yield steps.strip(), comment.strip()


def is_competition_plan(open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> bool:
    """A text of comments alone is a plan with no steps.

    These are left to the reader of free text: times that go back, which suggest several plans, and a single line with
    `;` between its steps.
    """
    latest = 0.0
    line_count = 0
    may_be_row = False
    for steps, comment in _lines(open_stream, tick):
        line_count += 1
        if not steps:
            continue
        found = _LINE.fullmatch(steps)
        if not found or float(found["time"] or latest) < latest:
            return False
        latest = float(found["time"] or latest)
        may_be_row = comment.startswith("(")
    return line_count > (1 if may_be_row else 0)


def plan_steps(open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> Iterator[Move]:
    for steps, _ in _lines(open_stream, tick):
        for step in _STEP.findall(steps):
            yield tuple(step.split())


def without_comments(reply: str) -> str:
    """Remove PDDL's comments from a free text. There, a `;` between two steps only separates them."""
    return _LINE_COMMENT.sub("", reply)
