"""Gets the text of a PDDL domain or problem from a parameter, which is either a file's name or the text itself."""

import os
import re
from typing import Any

from puzzlekit.model.pddl.syntax import Source
from puzzlekit.notation.encoding import open_text
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import brief

_LONGEST_NAME = 4096


def as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def names_file(value: Any) -> bool:
    return not (isinstance(value, str) and re.search(r"\(\s*define\s*[(;]", value, re.IGNORECASE))


def source_of(role: str, value: Any) -> Source:
    """`role` is "domain" or "problem". Raises UsageError."""
    if not names_file(value):
        return Source(f"The {role}", re.sub("\r\n?", "\n", value))
    if not isinstance(value, str) or not 0 < len(value) < _LONGEST_NAME or "\0" in value or "\n" in value:
        raise UsageError(f"{role} must be the name of a file, or a text with (define ...), not {brief(value)}.")
    with open_text(value) as stream:
        return Source(value, stream.read())
