"""Prints for the command line: messages and progress to standard error, JSON and moves to standard output."""

import io
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import IO, Any

import attrs

from puzzlekit.api.results import Result
from puzzlekit.experiments.row_writer import json_text
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.support.progress import Progress
from puzzlekit.support.text import plain, printable

_QUIET_SECONDS = 1.0  # shorter work shows no progress
_MOST_REMEMBERED = 1 << 13  # moves whose text is cached
_LARGEST_BATCH = 2048  # moves


class Terminal:
    """Writes messages and a progress line to standard error. An instance serves as the `progress` callback."""

    def __init__(self) -> None:
        self.interactive = sys.stderr.isatty()
        self._bar: Any = None
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
                if not stream.isatty():  # Windows would use its code page, which lacks most symbols, and CRLF
                    stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")

    def __call__(self, progress: Progress) -> None:
        if progress.message:
            self.say(progress.message)
        elif self.interactive and progress.seconds > _QUIET_SECONDS:
            from tqdm import tqdm

            if self._bar is None:
                self._bar = tqdm(total=progress.total or None, initial=progress.done, leave=False, bar_format="{desc}")
            work = f"depth {progress.depth:,}, {progress.states:,} states" if progress.states else "working"
            if progress.best is not None:
                work = f"best so far {printable(progress.best)}, {progress.states:,} states"
            if progress.disk is not None:
                work += f", {progress.rate or 0:,.0f} a second, {progress.disk / 2**20:,.0f} MiB on disk"
            self._bar.bar_format = "{bar:30} {n:,} of {total:,}, {desc}" if progress.total else work + ", {desc}"
            self._bar.n, self._bar.total = progress.done, progress.total or None
            self._bar.set_description_str(f"{progress.seconds:.0f} s")

    def clear(self) -> None:
        """Removes the progress line."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def explain(self, result: Result) -> None:
        """Reports how the result was found."""
        for line in result.explanation:
            self.say(line)
        method = " ".join(filter(None, [result.engine, result.algorithm])) or "no search"
        work = f"{result.states} states met, {result.expanded} expanded"
        if result.generated:
            work += f", {result.generated} generated"
        if result.reopened:
            work += f", {result.reopened} reopened"
        self.say(f"{method}: {work}, {result.seconds:.2f} s, {result.memory / 2**20:.0f} MiB")

    def say(self, message: str) -> None:
        self.clear()
        print(plain(message), file=sys.stderr, flush=True)


def fields_of(result: Any) -> dict[str, Any]:
    """A result's public fields as a dict, with its status or verdict first."""
    fields = sorted(attrs.fields(type(result)), key=lambda field: field.name not in ("status", "verdict"))
    return {field.name: getattr(result, field.name) for field in fields if not field.name.startswith("_")}


def print_json(document: Mapping[str, Any], spooled: tuple[str, IO[str]] | None = None) -> None:
    """Prints one JSON object.

    `spooled` is a key and a file. The file holds the items of that key's list, already as JSON with commas between.
    """
    if spooled is None:
        print(json_text(document))
        return
    key, items = spooled
    other_keys = {name: value for name, value in document.items() if name != key}
    print(json_text({**other_keys, key: []}).removesuffix("]}"), end="")  # the list is last, and is left open
    items.seek(0)
    shutil.copyfileobj(items, sys.stdout)
    print("]}")


def move_texts(puzzle: Puzzle, moves: Iterable[Move]) -> Iterator[list[str]]:
    """The moves as text, in batches that start small so that the first shows at once."""
    texts: dict[int, str] = {}  # by id, as equal moves may print differently, and some cannot be hashed
    kept: list[Move] = []  # keeps those moves alive, so that no other object gets one of their ids

    def remember(move: Move) -> str:
        kept.append(move)
        return texts.setdefault(id(move), plain(puzzle.format_move(move)))

    remaining = iter(moves)
    size = 1
    while batch := list(islice(remaining, size)):
        if len(kept) > _MOST_REMEMBERED:
            texts.clear()
            kept.clear()
        yield [texts.get(id(move)) or remember(move) for move in batch]
        size = min(2 * size, _LARGEST_BATCH)
