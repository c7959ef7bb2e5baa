"""The bullet or number that opens a line."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class MarkerStyle(Enum):
    BULLET = auto()
    NUMBER = auto()  # "1."
    STEP = auto()  # "Step 1:" and "1:"
    ROW = auto()  # of a table


_LONGEST_REMEMBERED = 100
# It always matches. A `label` stays in the text, as it may name what moves.
_MARKER = re.compile(
    r"(?P<indent>\s*)(?:>+\s)?(?P<heading>#{1,6} +)?(?P<bullet>[-*+•·◦▪\u2013\u2014]\s+(?:\[[ x]\] )?|•)?(?:\*\*)?"
    r"(?:(?P<number>\d{1,9})[.)、\uff0e](?=\s*[^\s\d]|\s+\d)|\((?P<number2>\d{1,9})\)(?=\s*\S)|\d+\.\d+\.(?= )"
    r"|(?:step|move|action)\s*#?(?P<step>\d{1,9})\s?(?:\*\*)?(?!\.\d+ )[:.)\uff1a]"
    r"|step\s?(?P<step2>\d{1,9})(?:\*\*)?(?: [-\u2013\u2014])?(?:\s|$)"
    r"|第\s?(?P<step3>\d{1,9})\s?[步次][:,\uff1a\uff0c]?|(?=(?P<label>\d{1,9}) ?:))?(?:\*\*)?\s*",
    re.IGNORECASE,
)
# What may be a step's number, or else the first part of a move.
LOOSE_NUMBERING = re.compile(
    r"(?:(?:move )?#?\d+(?:\.\d+(?=:))?(?: ?[:,;|-] ?| )|\[\d+\] ?|-(?=\D)|[a-z][.)] )", re.IGNORECASE
)


class Marked(NamedTuple):
    text: str  # after the marker
    style: MarkerStyle | None
    number: int | None
    indent: int
    is_heading: bool


def split(line: str) -> Marked:
    return _remembered(line) if len(line) < _LONGEST_REMEMBERED else _split(line)


def _split(line: str) -> Marked:
    marker = _MARKER.match(line)
    assert marker is not None
    indent, heading, bullet, plain, bracketed, step, step2, step3, label = marker.groups()
    number = plain or bracketed or step or step2 or step3 or (None if heading else label)
    style = (
        MarkerStyle.NUMBER
        if plain or bracketed
        else MarkerStyle.STEP
        if number
        else MarkerStyle.BULLET
        if bullet
        else None
    )
    text = line[marker.end() :].rstrip()
    return Marked(text, style, int(number) if number else None, len(indent.expandtabs(4)), bool(heading))


_remembered = lru_cache(4096)(_split)


def without_marker(text: str) -> str:
    marked = _split(text)
    return text if marked.is_heading else marked.text
