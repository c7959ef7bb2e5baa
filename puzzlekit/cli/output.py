"""Everything that the command line prints."""

import io
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import IO, Any

import attrs

from puzzlekit.experiments.records import json_text
from puzzlekit.model.progress import Progress
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.model.results import Result
from puzzlekit.model.text import plain

_QUIET_SECONDS = 1.0  # shorter work shows no progress
_MOST_REMEMBERED = 1 << 13


class Terminal:
    """Messages and a progress line, on stderr."""

    def __init__(self) -> None:
        self.interactive = sys.stderr.isatty()
        self._bar: Any = None
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
                if not stream.isatty():  # Windows would use its code page, which lacks most signs, and add CRs
                    stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")

    def __call__(self, progress: Progress) -> None:
        if progress.message:
            self.say(progress.message)
        elif self.interactive and progress.seconds > _QUIET_SECONDS:
            from tqdm import tqdm

            if self._bar is None:
                self._bar = tqdm(total=progress.total or None, initial=progress.done, leave=False, bar_format="{desc}")
            work = f"depth {progress.depth:,}, {progress.states:,} states" if progress.states else "working"
            if progress.disk is not None:
                work += f", {progress.rate or 0:,.0f} a second, {progress.disk / 2**20:,.0f} MiB on disk"
            self._bar.bar_format = "{bar:30} {n:,} of {total:,}, {desc}" if progress.total else work + ", {desc}"
            self._bar.n, self._bar.total = progress.done, progress.total or None
            self._bar.set_description_str(f"{progress.seconds:.0f} s")

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def finish(self, result: Result, *, explain: bool) -> None:
        self.clear()
        for line in result.explanation if explain else ():
            self.say(line)
        if explain:
            method = " ".join(filter(None, [result.engine, result.algorithm])) or "no search"
            work = f"{result.states} states met, {result.expanded} expanded"
            self.say(f"{method}: {work}, {result.seconds:.2f} s, {result.memory / 2**20:.0f} MiB")

    def say(self, message: str) -> None:
        self.clear()
        print(plain(message), file=sys.stderr, flush=True)


def fields_of(result: Any) -> dict[str, Any]:
    """A result's fields, its own before the statistics that all results have."""
    fields = sorted(attrs.fields(type(result)), key=lambda field: field.name not in ("status", "verdict"))
    return {field.name: getattr(result, field.name) for field in fields if not field.name.startswith("_")}


def print_json(document: Mapping[str, Any], spooled: tuple[str, IO[str]] | None = None) -> None:
    """A `spooled` key has a list whose items are in a file, as they may not fit in memory."""
    if spooled is None:
        print(json_text(document))
        return
    key, items = spooled
    print(json_text({name: value for name, value in document.items() if name != key} | {key: []})[:-2], end="")
    items.seek(0)
    shutil.copyfileobj(items, sys.stdout)
    print("]}")


def move_texts(puzzle: Puzzle, moves: Iterable[Move]) -> Iterator[list[str]]:
    """The moves as text, in batches that start small so that the first shows at once."""
    texts: dict[int, str] = {}  # by id, as equal moves may print differently, and some cannot be hashed
    kept: list[Move] = []  # so that their ids stay theirs

    def remember(move: Move) -> str:
        kept.append(move)
        return texts.setdefault(id(move), plain(puzzle.format_move(move)))

    remaining, size = iter(moves), 1
    while batch := list(islice(remaining, size)):
        if len(kept) > _MOST_REMEMBERED:
            texts.clear()
            kept.clear()
        yield [texts.get(id(move)) or remember(move) for move in batch]
        size = min(2 * size, 2048)
