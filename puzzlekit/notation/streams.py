"""Streams a text as numbered lines of bounded length, and streams the moves out of the JSON that `solve` prints.

Neither holds the whole text in memory, even if it is one endless line.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from puzzlekit.support.json_lists import DamagedList, list_items

_PIECE = 1 << 16  # characters
_UNFINISHED = re.compile(r"[\[{][\w\s,:'\"./>-]{0,200}$")  # a bracket that its line leaves open: `[1, 0,`
# A line that goes on inside such a bracket.
_INSIDE = re.compile(
    r"\s*(?:[\]}]"  # the closing bracket,
    r"|['\"]?[\w ]+['\"]?"  # or a value or a key,
    r"(?:\s*:\s*(?:\"[^\"]*\"|'?[\w.]+'?))?"  # perhaps with the key's value: `"to": "C",`
    r"\s*(?:[,\]}]|$))"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def short_lines(stream: TextIO, cut: Callable[[str], int], tick: Callable[[], None]) -> Iterator[tuple[int, str]]:
    """Yields each line with its number, less its line break and any terminal colour codes.

    A very long line comes in several pieces with the same number. `cut(text)` says where to break it.
    """
    number, held = 1, ""
    while piece := stream.read(_PIECE):
        tick()
        *lines, held = without_colours(held + piece).split("\n")
        yield from enumerate(lines, number)
        number += len(lines)
        if len(held) >= _PIECE:
            at = cut(held)
            yield number, held[:at]
            held = held[at:]
    if held:
        yield number, held


def joined(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yields the lines, with an innermost list or object that is spread over several lines joined into one line."""
    first, held = 0, ""  # the number and the text of a line whose bracket is still open
    for number, line in lines:
        if not held and "[" not in line and "{" not in line:
            yield number, line
            continue
        if held and _INSIDE.match(line):
            number, line = first, f"{held} {line.strip()}"
        elif held:
            yield first, held
        held = ""
        opened = max(line.rfind("["), line.rfind("{"))
        if opened >= 0 and len(line) < _PIECE and _UNFINISHED.match(line, opened):
            first, held = number, line.rstrip()
        else:
            yield number, line
    if held:
        yield first, held


def is_solve_json(head: str) -> bool:
    return "".join(head[:64].split()).startswith('{"status":')


def says_unsolvable(head: str) -> bool:
    """Of the JSON of `solve`."""
    return "".join(head[:64].split()).startswith('{"status":"unsolvable"')


def solve_json_moves(stream: TextIO) -> Iterator[str | None]:
    """The texts under "moves", then None if the list is damaged or cut short."""
    if not (opening := re.search(r'"moves":\s*\[', stream.read(_PIECE))):
        yield None
        return
    stream.seek(0)
    stream.read(opening.end())
    try:
        for item in list_items(stream):
            if not isinstance(item, str):
                raise DamagedList("A move is not a string")
            yield item
    except DamagedList:
        yield None
