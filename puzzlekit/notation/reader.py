"""Reads a solution from a file, a text, or a list of moves or their texts."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, TextIO

from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.model.solver import Moves
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief
from puzzlekit.notation import plans
from puzzlekit.notation.encoding import open_text
from puzzlekit.notation.entries import Unreadable
from puzzlekit.notation.layouts import is_solve_json, solve_json_moves
from puzzlekit.notation.lines import Kind
from puzzlekit.notation.texts import Text
from puzzlekit.notation.wording import Language, Wording


class Listing(Moves):
    """Moves that can be read more than once. `text` says how, where they come from one."""

    def __init__(self, moves: Callable[[], Iterable[Move]], text: Text | None = None) -> None:
        super().__init__(moves)
        self.text = text


class Reader:
    """Reads any number of solutions of one puzzle."""

    def __init__(self, puzzle: Puzzle, wording: Wording, tick: Callable[[], None]) -> None:
        self._puzzle, self._task, self._tick = puzzle, Task.of(puzzle), tick
        self._language, self._parse = Language(puzzle, wording), lru_cache(4096)(puzzle.parse_move)
        self._rivals: dict[str, Reader] = {}

    def under(self, word: str) -> "Reader":
        """With one more convention pinned."""
        if word not in self._rivals:
            wording = self._language.wording
            self._rivals[word] = Reader(self._puzzle, wording._replace(reading=wording.reading | {word}), self._tick)
        return self._rivals[word]

    def read(self, source: Any) -> Moves:
        if isinstance(source, os.PathLike):
            return self._from_stream(partial(open_text, source, self._language.wording.encoding))
        if isinstance(source, str):
            return self._from_stream(partial(io.StringIO, source.removeprefix("\ufeff"), newline=None))
        if isinstance(source, Moves):
            return source
        if not isinstance(source, Iterable):
            raise UsageError(f"{brief(source)} is not a list of moves, a text or a pathlib.Path.")
        if isinstance(source, list | tuple) and source and self._is_written(source):
            lines = (item if isinstance(item, str) else json.dumps(item, default=str) for item in source)
            return self._from_stream(partial(io.StringIO, "\n".join(lines), newline=None), all_moves=True)
        return Listing(lambda: (self._item(number, item) for number, item in enumerate(source, 1)))

    def _is_written(self, items: Iterable[Any]) -> bool:
        language = self._language
        if not (language.dialect.forms or language.wording.template):
            return False
        return all(isinstance(item, list | dict) or self._is_text(item) for item in items)

    def _is_text(self, item: Any) -> bool:
        return isinstance(item, str) and item not in (getattr(self._task, "listed", None) or ())

    def _item(self, number: int, item: Any) -> Move:
        return self._parsed(number, item) if self._is_text(item) else item

    def _parsed(self, number: int, text: str | None) -> Move:
        if text is None:
            return Unreadable('The file looks like the JSON of solve, but its list of "moves" is damaged.', "cut_off")
        try:
            return self._parse(text.strip())
        except (ValueError, LookupError) as error:
            line = self._language.classify(text.strip())
            if line.kind is Kind.MOVES and len(line.tokens) == 1 and line.tokens[0].form is None:
                return line.tokens[0].move
            return Unreadable(f"Move {number} is not a move: {brief(text.strip())}. {error}")

    def _from_stream(self, open_stream: Callable[[], TextIO], *, all_moves: bool = False) -> Listing:
        def from_json() -> Iterator[Move]:
            with open_stream() as stream:
                yield from (self._parsed(number, text) for number, text in enumerate(solve_json_moves(stream), 1))

        with open_stream() as stream:
            if is_solve_json(stream):
                return Listing(from_json)
            if plans.is_plan(stream):
                return Listing(partial(plans.PlanReader(self._puzzle, self._tick).read, open_stream))
        text = Text(open_stream, self._language, self._tick, all_moves=all_moves)
        return Listing(text.__iter__, text)


def rereadable(source: Any) -> Any:
    if isinstance(source, io.TextIOBase):
        return source.read()
    return list(source) if isinstance(source, Iterator) else source
