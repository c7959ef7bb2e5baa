"""Finds a puzzle's moves in a piece of text: by the puzzle's forms, or else by its own `parse_move`."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import attrs

from puzzlekit.model.forms import Form
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods import Rods
from puzzlekit.model.task import Task
from puzzlekit.model.text import folded
from puzzlekit.notation.fields import MoveFields, own_fields
from puzzlekit.notation.own import LONGEST_MOVE, OwnNotation
from puzzlekit.notation.tables import Columns
from puzzlekit.notation.tokens import Groups, Token

_SEPARATOR = re.compile(
    r", |[ ,;|/!\"'(){}\]]|\[(?! ?\])|\.(?!\.)|->|(?:step|move) ?#?\d+(?!\.\d+ ) ?[:.)]"
    r"|\d+[.)](?= ?[^\d\s.,)\]])"
    r"|(?:and|then|next|now|first(?:ly)?|finally|lastly|after that|i|we|you)(?=[ ,])",
    re.IGNORECASE,
)
_BRACKET = re.compile(r"[(\[]")
_OBJECT = re.compile(r"\{[^{}]{1,1000}\}")
_PAIR = re.compile(r"""['"]?([\w -]+)['"]? ?: ?("[^"]*"|'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|[^,{}]*)""")
_MOST_REMEMBERED = 5000  # tokens


class MoveScanner:
    """`forms` are all the puzzle's. Where they are `pinned`, its own notation is not read beside them."""

    def __init__(self, puzzle: Puzzle, forms: Sequence[Form], reading: frozenset[str], *, pinned: bool) -> None:
        self.puzzle, self.task = puzzle, Task.of(puzzle)
        self.rivals = list(dict.fromkeys(form.reading for form in forms if form.reading))
        self.chosen = next((word for word in self.rivals if word in reading), self.rivals[0] if self.rivals else None)
        self.forms = [form for form in forms if form.reading in (None, self.chosen)]
        # The forms cover the notation of the class that lists them, but perhaps not that of a subclass.
        notation = {"forms", "format_move", "parse_move", "moves", "successors"}
        owner = next(cls for cls in type(puzzle).__mro__ if notation & {*vars(cls)})
        self.reads_own_notation = not pinned and (isinstance(puzzle, Rods) or "forms" not in vars(owner) or not forms)
        self.own = OwnNotation(puzzle, has_forms=bool(forms))
        self.accepts_any_text = self.own.accepts_any_text
        self._tokens: dict[tuple[str | None, str], Token] = {}
        self.columns = lru_cache(64)(lambda headings: Columns(headings, self.fields))

    @cached_property
    def fields(self) -> MoveFields | None:
        form = next((form for form in self.forms if form.fields), None)
        return MoveFields.of(form) if form else own_fields(self.puzzle, self.own.samples)

    @cached_property
    def verbs(self) -> set[str]:
        return {"move"} | {text.split()[0].lower() for text in self.own.samples if re.match(r"[^\W\d]{2,} ", text)}

    def scan(self, text: str) -> tuple[list[Token], str]:
        """The moves at the start of folded text, and what is left."""
        tokens: list[Token] = []
        at = end = 0
        while self.forms and at < len(text):
            if token := self._form_at(text, at):
                if (
                    tokens
                    and (token.form is not tokens[-1].form or _BRACKET.search(text, end, at + 1))
                    and _is_aside(token, tokens[-1], text[end : at + 1])
                ):
                    return tokens, text[end:].lstrip()
                tokens.append(token)
                at = end = at + len(token.text)
                at += 2 * text.startswith(", ", at)
            elif separator := _SEPARATOR.match(text, at):
                at = separator.end()
            else:
                break
        if self.forms and at == len(text):
            return tokens, ""
        if self.reads_own_notation and not tokens and not self.is_worded_otherwise(text):
            if text.startswith("{") and (token := self._object_at(text, 0)):
                return [token], text[len(token.text) :].strip(",")
            return self.own.scan(text)
        return tokens, text[end:].lstrip()

    @cached_property
    def _nameless(self) -> list[str]:
        return [re.sub(r"\(\?P<\w+>", "(?:", form.pattern) for form in self.forms]

    @cached_property
    def _any_form(self) -> re.Pattern[str]:
        """One pass finds the first form that matches: its group is the last to close."""
        return re.compile(
            "|".join(f"(?P<_{number}>{pattern})" for number, pattern in enumerate(self._nameless)), re.IGNORECASE
        )

    def _form_at(self, text: str, at: int) -> Token | None:
        if text[at] in " ,":
            return None
        if not (found := self._any_form.match(text, at)) or found.end() == at:
            return self._object_at(text, at) if text[at] == "{" else None
        if (key := (found.lastgroup, found[0])) not in self._tokens:
            form = self.forms[int(str(found.lastgroup)[1:])]
            named = (re.compile(form.pattern, re.IGNORECASE).match(text, at) or found).groupdict().items()
            if len(self._tokens) > _MOST_REMEMBERED:
                self._tokens.clear()
            self._tokens[key] = Token(found[0], form, tuple([group for group in named if group[1] is not None]))
        return self._tokens[key]

    def _object_at(self, text: str, at: int) -> Token | None:
        """A JSON object is a row with its own header."""
        if not (found := _OBJECT.match(text, at)) or not (pairs := _PAIR.findall(found[0])):
            return None
        columns = self.columns(tuple(key for key, _ in pairs))
        cells = [value.strip("\"' ") for _, value in pairs]
        return self.row(columns, cells, found[0]) if columns else None

    def row(self, columns: Columns, cells: Sequence[str], text: str) -> Token | None:
        if (groups := columns.groups(cells)) is None:
            return None
        if columns.move_at is None:
            return Token(text, self.fields.form, groups) if self.fields else None
        tokens, rest = self.scan(folded(cells[columns.move_at]))
        return attrs.evolve(self.with_details(tokens[0], groups), text=text) if len(tokens) == 1 and not rest else None

    def with_details(self, token: Token, details: Groups) -> Token:
        """With an echo that has these further groups, so that they are checked."""
        if not details or not (fields := self.fields):
            return token
        groups = dict(details)
        if not fields.are_sufficient(groups):
            groups = {
                field.name: value for field in fields.all for n, value in token.groups if n == field.name
            } | groups
        restatement = Token(", ".join(map(" ".join, details)), fields.form, tuple(groups.items()))
        return attrs.evolve(token, restatement=restatement) if fields.are_sufficient(groups) else token

    def is_worded_otherwise(self, text: str) -> bool:
        """Whether it is prose, and need not be tried in every spelling of a notation that the forms were made for."""
        return self._keeps_notation and text.count(" ") > 2 and not self._verb.match(text)

    def opens_no_move(self, text: str) -> bool:
        """Quicker than `scan`, for a folded sentence."""
        return not self._opening.match(text) and (
            self.is_worded_otherwise(text) or not (self.reads_own_notation and self.own.exactly(text))
        )

    @cached_property
    def _opening(self) -> re.Pattern[str]:
        words = {"move"} | {re.split(r"\W", folded(text))[0] for text in self.own.samples if self.reads_own_notation}
        openings = [rf"(?:{'|'.join(map(re.escape, sorted(words - {''})))})\b", *self._nameless]
        return re.compile(rf"(?:{_SEPARATOR.pattern})*+(?:{'|'.join(openings)})", re.IGNORECASE)

    @cached_property
    def _verb(self) -> re.Pattern[str]:
        return re.compile(rf"\W*(?:{'|'.join(map(re.escape, self.verbs))})\b", re.IGNORECASE)

    @cached_property
    def _keeps_notation(self) -> bool:
        texts = list(map(folded, self.own.samples)) if self.forms else []
        return bool(texts) and all(self._verb.match(text) and self._any_form.fullmatch(text) for text in texts)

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


def _is_aside(token: Token, last: Token, lead: str) -> bool:
    """Whether a token is a remark in brackets, or a number that is no move. `lead` ends in its first character."""
    opening = lead.lstrip(" .")[0]
    if opening in "([" and opening != last.text[0] and (opening == "(" or token.form is not last.form):
        return True
    mixed = (token.form is not last.form or "[" in lead) and not token.half
    return mixed and token.text.isdecimal() != last.text.isdecimal()
