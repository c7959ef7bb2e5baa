"""Turns tokens into entries that a replay can play, under the conventions of their list."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import repeat
from typing import Any

from puzzlekit.model.forms import Form, Idle
from puzzlekit.model.moves import MoveText
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.text import brief
from puzzlekit.notation.entries import Unreadable, Written
from puzzlekit.notation.fields import PLACES
from puzzlekit.notation.tokens import Groups, Token

MOST_REPEATS = 10_000  # of one move, as in R2


class Resolver:
    """Places are numbered from `first`, or called by `names`. With `steps`, labels number the steps."""

    def __init__(self, puzzle: Puzzle, names: Sequence[str], first: int, steps: bool) -> None:
        self._puzzle, self._names, self._first, self._steps = puzzle, names, first, steps
        self._forms: dict[int, Form] = {}  # by id, which is quicker to hash
        self._written = lru_cache(4096)(self._make)

    def entries(self, tokens: Iterable[Token | Unreadable]) -> Iterator[Move]:
        first: Token | None = None
        for token in tokens:
            if isinstance(token, Unreadable):
                yield token
            elif token.form is None and token.groups:  # a letter with a count
                yield from repeat(token.move, int(token.groups[0][1]))
            elif (form := token.form) is None:
                yield self._checked(token.move, token.restatement) if token.restatement else token.move
            elif (form.half == "second") != (first is not None):
                problem = f"{brief(first.text)} is not finished" if first else f"{brief(token.text)} has no first half"
                yield _refusal(problem)
                first = None
            elif form.half and _half_differs(token):
                yield _refusal(f"it also says {brief(token.restatement and token.restatement.text)}")
            elif form.half == "first":
                first = token
            else:
                self._forms[id(form)] = form
                entry, times = self._written(id(form), first.groups + token.groups if first else token.groups)
                if token.restatement and not form.half:
                    entry = self._checked(entry, token.restatement)
                if times == 1:
                    yield entry
                else:
                    yield from repeat(entry, times)
                first = None
        if first:
            yield Unreadable(f"The list ends in the middle of a move, after {brief(first.text)}.", "cut_off")

    def _make(self, form_id: int, named: Groups, first: int | None = None) -> tuple[Written, int]:
        form, first = self._forms[form_id], self._first if first is None else first
        groups: dict[str, Any] = dict(named)
        if not 0 < (times := int(groups.pop("times", "")[:9] or 1)) <= MOST_REPEATS:
            return _refusal(f"a move can be repeated from 1 to {MOST_REPEATS} times"), 1
        if self._steps:
            groups = {name: value for name, value in groups.items() if not name.startswith("label")}
        for name in PLACES:
            if not form.places or name not in groups:
                continue
            (word, count, _), text = form.places, groups[name]
            if self._names:
                places = [at for at, known in enumerate(self._names) if known.lower() == text.lower()]
                if not places:
                    return _refusal(f"there is no {word} {text}: they are {', '.join(self._names)}"), 1
                groups[name] = places[0]
            elif text.isdecimal():
                if not 0 <= int(text) - first < count:
                    numbers = f"they are numbered from {first} to {count - 1 + first}"
                    return _refusal(f"there is no {word} {text}: {numbers}"), 1
                groups[name] = int(text) - first
        return Written(partial(form.read, **groups)), times

    def _checked(self, entry: Move, restatement: Token) -> Move:
        if restatement.form is None:
            return Written(partial(self._agreed, entry, restatement, [restatement.move]))
        if restatement.form.half:
            return entry
        self._forms[id(restatement.form)] = restatement.form
        # A second notation may have its own numbering.
        others = [
            self._written(id(restatement.form), restatement.groups, first)[0]
            for first in (self._first, 1 - self._first)
        ]
        return Written(partial(self._agreed, entry, restatement, others))

    def _agreed(self, entry: Move, restatement: Token, others: list[Move], state: State) -> Move:
        move, rules = self._resolved(entry, state), []
        for other in others:
            try:
                said = self._resolved(other, state)
            except ValueError as rule:
                rules.append(str(rule))
                continue
            if said == move or type(move) is Idle or self._text(said) == self._text(move):
                return move
            rules.append(None if type(said) is MoveText else self._puzzle.why_illegal(state, said))  # type: ignore[arg-type]
        raise ValueError(rules[0] or f"it also says {brief(restatement.text)}, which is another move")

    @staticmethod
    def _resolved(entry: Move, state: State) -> Move:
        return entry.resolve(state) if type(entry) is Written else entry

    def _text(self, move: Move) -> str:
        return str(move) if isinstance(move, MoveText | Idle) else self._puzzle.format_move(move)


def _half_differs(token: Token) -> bool:
    """Two wordings of half a move cannot be played to compare them, but must be about the same thing."""
    restatement = token.restatement
    return bool(restatement and restatement.half == token.half and not {*restatement.meaning} & {*token.meaning})


def _refusal(problem: str) -> Written:
    def refuse(state: State) -> Move:
        raise ValueError(problem)

    return Written(refuse)
