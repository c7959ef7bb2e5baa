"""The names of exported PDDL actions, and the plans that come back in them.

A name says what the action does, so reading a plan takes nothing on trust from the export. Each step must be a legal
move of the puzzle's own code.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from hashlib import sha256
from itertools import islice
from typing import TextIO

from puzzlekit.compiler import rules_of
from puzzlekit.model.errors import Untraceable
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.rules import RuleSet
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief
from puzzlekit.notation.entries import Unreadable, Written

_LONGEST_LINE = 100_000
_STEP = re.compile(
    r"(?:[\d.]+ ?: ?)?\( ?pk-(?:set(?P<changes>(?:-v\d{1,9}-(?:\d{1,9}|x)-\d{1,9})+)|"
    r"play-[a-z\d-]*?(?P<hash>[a-f\d]{12})|finish)-n\d+ ?\)(?: ?\[[\d.]+\])?"
)


def setting(changes: dict[int, tuple[int | None, int]], number: int) -> str:
    """`changes` has each variable's old value, if that is known, and its new one."""
    parts = (f"-v{variable}-{'x' if old is None else old}-{new}" for variable, (old, new) in changes.items())
    return f"pk-set{''.join(parts)}-n{number}"


def playing(text: str, number: int) -> str:
    words = re.findall(r"[a-z0-9]+", text.lower()[:40])
    return "-".join(["pk-play", *words, _hash(text), f"n{number}"])


def finishing(number: int) -> str:
    return f"pk-finish-n{number}"


def _hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


def _lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(stream.readline, _LONGEST_LINE), ""), 1):
        if step := " ".join(line.partition(";")[0].lower().split()):
            yield number, step


def is_plan(stream: TextIO) -> bool:
    return any(_STEP.fullmatch(line) for _, line in islice(_lines(stream), 1))


class PlanReader:
    def __init__(self, puzzle: Puzzle, tick: Callable[[], None]) -> None:
        self._puzzle, self._tick = puzzle, tick

    def read(self, open_stream: Callable[[], TextIO]) -> Iterator[Move]:
        with open_stream() as stream:
            for number, line in _lines(stream):
                if not (step := _STEP.fullmatch(line)):
                    yield Unreadable(f"Line {number} is not a step of an exported plan: {brief(line)}.")
                elif step["changes"]:
                    yield Written(partial(self._making, re.findall(r"v(\d+)-(\w+)-(\d+)", step["changes"])))
                elif step["hash"]:
                    yield Written(partial(self._named, step["hash"]))

    @cached_property
    def _rules(self) -> RuleSet:
        try:
            return rules_of(Task.of(self._puzzle), self._tick)
        except Untraceable:
            raise ValueError("the plan was made for another puzzle") from None

    def _making(self, changes: list[tuple[str, str, str]], state: State) -> Move:
        code = list(self._rules.encode(state))
        for variable, old, new in changes:
            if int(variable) >= len(code) or old not in ("x", str(code[int(variable)])):
                raise ValueError(f"the action does not fit the state {brief(self._puzzle.format_state(state))}")
            code[int(variable)] = int(new)
        for move, after in self._puzzle.successors(state):
            if list(self._rules.encode(after)) == code:
                return move
        raise ValueError(f"no move does that in {brief(self._puzzle.format_state(state))}")

    def _named(self, wanted: str, state: State) -> Move:
        for move, _ in self._puzzle.successors(state):
            if _hash(self._puzzle.format_move(move)) == wanted:
                return move
        raise ValueError(f"it cannot be played in {brief(self._puzzle.format_state(state))}")
