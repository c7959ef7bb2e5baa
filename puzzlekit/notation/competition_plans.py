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


def _lines(open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> Iterator[str]:
    """Yield each line that is not blank, in lower case and without its comment."""
    for line in lines_of(open_stream):
        tick()
        if line.strip():
            yield without_colours(line).partition(";")[0].strip().lower()


def is_competition_plan(open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> bool:
    """A text of comments alone is a plan with no steps. If the times go back, the text holds more than one plan."""
    latest = None
    for line in _lines(open_stream, tick):
        latest = latest or 0.0
        if not line:
            continue
        found = _LINE.fullmatch(line)
        if not found or float(found["time"] or latest) < latest:
            return False
        latest = float(found["time"] or latest)
    return latest is not None


def plan_steps(open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> Iterator[Move]:
    for line in _lines(open_stream, tick):
        for step in _STEP.findall(line):
            yield tuple(step.split())


def without_comments(reply: str) -> str:
    """Remove PDDL's comments from a free text. There, a `;` between two steps only separates them."""
    return _LINE_COMMENT.sub("", reply)
