"""The reasons for which a puzzle cannot go on with a saved search."""

import sys

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"  # bytecode, and so a digest of code, changes with this


class Mismatch(Exception):
    """The saved search is not this puzzle's. The message is a clause, to follow the name of the file or folder."""


class Unconfirmed(Exception):
    """The saved search may be this puzzle's, but there is no way to tell. The message says why, and what to do."""


ANOTHER_PUZZLE = "holds the search of another puzzle, or of this one before an edit"


def code_mismatch(saved_python: str) -> Mismatch:
    """The error for a search that only a digest of its code can identify, where that digest differs."""
    if saved_python == PYTHON:
        return Mismatch(ANOTHER_PUZZLE)
    return Mismatch(f"was saved under Python {saved_python} and this is {PYTHON}, so resume it under {saved_python}")
