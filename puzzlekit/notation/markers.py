"""The bullet or number that opens a line."""

import re
from enum import Enum, auto


class Style(Enum):
    BULLET = auto()
    NUMBER = auto()  # "1."
    STEP = auto()  # "Step 1:" and "1:"
    ROW = auto()  # of a table


# It always matches. A `label` stays in the text, as it may name what moves.
MARKER = re.compile(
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


def without_marker(text: str) -> str:
    marker = MARKER.match(text)
    return text[marker.end() :].rstrip() if marker and not marker["heading"] else text
