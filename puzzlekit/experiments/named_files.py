"""Decides which files are read for a row of answers. Rows may be other people's, so only the user names files.

A *file parameter* is an attrs field whose metadata has "names_file": a test of whether a value is a file's name.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from puzzlekit.experiments.grader import Family
from puzzlekit.puzzles import registry
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import brief

_SLOT = re.compile(r"\{([^{}]+)\}")


@lru_cache(64)
def file_parameters(family: Family) -> Mapping[str, Callable[[Any], bool]]:
    """Each file parameter's test. An unknown name has none, and gets its error when its puzzle is to be made."""
    try:
        found = registry.find(family) if isinstance(family, str) else family
    except UsageError:
        return {}
    fields = getattr(getattr(found, "func", found), "__attrs_attrs__", ())
    return {field.alias: field.metadata["names_file"] for field in fields if "names_file" in field.metadata}


def filled(template: str, value_of: Callable[[str], Any]) -> str:
    """Fill a path such as "tasks/{id}.pddl" from a row. No value can lead out of its slot's folder."""

    def part(slot: re.Match[str]) -> str:
        value = value_of(slot[1])
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        pieces = [*PurePosixPath(text).parts, *PureWindowsPath(text).parts]
        is_relative = not PureWindowsPath(text).anchor and all(piece.strip(". ") for piece in pieces)
        if not isinstance(value, str | int | float) or not pieces or not is_relative or not text.isprintable():
            raise UsageError(f"The row's {slot[1]} is {brief(value)}, which is no name within {brief(template)}.")
        return text

    return _SLOT.sub(part, template)


def own_file_error(key: str, value: Any) -> UsageError:
    return UsageError(
        f"The row names the file {brief(value)}, and only your options may name files. "
        f"Give {key}=FILE, or {key}='FOLDER/{{COLUMN}}', or --param {key}=COLUMN if you trust that column."
    )
