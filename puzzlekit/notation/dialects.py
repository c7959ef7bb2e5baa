"""Finds a puzzle's moves in a piece of text: by the puzzle's forms, or else by its own `parse_move`."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.forms import Form
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.model.rods import Rods
from puzzlekit.model.task import Task
from puzzlekit.model.text import folded

LONGEST_MOVE = 1000  # characters
_SEPARATOR = re.compile(
    r", |[ ,;|/!\"'(){}\]]|\[(?! ?\])|\.(?!\.)|->|(?:step|move) ?#?\d+(?!\.\d+ ) ?[:.)]"
    r"|\d+[.)](?= ?[^\d\s.,)\]])"
    r"|(?:and|then|next|now|first(?:ly)?|finally|lastly|after that|i|we)(?=[ ,])",
    re.IGNORECASE,
)
_ITEM = re.compile(r"""\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|(?:[^,;()\[\]]|\([^()]*\)|\[[^\[\]]*\])+)""")
_STATES_SAMPLED, _MOVES_SAMPLED = 300, 5000


class Token(NamedTuple):
    text: str
    form: Form | None  # None: the puzzle's own notation gave `move`
    groups: tuple[tuple[str, str], ...] = ()
    move: Any = None


class Dialect:
    def __init__(self, puzzle: Puzzle, reading: frozenset[str]) -> None:
        self.puzzle, self.task = puzzle, Task.of(puzzle)
        forms = list(self.task.member("forms"))
        self.rivals = list(dict.fromkeys(form.reading for form in forms if form.reading))
        self.chosen = next((word for word in self.rivals if word in reading), self.rivals[0] if self.rivals else None)
        self.forms = [form for form in forms if form.reading in (None, self.chosen)]
        # The forms cover the notation of the class that lists them, but perhaps not that of a subclass.
        notation = {"forms", "format_move", "parse_move", "moves", "successors"}
        owners = [cls for cls in type(puzzle).__mro__ if notation & {*vars(cls)}]
        self.own_first = isinstance(puzzle, Rods) or "forms" not in vars(owners[0]) or not forms
        self._tokens: dict[tuple[str | None, str], Token] = {}
        self.open = not isinstance(puzzle, FinitePuzzle | Rods) and not forms
        self.open &= not self.task.overrides("parse_move")  # then any text may be a move

    @cached_property
    def samples(self) -> list[str]:
        """The texts of some moves."""
        moves = islice(self.task.moves if isinstance(self.task, FiniteTask) else self._met(), _MOVES_SAMPLED)
        return list(dict.fromkeys(map(self.puzzle.format_move, moves)))

    def _met(self) -> Iterator[Move]:
        states = BreadthFirst([self.task.start], lambda state: islice(self.puzzle.successors(state), _MOVES_SAMPLED))
        for state in islice(states, 3 if self.forms else _STATES_SAMPLED):
            yield from (move for move, _ in self.puzzle.successors(state))

    @cached_property
    def _spellings(self) -> dict[str, str | None]:
        """From a loosely written move to its own text; None where case tells two moves apart."""
        spellings: dict[str, str | None] = {}
        for text in self.samples:
            key = folded(text).lower().replace(" ", "")
            spellings[key] = None if key in spellings else text
        return spellings | {text: text for text in self.samples}

    def own(self, text: str) -> Token | None:
        """The text as exactly one move in the puzzle's own notation."""
        if not text or len(text) > LONGEST_MOVE or (self.open and text not in self._spellings):
            return None
        try:
            return Token(text, None, move=self.puzzle.parse_move(self._spellings[text] or text if self.open else text))
        except (ValueError, LookupError):
            return None

    def _loosely(self, text: str) -> Token | None:
        for bare in dict.fromkeys([text, text.strip(" .,;").strip("\"'")]):
            known = self._spellings.get(bare.lower().replace(" ", ""))
            for spelling in dict.fromkeys([bare, known or bare, bare.lower(), bare.upper()]):
                if token := self.own(spelling):
                    return token._replace(text=text)
        return None

    def scan(self, text: str) -> tuple[list[Token], str]:
        """The moves at the start of folded text, and what is left."""
        tokens: list[Token] = []
        at = end = 0
        while self.forms and at < len(text):
            if token := self._form_at(text, at):
                mixed = tokens and token.form is not tokens[-1].form and not (token.form and token.form.half)
                remark = tokens and text[end : at + 1].lstrip(" .")[0] == "(" and tokens[-1].text[0] != "("
                if remark or (mixed and token.text.isdecimal() != tokens[-1].text.isdecimal()):
                    return tokens, text[end:].lstrip()  # a remark, or a number that is no move
                tokens.append(token)
                at = end = at + len(token.text)
            elif separator := _SEPARATOR.match(text, at):
                at = separator.end()
            else:
                break
        if self.forms and at == len(text):
            return tokens, ""
        if self.own_first and not tokens:
            return self._scan_items(text)
        return tokens, text[end:].lstrip()

    @cached_property
    def _any_form(self) -> re.Pattern[str]:
        """One pass finds the first form that matches: its group is the last to close."""
        nameless = (re.sub(r"\(\?P<\w+>", "(?:", form.pattern) for form in self.forms)
        return re.compile(
            "|".join(f"(?P<_{number}>{pattern})" for number, pattern in enumerate(nameless)), re.IGNORECASE
        )

    def _form_at(self, text: str, at: int) -> Token | None:
        if text[at] in " ," or not (found := self._any_form.match(text, at)) or found.end() == at:
            return None
        if (key := (found.lastgroup, found[0])) not in self._tokens:
            form = self.forms[int(str(found.lastgroup)[1:])]
            named = (re.compile(form.pattern, re.IGNORECASE).match(text, at) or found).groupdict().items()
            if len(self._tokens) > _MOVES_SAMPLED:
                self._tokens.clear()
            self._tokens[key] = Token(found[0], form, tuple([group for group in named if group[1] is not None]))
        return self._tokens[key]

    def _scan_items(self, text: str) -> tuple[list[Token], str]:
        if token := self._loosely(text):
            return [token], ""
        if text.strip("[],; ") in ("", "."):
            return [], ""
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
                    best = tokens, ",".join(items[len(tokens) :])
        return best

    def mentions_move(self, text: str) -> bool:
        found = (match[0] for match in self._any_form.finditer(text)) if self.forms else ()
        return any(len(words) > 2 and not words.isalnum() for words in found)

    def cut(self, text: str) -> int:
        """A place to break a very long line, between two moves."""
        limit = len(text) - LONGEST_MOVE
        matches = self._any_form.finditer(text, limit - LONGEST_MOVE) if self.forms else ()
        if len(ends := [match.end() for match in matches if match.end() < limit]) > 4:  # by then in step with the moves
            return ends[-1]
        return max(text.rfind(",", 0, limit), text.rfind(";", 0, limit)) + 1 or text.rfind(" ", 0, limit) + 1 or limit
