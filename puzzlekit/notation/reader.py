"""Reads a solution from a file, a text, or a list of moves or their texts."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, TextIO

from puzzlekit.model.errors import UsageError
from puzzlekit.model.moves import MoveText
from puzzlekit.model.printed import move_printed_as, printed_moves
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.solver import Moves
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief
from puzzlekit.notation import chats, plans
from puzzlekit.notation.encoding import open_text, settled_encoding
from puzzlekit.notation.entries import Entries, Unreadable, Written
from puzzlekit.notation.layouts import is_solve_json, says_unsolvable, solve_json_moves, without_colours
from puzzlekit.notation.lines import LineKind
from puzzlekit.notation.texts import TextAnswer
from puzzlekit.notation.verbatim import Lines, VerbatimReader, lines_of
from puzzlekit.notation.wording import ReadingContext, Wording

_HEAD = 1 << 16  # characters, by which the kind of a text is told
_LONGEST_CHAT = 1 << 26  # characters; a chat is held whole


class Listing(Moves):
    """Moves that can be read more than once. `text` says how, where they come from one."""

    def __init__(self, moves: Callable[[], Iterable[Move]], text: TextAnswer | None = None) -> None:
        super().__init__(moves)
        self.text = text


class Reader:
    """Reads any number of solutions of one puzzle."""

    def __init__(self, puzzle: Puzzle, wording: Wording, tick: Callable[[], None]) -> None:
        self._puzzle, self._task, self._tick = puzzle, Task.of(puzzle), tick
        self._context, self._parse = ReadingContext(puzzle, wording), lru_cache(4096)(puzzle.parse_move)
        self._verbatim = VerbatimReader(self._task, tick)
        self._rivals: dict[str, Reader] = {}

    def under(self, word: str) -> "Reader":
        """With one more convention pinned."""
        if word not in self._rivals:
            wording = self._context.wording
            self._rivals[word] = Reader(self._puzzle, wording._replace(reading=wording.reading | {word}), self._tick)
        return self._rivals[word]

    def read(self, source: Any) -> Moves:
        if isinstance(source, os.PathLike):
            return self._from_file(source)
        if isinstance(source, str):
            return self._from_stream(partial(io.StringIO, source.removeprefix("\ufeff"), newline=None))
        if isinstance(source, Moves):
            return source
        if not isinstance(source, Iterable):
            raise UsageError(f"{brief(source)} is not a list of moves, a text or a pathlib.Path.")
        if (reply := chats.reply_in(source)) is not None:
            return self.read(reply)
        if isinstance(source, list | tuple) and source:
            printed = self._printed(lambda: source) if all(map(self._is_text, source)) else None
            if self._is_written(source):
                lines = (item if isinstance(item, str) else json.dumps(item, default=str) for item in source)
                open_stream = partial(io.StringIO, "\n".join(lines), newline=None)
                return self._from_stream(open_stream, all_moves=True, printed=printed)
            if printed:
                return Listing(printed)
        return Listing(lambda: (self._item(number, item) for number, item in enumerate(source, 1)))

    def _from_file(self, path: "os.PathLike[str]") -> Moves:
        encoding, notes = settled_encoding(path, self._context.wording.encoding)
        listed = self._from_stream(partial(open_text, path, encoding))
        if isinstance(listed, Listing) and listed.text:
            listed.text.notes |= dict.fromkeys(notes)
        return listed

    def _printed(self, lines: Lines) -> Entries | None:
        """The moves, if the lines are as `solve` prints them and the user has not pinned another meaning."""
        wording, scanner = self._context.wording, self._context.scanner
        if wording.names or wording.template or (wording.reading and scanner.forms):
            return None
        return self._verbatim.reader(lines)

    def _is_written(self, items: Iterable[Any]) -> bool:
        context = self._context
        if not (context.scanner.forms or context.wording.template):
            return False
        return all(isinstance(item, list | dict) or self._is_text(item) for item in items)

    def _is_text(self, item: Any) -> bool:
        return isinstance(item, str) and item not in (getattr(self._task, "listed", None) or ())

    def _item(self, number: int, item: Any) -> Move:
        if not self._is_text(item):
            return item
        if self._task.overrides("format_move") and self._context.scanner.accepts_any_text:
            return Written(partial(self._text_or_move, item))
        return self._parsed(number, item)

    def _text_or_move(self, item: str, state: State) -> Move:
        """A string in a list may be a move that prints as something else."""
        legal = printed_moves(self._task, state)
        if found := move_printed_as(item, legal, self._task, state):
            return found.move
        return item if self._task.step(state, item) else MoveText(item)

    def _parsed(self, number: int, text: str) -> Move:
        try:
            return self._parse(text.strip())
        except (ValueError, LookupError) as error:
            line = self._context.classify(text.strip())
            if line.kind is LineKind.MOVES and len(line.tokens) == 1 and line.tokens[0].form is None:
                return line.tokens[0].move
            return Unreadable(f"Move {number} is not a move: {brief(text.strip())}. {error}")

    def _from_stream(
        self, open_stream: Callable[[], TextIO], *, all_moves: bool = False, printed: Entries | None = None
    ) -> Moves:
        context, lines = self._context, partial(lines_of, open_stream)
        printed = printed or self._printed(lines)
        if not printed and (structured := self._structured(open_stream)):
            return structured
        if not printed and context.scanner.accepts_any_text:
            context = context.with_samples(self._verbatim.moves_along(lines()))
        text = TextAnswer(open_stream, context, self._tick, all_moves=all_moves, printed=printed)
        return Listing(text.__iter__, text)

    def _structured(self, open_stream: Callable[[], TextIO]) -> Moves | None:
        """The moves of what a program wrote: the JSON of `solve`, a planner's plan, or a chat."""
        with open_stream() as stream:
            head = without_colours(stream.read(_HEAD))
            if is_solve_json(head):
                return self._from_json(open_stream, head)
            if chats.may_be_chat(head):
                try:
                    reply = chats.reply_in_text(head + without_colours(stream.read(_LONGEST_CHAT)))
                except chats.DamagedChat:
                    damaged = "The answer holds chat messages that are not valid JSON. Give the reply alone."
                    return Listing(lambda: [Unreadable(damaged)])
                if reply is not None:
                    return self.read(reply)
            stream.seek(0)
            if plans.is_plan(stream):
                return Listing(partial(plans.PlanReader(self._puzzle, self._tick).read, open_stream))
        return None

    def _from_json(self, open_stream: Callable[[], TextIO], head: str) -> Listing:
        if says_unsolvable(head):
            return Listing(lambda: [Unreadable("The answer says that there is no solution.", "claims_unsolvable")])
        is_whole = True

        def texts() -> Iterator[str]:
            nonlocal is_whole
            with open_stream() as stream:
                for text in solve_json_moves(stream):
                    if text is None:
                        is_whole = False
                    else:
                        yield text

        def parsed() -> Iterator[Move]:
            return (self._parsed(number, text) for number, text in enumerate(texts(), 1))

        listed = self._verbatim.reader(texts) or parsed

        def moves() -> Iterator[Move]:
            yield from listed()
            if not is_whole:
                damaged = 'The file looks like the JSON of solve, but its list of "moves" is damaged.'
                yield Unreadable(damaged, "cut_off")

        return Listing(moves)


def rereadable(source: Any) -> Any:
    if isinstance(source, io.TextIOBase):
        return source.read()
    return list(source) if isinstance(source, Iterator) else source
