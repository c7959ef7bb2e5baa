"""States in a text: restated between moves, or listed in place of them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from puzzlekit.model.errors import PuzzlekitError
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.soundness import same_state
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief, folded, shorten
from puzzlekit.notation.entries import Written

_FLAT = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_CELL = re.compile(r"-?\w+")
_NESTED = re.compile(r"\[ ?(?:\[[^\[\]]*\] ?,? ?){2,}\]|\[(?: ?['\"][^'\"]['\"] ?,?){3,}\]")
_LABEL = re.compile(r"(?:[^\W\d]+ )?\w+['\"]? ?[:=]")  # of a part, as in "peg A: [2, 1]"
_LONG_WORD = re.compile(r"[a-z]{3,}")
_NO_STATE = (PuzzlekitError, ValueError, TypeError, LookupError, AttributeError)  # from a user's parser


class ShownState(NamedTuple):
    """A text that has the look of a state."""

    text: str
    state: Any  # None where only its text can be compared


class StateRecognizer:
    def __init__(self, task: Task) -> None:
        self._task, self._puzzle = task, task.puzzle
        self.shown = lru_cache(1024)(self._shown)

    @cached_property
    def _start_text(self) -> str:
        return self._puzzle.format_state(self._task.start)

    @cached_property
    def _start_cells(self) -> list[str]:
        return sorted(_CELL.findall(repr(self._task.start)))

    @cached_property
    def _longest(self) -> int:
        return 4 * max(len(self._start_text), len(repr(self._task.start))) + 40

    @cached_property
    def _has_parser(self) -> bool:
        """Whether it can tell a state from any other value."""
        return self._task.declares_states or self._task.overrides("parse_state")

    def without_restated(self, text: str) -> str:
        """Less any state that is written as nested lists, which would pass for moves."""
        if "[" not in text:
            return text
        return _NESTED.sub(lambda found: "" if self._is_restated(found[0]) else found[0], text)

    def _is_restated(self, text: str) -> bool:
        if len(text) > self._longest or text.count("[") > max(self._nesting, len(self._start_cells)) + 1:
            return False
        parts = _parts(text)
        if [] in parts and len(parts) == self._nesting:  # even if it has lost an item
            return True
        return self._task.declares_states and any(shown.state is not None for shown in self._bracketed(text, parts)[:1])

    @cached_property
    def _nesting(self) -> int:
        """How many lists make up a state, where it is made of lists."""
        start = self._task.start
        return len(start) if isinstance(start, tuple) and all(isinstance(part, tuple) for part in start) else 0

    def _shown(self, text: str) -> tuple[ShownState, ...]:
        """The states that a text lists, if it is nothing else."""
        for bare in dict.fromkeys([text, text.strip(" ,;.")]) if len(text) <= self._longest else ():
            if one := self._one(bare):
                return (one,)
        if (parts := _parts(text)) and not _CELL.search(_LABEL.sub("", _FLAT.sub("", text))):
            size = self._nesting or 1
            chunks = [parts] if len(parts) % size else [parts[at : at + size] for at in range(0, len(parts), size)]
            for groups in [parts], chunks:
                found = [self._bracketed(text if len(groups) == 1 else _literal(part), part) for part in groups]
                if all(found):
                    return tuple(chain.from_iterable(found))
        pieces = re.split(r" ?(?:->|;) ?", text.removeprefix("->").strip(" ,;."))
        ones = [self._one(piece) for piece in pieces] if "->" in text or len(pieces) > 1 else [None]
        return tuple(filter(None, ones)) if all(ones) else ()

    def _one(self, text: str) -> ShownState | None:
        if not self._has_parser:
            is_alike = _CELL.sub("0", _squeezed(text)) == _CELL.sub("0", _squeezed(self._start_text))
            return ShownState(text, None) if is_alike and text.count(" ") <= self._start_text.count(" ") + 9 else None
        try:
            return ShownState(text, self._task.as_state(self._puzzle.parse_state(text)))
        except _NO_STATE:
            return None

    def _bracketed(self, text: str, parts: list[list[Any]]) -> list[ShownState]:
        if self._has_parser and not self._task.declares_states:
            return [one] if (one := self._one(_literal(parts))) else []
        flat = list(chain.from_iterable(parts))
        options: list[Any] = [tuple(map(tuple, parts))] if len(parts) > 1 else []
        if len(parts) == 1 or len(set(flat)) == len(flat):
            options.append(tuple(flat))
        for option in options:
            if self._has_parser:
                try:
                    return [ShownState(text, self._task.as_state(option))]
                except _NO_STATE:
                    continue
            if _is_shaped_like(option, self._task.start):
                return [ShownState(text, option)]
        breaks_rules = len(parts) == self._nesting and sorted(map(str, flat)) == self._start_cells
        return [ShownState(text, None)] if breaks_rules else []

    def is_same(self, shown: ShownState, state: State) -> bool:
        if shown.state is not None and same_state(shown.state, state):
            return True
        return _squeezed(shown.text) == _squeezed(self._puzzle.format_state(state))

    def is_start(self, shown: ShownState) -> bool:
        return self.is_same(shown, self._task.start)

    def is_start_or_goal(self, text: str) -> bool:
        """Whether the text is the start or a goal, which replies often restate."""
        for shown in self.shown(text)[:1]:
            if self.is_start(shown):
                return True
            with suppress(*_NO_STATE):
                return shown.state is not None and bool(self._task.is_goal(shown.state))
        return False

    def may_show(self, text: str) -> bool:
        """Quick to tell: a sentence has more words than the start and a label would."""
        return "[" in text or len(_LONG_WORD.findall(text, 0, 200)) <= self._start_words + 3

    @cached_property
    def _start_words(self) -> int:
        return len(_LONG_WORD.findall(self._start_text))

    def begins_with_start(self, text: str) -> bool:
        return any(map(self.is_start, self.shown(text[: self._longest])[:1]))

    def can_begin(self, shown: Any) -> bool:
        """Without a parser, only the start shows that a list is one of states."""
        return isinstance(shown, ShownState) and (self._has_parser or self.is_start(shown))

    def step_to(self, shown: ShownState) -> Written:
        return Written(partial(self._move_to, shown))

    def _move_to(self, shown: ShownState, state: State) -> Move:
        if moves := [move for move, after in self._puzzle.successors(state) if self.is_same(shown, after)]:
            return min(moves, key=partial(self._task.cost, state))
        raise ValueError(f"no move leads from {shorten(self._puzzle.format_state(state))} to {brief(shown.text)}")

    def with_grids_joined(self, lines: Iterable[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        """A state that is drawn row under row becomes one line."""
        return self._joined(lines, *self._grid) if self._grid else lines

    @cached_property
    def _grid(self) -> tuple[int, int] | None:
        rows = [row.split() for row in self._start_text.split("/")]
        is_grid = len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
        return (len(rows), len(rows[0])) if is_grid and self._has_parser and not self._nesting else None

    def _joined(self, lines: Iterable[tuple[int, str]], height: int, width: int) -> Iterator[tuple[int, str]]:
        held: list[tuple[int, str]] = []
        longest, row = self._longest, re.compile(rf"(?:[\s|\[\],]*+\w++){{{width}}}[\s|\[\],]*")
        for number, line in lines:
            if len(line) < longest and row.fullmatch(line):
                held.append((number, line))
                if len(held) == height:
                    text = "/".join(" ".join(_CELL.findall(cells)) for _, cells in held)
                    yield (held[0][0], text) if (is_state := self._one(text)) else held[0]
                    held = [] if is_state else held[1:]
            else:
                while held:
                    yield held.pop(0)
                yield number, line
        yield from held


def _parts(text: str) -> list[list[Any]]:
    """The innermost lists."""
    return [
        [int(cell) if cell.lstrip("-").isdecimal() and len(cell) < 20 else cell for cell in _CELL.findall(part)]
        for part in _FLAT.findall(text)
    ]


def _is_shaped_like(value: tuple[Any, ...], start: State) -> bool:
    if not isinstance(start, tuple) or len(value) != len(start):
        return False
    return all(isinstance(model, type(part)) for part, model in zip(value, start, strict=True))


def _literal(parts: list[list[Any]]) -> str:
    return str(parts if len(parts) > 1 else parts[0])


def _squeezed(text: str) -> str:
    return re.sub(r" (?=\W)|(?<=\W) ", "", folded(text))
