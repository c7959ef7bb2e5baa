"""Reads the items of a JSON list one at a time, with ijson, so that a long list takes no more memory than a short one.

This uses ijson's Python backend. Its C backend crashes the process on an integer of more than 4,300 digits, and
alters or refuses a string that has half of a surrogate pair, such as text that was cut off within an emoji.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from puzzlekit.support.text import shorten

_PIECE = 1 << 16  # characters
_DEEPEST = 500  # levels within an item; the code that takes the items recurses over them
_STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"'
_UP_TO_LAST_COMMA = re.compile(rf'(?:[^"]*{_STRING})*[^"]*(?=,)')  # that is not inside a string
# A constant or a trailing comma. Strings are matched too, so that their contents are skipped.
_NONSTANDARD = re.compile(rf"(?P<string>{_STRING})|(?P<constant>NaN|-?Infinity)|,(?=\s*\])")
_TRAILING_COMMA = re.compile(r",\s*\]")
_OPENINGS = ("start_array", "start_map")
_CLOSINGS = ("end_array", "end_map")


class DamagedList(Exception):
    """The list is not valid JSON. The message says what is wrong."""


def list_items(stream: TextIO) -> Iterator[Any]:
    """Yields the items of a list whose opening bracket has just been read from the stream.

    NaN and Infinity, which Python's `json` writes, are read as None. A comma may follow the last item. Any text may
    follow the list, except another list or object.
    """
    import ijson
    from ijson.backends.python import basic_parse

    events = basic_parse(ijson.from_iter(_standard_pieces(stream)), use_float=True, multiple_values=True)
    depth = 0  # within the current item
    try:
        next(events)  # the opening bracket
        for event, value in events:
            if depth == 0:
                if event == "end_array":
                    break
                if event not in _OPENINGS:
                    yield value
                    continue
                builder = ijson.ObjectBuilder()
            builder.event(event, value)
            if event in _OPENINGS:
                depth += 1
                if depth > _DEEPEST:
                    raise DamagedList("It is nested too deeply")
            elif event in _CLOSINGS:
                depth -= 1
                if depth == 0:
                    yield builder.value
    except (ijson.JSONError, ValueError) as error:
        # Cut off ijson's position, which counts from the start of the piece or of the list, not of the file.
        raise DamagedList(shorten(re.split(r" at[ :]|: line ", str(error))[0])) from None
    with suppress(ijson.JSONError, ValueError, StopIteration):
        if next(events)[0] in _OPENINGS:
            raise DamagedList("More JSON follows the list")


def _standard_pieces(stream: TextIO) -> Iterator[bytes]:
    """Yields the list as standard JSON, which is all that ijson reads, in pieces that end between two tokens.

    No string or constant is then split. Also, ijson frees its buffer only after a piece that ends between tokens.
    """
    text = "["
    while more := stream.read(max(_PIECE, len(text))):
        text += more
        if piece := _UP_TO_LAST_COMMA.match(text):
            yield _standard(piece[0])
            text = text[piece.end() :]
    yield _standard(text)


def _standard(text: str) -> bytes:
    def replacement(found: re.Match[str]) -> str:
        return "null" if found["constant"] else found["string"] or ""

    # Most pieces need no change, and these searches take far less time than matching every string.
    if "NaN" in text or "Infinity" in text or _TRAILING_COMMA.search(text):
        text = _NONSTANDARD.sub(replacement, text)
    # The space ends the last token. Half of a surrogate pair is encoded as its JSON escape.
    return f"{text} ".encode(errors="backslashreplace")
