"""Turns a file into short lines, whether it is one endless line, spread-out JSON or the JSON of `solve`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

_PIECE = 1 << 16  # characters
_UNFINISHED = re.compile(r"[\[{][\w\s,:'\"./>-]{0,200}$")
_INSIDE = re.compile(r"\s*(?:[\]}]|['\"]?[\w ]+['\"]?(?:\s*:\s*(?:\"[^\"]*\"|'?[\w.]+'?))?\s*(?:[,\]}]|$))")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_STRING = re.compile(r'\s*("(?:[^"\\]|\\.)*")\s*([,\]])')


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def short_lines(stream: TextIO, cut: Callable[[str], int], tick: Callable[[], None]) -> Iterator[tuple[int, str]]:
    """Numbered lines, without their ends and colours. A long one comes in pieces, broken where `cut` says."""
    number, held = 1, ""
    while piece := stream.read(_PIECE):
        tick()
        *lines, held = without_colours(held + piece).split("\n")
        yield from enumerate(lines, number)
        number += len(lines)
        if len(held) >= _PIECE:
            yield number, held[: (at := cut(held))]
            held = held[at:]
    if held:
        yield number, held


def joined(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Brings together a bracket that is spread over several lines."""
    first, held = 0, ""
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
    text = stream.read(_PIECE)
    if not (opening := re.search(r'"moves":\s*\[(\s*\])?', text)):
        yield None
        return
    at, more = opening.end(), not opening[1]
    while more:
        if len(text) - at < _PIECE:
            text, at = text[at:] + stream.read(16 * _PIECE), 0
        try:
            found = _STRING.match(text, at)
            yield json.loads(found[1]) if found else None
        except ValueError:
            found = None
            yield None
        at, more = (found.end(), found[2] == ",") if found else (at, False)
