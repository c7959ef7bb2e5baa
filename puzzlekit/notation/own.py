"""Moves in a puzzle's own notation: what `format_move` writes, spelt loosely, listed or run together."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice

import attrs

from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.moves import MoveText
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.rods import Rods
from puzzlekit.model.task import Task
from puzzlekit.model.text import folded
from puzzlekit.notation.entries import Written
from puzzlekit.notation.tokens import Token

LONGEST_MOVE = 1000  # characters
_ITEM = re.compile(r"""\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|(?:[^,;()\[\]]|\([^()]*\)|\[[^\[\]]*\])+)""")
_RUN = re.compile(r"(?:\d{0,4}[^\W\d_] ?)+|(?:[^\W\d_]\d{0,4} ?)+")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[-+]\d+)?")
_STATES_SAMPLED, _MOVES_SAMPLED = 300, 5000


class OwnNotation:
    def __init__(self, puzzle: Puzzle, *, has_forms: bool) -> None:
        self.puzzle, self.task, self._has_forms = puzzle, Task.of(puzzle), has_forms
        has_parser = isinstance(puzzle, FinitePuzzle | Rods) or self.task.overrides("parse_move")
        self.accepts_any_text = not (has_forms or has_parser)  # then any text may be a move
        self._letter = lru_cache(256)(self._make_letter)

    @cached_property
    def samples(self) -> dict[str, Move]:
        """Some moves, by their texts."""
        moves = islice(self.task.moves if isinstance(self.task, FiniteTask) else self._met(), _MOVES_SAMPLED)
        return {self.puzzle.format_move(move): move for move in moves}

    def _met(self) -> Iterator[Move]:
        states = BreadthFirst([self.task.start], lambda state: islice(self.puzzle.successors(state), _MOVES_SAMPLED))
        for state in islice(states, 3 if self._has_forms else _STATES_SAMPLED):
            yield from (move for move, _ in self.puzzle.successors(state))

    @cached_property
    def _spellings(self) -> dict[str, str | None]:
        """From a loosely written move to its own text; None where case tells two moves apart."""
        spellings: dict[str, str | None] = {}
        for text in self.samples:
            key = folded(text).lower().replace(" ", "")
            spellings[key] = None if key in spellings else text
        return spellings | {text: text for text in self.samples}

    @cached_property
    def _shapes(self) -> dict[str, str]:
        """From the shape of a move with numbers to one such move."""
        return {_shape(text): text for text in self.samples if _NUMBER.search(text)}

    def _with_other_numbers(self, text: str) -> str | None:
        """The puzzle's own spelling of a text that differs from a sampled move only in its numbers."""
        if not self._shapes or not (model := self._shapes.get(_shape(text))):
            return None
        numbers = _NUMBER.findall(text)
        if len(numbers) != len(_NUMBER.findall(model)):
            return None
        remaining = iter(numbers)
        return _NUMBER.sub(lambda _: next(remaining), model)

    def exactly(self, text: str) -> Token | None:
        """The text as exactly one move in the puzzle's own notation."""
        if not text or len(text) > LONGEST_MOVE:
            return None
        spelt: str | None = text
        if self.accepts_any_text:
            spelt = (self._spellings[text] or text) if text in self._spellings else self._with_other_numbers(text)
        try:
            return None if spelt is None else Token(text, None, move=self.puzzle.parse_move(spelt))
        except (ValueError, LookupError):
            return None

    def opens_move(self, label: str, line: str) -> bool:
        """Whether the label that opens a line is the start of a move, as in "Human: row"."""
        start = folded(label).lower()
        if any(text.lower().startswith(start) for text in self.samples):
            return True
        parses_any_text = self.exactly(f"{label}?") is not None
        return not parses_any_text and self.exactly(line.strip()) is not None

    def _loosely(self, text: str) -> Token | None:
        for bare in dict.fromkeys([text, text.strip(" .,;").strip("\"'")]):
            known = self._spellings.get(bare.lower().replace(" ", ""))
            for spelling in dict.fromkeys([bare, known or bare, bare.lower(), bare.upper()]):
                if token := self.exactly(spelling):
                    return attrs.evolve(token, text=text)
        return None

    def scan(self, text: str) -> tuple[list[Token], str]:
        if text.strip("[],; ") in ("", "."):
            return [], ""
        if token := self._loosely(text):
            return [token], ""
        if run := self._run(text.strip(".\"' ")):
            return run, ""
        best: tuple[list[Token], str] = [], text
        for inner in dict.fromkeys([text.rstrip(",;. "), text.removeprefix("[").rstrip(",;. ").removesuffix("]")]):
            for items in _ITEM.findall(inner), inner.split(" "), inner.split("->"):
                tokens = []
                for item in items if len(items) > 1 or inner != text else ():
                    if not (token := self._loosely(item.strip())):
                        break
                    tokens.append(token)
                if tokens and len(tokens) == len(items):
                    return tokens, ""
                if len(tokens) > len(best[0]):
                    last = tokens[-1].text
                    at = sum(map(len, items[: len(tokens) - 1]))
                    best = tokens, inner[inner.index(last, at) + len(last) :].lstrip()
        return best

    @cached_property
    def _letters(self) -> set[str]:
        """In lower case, where every move is one letter."""
        letters = {text.lower() for text in self.samples}
        return letters if all(len(text) == 1 and text.isalpha() for text in letters) else set()

    def _run(self, text: str) -> list[Token]:
        """Letters that are run together, perhaps with counts: `dlUrrr`, `3r2U` or `r3U2`."""
        if not self._letters or not _RUN.fullmatch(text):
            return []
        pairs = re.findall(r"(\d*)([^\W\d])()" if text[0].isdecimal() else r"()([^\W\d])(\d*)", text)
        strays = sum(letter.lower() not in self._letters for _, letter, _ in pairs)
        if strays > len(pairs) // 8 * self.accepts_any_text:  # the sample may have missed a letter
            return []
        return [self._letter(letter, before or after) for before, letter, after in pairs]

    def _make_letter(self, letter: str, times: str) -> Token:
        token = None if self.accepts_any_text else self._loosely(letter)
        move = token.move if token else Written(partial(self._lettered, letter))
        return Token(letter + times, None, (("times", times),) if times else (), move)

    def _lettered(self, letter: str, state: State) -> Move:
        """Case counts where it tells moves apart, which the sample may not have shown."""
        legal = {self.puzzle.format_move(move) for move, _ in self.puzzle.successors(state)}
        return MoveText(letter if letter in legal else self._spellings.get(letter.lower()) or letter)


def _shape(text: str) -> str:
    return _NUMBER.sub("0", text).lower().replace(" ", "")
