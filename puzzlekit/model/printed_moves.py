"""Finds the legal move that a text names, by comparing the text with the texts of the legal moves.

The text may come from another process, where objects have other addresses and sets have another order.
"""

import re
from ast import literal_eval
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from puzzlekit.model.moves import same_move, spelling
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import same_state
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.parts import parts_of
from puzzlekit.support.text import brief, plain

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")
_LONGEST_TUPLE = 1000  # characters


class PrintedMove(NamedTuple):
    """A legal move, with its text as `solve` prints it and the state that it leads to."""

    text: str
    move: Move
    after: State


def printed_moves(task: Task, state: State) -> list[PrintedMove]:
    """Return the legal moves of a state, with their texts."""
    puzzle = task.puzzle
    return [
        PrintedMove(_without_addresses(plain(puzzle.format_move(move))), move, after)
        for move, after in task.successors(state)
    ]


def move_printed_as(text: str, legal: Sequence[PrintedMove], task: Task, state: State) -> PrintedMove | None:
    """Return the `legal` move with this text, or None. Raises PuzzleError if it fits two with different effects."""
    matches = _matches(_without_addresses(text), legal)
    if not matches:
        return None
    first = matches[0]
    for rival in matches[1:]:
        if same_state(rival.after, first.after) and task.cost(state, rival.move) == task.cost(state, first.move):
            continue
        if same_move(first.move, rival.move):
            task.step(state, first.move)  # raises the error for one move with two outcomes
        raise PuzzleError(
            f"Two different moves of {task.name}, {_with_type(first.move)} and {_with_type(rival.move)}, "
            f"both print as {brief(str(text))}. Make format_move tell them apart."
        )
    return first


def _matches(text: str, legal: Sequence[PrintedMove]) -> list[PrintedMove]:
    """Try ever looser comparisons of the texts, and return the matches of the first comparison that has any."""
    if exact := [option for option in legal if option.text == text]:
        return exact
    wanted = spelling(text)
    spellings = [(spelling(option.text), option) for option in legal]
    if spelt := [option for name, option in spellings if name == wanted]:
        return spelt
    reordered = [option for name, option in spellings if _differs_only_in_set_order(wanted, name, option.move)]
    return reordered or _records_equal_to(wanted, legal)


def _records_equal_to(text: str, legal: Sequence[PrintedMove]) -> list[PrintedMove]:
    """Match the text of a bare tuple with named tuples. A proved solver may yield bare ones, which print unchecked."""
    records = [option for option in legal if hasattr(option.move, "_fields")]
    if not records or not text.startswith("(") or len(text) > _LONGEST_TUPLE:
        return []
    try:
        value = literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []
    return [option for option in records if option.move == value]


def _without_addresses(text: str) -> str:
    return _ADDRESS.sub("", text) if " at 0x" in text else text


def _with_type(move: Move) -> str:
    return f"{brief(move)} ({type(move).__name__})"


def _differs_only_in_set_order(text: str, printed: str, move: Move) -> bool:
    if len(text) != len(printed) or sorted(text) != sorted(printed):
        return False
    return _with_sets_sorted(text, move) == _with_sets_sorted(printed, move)


def _with_sets_sorted(text: str, value: Any) -> str:
    """Return the text of a value, with the members of each set in the value sorted wherever the text shows them."""
    for part in parts_of(value):
        text = _with_sets_sorted(text, part)
    if not isinstance(value, set | frozenset) or len(value) < 2:
        return text
    members = {_with_sets_sorted(name, member) for member in value for name in _names(member) if name}
    pattern = re.compile("|".join(map(re.escape, sorted(members, key=len, reverse=True))))
    in_order = iter(sorted(pattern.findall(text)))
    return pattern.sub(lambda _: next(in_order), text)


def _names(member: Any) -> Iterator[str]:
    """Yield the ways in which `format_move` is likely to write a member of a set."""
    yield repr(member)
    yield str(member)
    if isinstance(name := getattr(member, "name", None), str):
        yield name
