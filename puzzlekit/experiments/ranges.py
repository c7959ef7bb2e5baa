"""Reads the values of a parameter or an option that may have several, such as "3,4" or "2..20..2"."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from puzzlekit.support.errors import UsageError

_RANGE = re.compile(r" ?(?P<first>-?\d{1,18})\.\.(?P<last>-?\d{1,18})(?:\.\.(?P<step>[1-9]\d{0,17}))?")


def listed_values(name: str, values: Any, most: int) -> list[Any]:
    """The values in an iterable, a single value, or a text. A range is cut off just beyond `most` values."""
    if not isinstance(values, str):
        many = isinstance(values, Iterable) and not isinstance(values, Mapping | bytes)
        return list(islice(values, most + 1)) if many else [values]
    listed: list[str] = []
    for part in values.split(","):
        span = _RANGE.fullmatch(part)
        if not span:
            listed.append(part.strip())
            continue
        numbers = range(int(span["first"]), int(span["last"]) + 1, int(span["step"] or 1))
        if not numbers:
            raise UsageError(f"The range {part} of {name} is empty. Put its lower end first.")
        listed += map(str, numbers[: most + 1])
    return listed
