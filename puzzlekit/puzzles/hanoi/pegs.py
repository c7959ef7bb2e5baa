"""Converts pegs that are given as numbers, as in many data sets, to letters.

The numbers count from 1, unless one of them is 0. So all of a puzzle's parameters must be seen before any is converted.
`letter` is the function that is applied to each peg.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from puzzlekit.authoring import UsageError
from puzzlekit.puzzles.texts import literal

_NUMBERED = re.compile(r"(?:(?:peg|rod|tower)[ _]?)?(\d{1,3})", re.IGNORECASE)


def with_letters(given: Sequence[Any], names: Sequence[str]) -> list[Any]:
    """The source, target, routes, start and goal, with each numbered peg as its letter."""

    def converted(letter: Any) -> list[Any]:
        source, target, routes, *ends = map(literal, given)
        return [letter(source), letter(target), _routes(routes, letter), *(_state(end, letter) for end in ends)]

    # The first pass only collects the pegs. The second, at the end, converts them.
    pegs: list[Any] = []
    converted(pegs.append)
    numbers = {number for peg in set(map(str, pegs)) if (number := _number(peg)) is not None}
    first = int(0 not in numbers)
    if numbers and max(numbers) - first >= len(names):
        raise UsageError(f"There is no peg {max(numbers)}: they are numbered from {first} to {len(names) - 1 + first}.")
    return converted(lambda peg: peg if (number := _number(peg)) is None else names[number - first])


def _number(peg: Any) -> int | None:
    found = _NUMBERED.fullmatch(str(peg))
    return int(found[1]) if found else None


# Converts the pegs in routes such as "12+23" or [[1, 2], [2, 3]].
def _routes(routes: Any, letter: Any) -> Any:
    arcs = routes.split("+") if isinstance(routes, str) and re.fullmatch(r"\d\d(?:\+\d\d)*", routes) else routes
    if not isinstance(arcs, list | tuple | set | frozenset):
        return arcs
    return [arc if isinstance(arc, str) and not arc.isdecimal() else list(map(letter, arc)) for arc in arcs]


# Converts the pegs in a state that lists each disk's peg, or in a mapping from pegs to stacks.
def _state(state: Any, letter: Any) -> Any:
    if isinstance(state, int) or (isinstance(state, str) and re.fullmatch(r"[\d ,]+", state)):
        state = re.findall(r"\d+" if re.search("[ ,]", str(state)) else r"\d", str(state))
    if isinstance(state, Mapping):
        return {letter(peg): stack for peg, stack in state.items()}
    is_flat = isinstance(state, list | tuple) and all(isinstance(peg, int | str) for peg in state)
    return list(map(letter, state)) if is_flat else state
