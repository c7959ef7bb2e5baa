"""Parses the states of Hanoi's variants, whose disks have a size and may have a mark, such as a colour or a pole."""

import re
from collections.abc import Callable
from typing import Any

from puzzlekit.authoring import UsageError, brief
from puzzlekit.puzzles.texts import piles

MOST_DISKS = 500


def sized_piles(state: Any, disk: Callable[[int, str], Any], marks: str = "") -> tuple[tuple[Any, ...], ...] | None:
    """Pegs of disks that are written as a size and perhaps a mark, such as "2N 1N/-/-"."""
    if state is None:
        return None

    def read(name: str) -> Any:
        if not (found := re.fullmatch(rf"(\d{{1,9}})({'|'.join(marks)})", name.upper())):
            example = f"2{marks[:1]} 1{marks[:1]}/-/-"
            raise UsageError(f"{brief(name)} is not a disk. Write pegs bottom first, like '{example}'.")
        return disk(int(found[1]), found[2])

    return tuple(tuple(map(read, pile)) for pile in piles(state, words=True))
