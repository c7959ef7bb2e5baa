"""Names the actions of an exported PDDL domain, and reads a planner's plan by those names.

An action's name says what the action does, so reading a plan does not trust the export: each step must match a legal
move of the puzzle's own code. Each name ends in a number that makes it unique.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from hashlib import sha256
from itertools import islice
from typing import TextIO

from puzzlekit.frontends import rules_of
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.notation.entries import DeferredMove, Unreadable
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.support.errors import Untraceable
from puzzlekit.support.text import brief

_LONGEST_LINE = 100_000
_STEP = re.compile(
    r"(?:[\d.]+ ?: ?)?"  # the time that some planners put first
    r"\( ?pk-(?:"
    r"set(?P<changes>(?:-v\d{1,9}-(?:\d{1,9}|x)-\d{1,9})+)"  # `(pk-set-v0-1-2-v3-x-0-n7)`
    r"|play-[a-z\d-]*?(?P<hash>[a-f\d]{12})"  # `(pk-play-fill-b-0123456789ab-n7)`
    r"|finish"  # `(pk-finish-n0)`
    r")-n\d+ ?\)"
    r"(?: ?\[[\d.]+\])?"  # the duration that some planners put last
)


def assignment_action(changes: dict[int, tuple[int | None, int]], number: int) -> str:
    """Names an action that sets variables. `changes` has each old value, or None if unknown, and each new value."""
    parts = (f"-v{variable}-{'x' if old is None else old}-{new}" for variable, (old, new) in changes.items())
    return f"pk-set{''.join(parts)}-n{number}"


def move_action(text: str, number: int) -> str:
    """Names the action for the move with this text. The hash identifies the move, and the words are only for people."""
    words = re.findall(r"[a-z0-9]+", text.lower()[:40])
    return "-".join(["pk-play", *words, _hash(text), f"n{number}"])


def finish_action(number: int) -> str:
    """Names an action that only records that one of several goals is reached. It is not a move."""
    return f"pk-finish-n{number}"


def _hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


def _lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    """Yields each line that has more than a comment, with its number, in lower case and with single spaces."""
    for number, line in enumerate(iter(partial(stream.readline, _LONGEST_LINE), ""), 1):
        if step := " ".join(line.partition(";")[0].lower().split()):
            yield number, step


def is_plan(stream: TextIO) -> bool:
    """Whether the first line that is not a comment is an exported action."""
    return any(_STEP.fullmatch(line) for _, line in islice(_lines(stream), 1))


class PlanReader:
    """Turns the lines of a plan into entries for a replay."""

    def __init__(self, puzzle: Puzzle, tick: Callable[[], None]) -> None:
        self._puzzle = puzzle
        self._tick = tick

    def read(self, open_stream: Callable[[], TextIO]) -> Iterator[Move]:
        with open_stream() as stream:
            for number, line in _lines(stream):
                step = _STEP.fullmatch(line)
                if step is None:
                    yield Unreadable(f"Line {number} is not a step of an exported plan: {brief(line)}.")
                elif step["changes"]:
                    yield DeferredMove(
                        partial(self._move_with_changes, re.findall(r"v(\d+)-(\w+)-(\d+)", step["changes"]))
                    )
                elif step["hash"]:
                    yield DeferredMove(partial(self._move_with_hash, step["hash"]))

    @cached_property
    def _rules(self) -> RuleSet:
        try:
            return rules_of(Task.of(self._puzzle), self._tick)
        except Untraceable:
            raise ValueError("the plan was made for another puzzle") from None

    def _move_with_changes(self, changes: list[tuple[str, str, str]], state: State) -> Move:
        code = list(self._rules.encode(state))
        for variable, old, new in changes:
            if int(variable) >= len(code) or old not in ("x", str(code[int(variable)])):
                raise ValueError(f"the action does not fit the state {brief(self._puzzle.format_state(state))}")
            code[int(variable)] = int(new)
        steps = [step for step in Task.of(self._puzzle).steps(state) if list(self._rules.encode(step[1])) == code]
        if steps:
            return min(steps, key=lambda step: step[2])[0]
        raise ValueError(f"no move has the action's effect in {brief(self._puzzle.format_state(state))}")

    def _move_with_hash(self, wanted: str, state: State) -> Move:
        for move, _ in Task.of(self._puzzle).successors(state):
            if _hash(self._puzzle.format_move(move)) == wanted:
                return move
        raise ValueError(f"the action's move cannot be played in {brief(self._puzzle.format_state(state))}")
