"""Finds a puzzle's moves in a piece of text: by the puzzle's forms, or else by its own `parse_move`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any

import attrs

from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.forms import Form
from puzzlekit.model.moves import MoveText
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.rods import Rods
from puzzlekit.model.task import Task
from puzzlekit.model.text import folded
from puzzlekit.notation.entries import MOST_REPEATS, Written
from puzzlekit.notation.fields import PLACES, Fields, own_fields
from puzzlekit.notation.tables import Columns, Groups

LONGEST_MOVE = 1000  # characters
_SEPARATOR = re.compile(
    r", |[ ,;|/!\"'(){}\]]|\[(?! ?\])|\.(?!\.)|->|(?:step|move) ?#?\d+(?!\.\d+ ) ?[:.)]"
    r"|\d+[.)](?= ?[^\d\s.,)\]])"
    r"|(?:and|then|next|now|first(?:ly)?|finally|lastly|after that|i|we)(?=[ ,])",
    re.IGNORECASE,
)
_ITEM = re.compile(r"""\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|(?:[^,;()\[\]]|\([^()]*\)|\[[^\[\]]*\])+)""")
_OBJECT = re.compile(r"\{[^{}]{1,1000}\}")
_PAIR = re.compile(r"""['"]?([\w -]+)['"]? ?: ?("[^"]*"|'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|[^,{}]*)""")
_RUN = re.compile(r"(?:\d{0,4}[^\W\d_] ?)+|(?:[^\W\d_]\d{0,4} ?)+")
_STATES_SAMPLED, _MOVES_SAMPLED = 300, 5000


@attrs.frozen(eq=False)
class Token:
    """One move, or half of one, as it is written."""

    text: str
    form: Form | None  # None: the puzzle's own notation gave `move`
    groups: Groups = ()
    move: Any = None
    echo: "Token | None" = None  # what else the step says that the move is
    meaning: Any = attrs.field(init=False)  # equal for two wordings that name the same things in the same order
    half: str | None = attrs.field(init=False)
    numbers: Groups = attrs.field(init=False)  # the groups that a convention may apply to

    @meaning.default
    def _meaning(self) -> Any:
        return tuple([value.lower() for _, value in self.groups]) if self.form else self.text

    @half.default
    def _half(self) -> str | None:
        return self.form.half if self.form else None

    @numbers.default
    def _numbers(self) -> Groups:
        numbers = (group for group in self.groups if group[1].isdecimal())
        return tuple(group for group in numbers if group[0] in PLACES or group[0].startswith("label"))

    def repeats(self, other: "Token") -> bool:
        return self.half == other.half and self.meaning == other.meaning


class Dialect:
    """`forms` are all the puzzle's. Where they are `pinned`, its own notation is not read beside them."""

    def __init__(self, puzzle: Puzzle, forms: Sequence[Form], reading: frozenset[str], *, pinned: bool) -> None:
        self.puzzle, self.task = puzzle, Task.of(puzzle)
        self.rivals = list(dict.fromkeys(form.reading for form in forms if form.reading))
        self.chosen = next((word for word in self.rivals if word in reading), self.rivals[0] if self.rivals else None)
        self.forms = [form for form in forms if form.reading in (None, self.chosen)]
        # The forms cover the notation of the class that lists them, but perhaps not that of a subclass.
        notation = {"forms", "format_move", "parse_move", "moves", "successors"}
        owner = next(cls for cls in type(puzzle).__mro__ if notation & {*vars(cls)})
        self.own_first = not pinned and (isinstance(puzzle, Rods) or "forms" not in vars(owner) or not forms)
        self.open = not isinstance(puzzle, FinitePuzzle | Rods) and not forms
        self.open &= not self.task.overrides("parse_move")  # then any text may be a move
        self._letter = lru_cache(256)(self._make_letter)
        self._tokens: dict[tuple[str | None, str], Token] = {}
        self.columns = lru_cache(64)(lambda headings: Columns(headings, self.fields))

    @cached_property
    def samples(self) -> dict[str, Move]:
        """Some moves, by their texts."""
        moves = islice(self.task.moves if isinstance(self.task, FiniteTask) else self._met(), _MOVES_SAMPLED)
        return {self.puzzle.format_move(move): move for move in moves}

    def _met(self) -> Iterator[Move]:
        states = BreadthFirst([self.task.start], lambda state: islice(self.puzzle.successors(state), _MOVES_SAMPLED))
        for state in islice(states, 3 if self.forms else _STATES_SAMPLED):
            yield from (move for move, _ in self.puzzle.successors(state))

    @cached_property
    def fields(self) -> Fields | None:
        form = next((form for form in self.forms if form.fields), None)
        return Fields.of(form) if form else own_fields(self.puzzle, self.samples)

    @cached_property
    def verbs(self) -> set[str]:
        return {"move"} | {text.split()[0].lower() for text in self.samples if re.match(r"[^\W\d]{2,} ", text)}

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
                    return attrs.evolve(token, text=text)
        return None

    def scan(self, text: str) -> tuple[list[Token], str]:
        """The moves at the start of folded text, and what is left."""
        tokens: list[Token] = []
        at = end = 0
        while self.forms and at < len(text):
            if token := self._form_at(text, at):
                if (
                    tokens
                    and (token.form is not tokens[-1].form or "(" in text[end : at + 1])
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
        if self.own_first and not tokens and not self.is_worded_otherwise(text):
            return self._scan_items(text)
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
            if len(self._tokens) > _MOVES_SAMPLED:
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
        return attrs.evolve(self.detailed(tokens[0], groups), text=text) if len(tokens) == 1 and not rest else None

    def detailed(self, token: Token, details: Groups) -> Token:
        """With an echo that has these further groups, so that they are checked."""
        if not details or not (fields := self.fields):
            return token
        groups = dict(details)
        if not fields.suffice(groups):
            groups = {
                field.name: value for field in fields.all for n, value in token.groups if n == field.name
            } | groups
        echo = Token(", ".join(map(" ".join, details)), fields.form, tuple(groups.items()))
        return attrs.evolve(token, echo=echo) if fields.suffice(groups) else token

    def _scan_items(self, text: str) -> tuple[list[Token], str]:
        if text.strip("[],; ") in ("", "."):
            return [], ""
        if token := self._loosely(text) or (text[0] == "{" and self._object_at(text.rstrip(","), 0)):
            return [token], text[len(token.text) :].strip(",")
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

    def is_worded_otherwise(self, text: str) -> bool:
        """Whether it is prose, and need not be tried in every spelling of a notation that the forms were made for."""
        return self._keeps_notation and text.count(" ") > 2 and not self._verb.match(text)

    def opens_no_move(self, text: str) -> bool:
        """Quicker than `scan`, for a folded sentence."""
        return not self._opening.match(text) and (
            self.is_worded_otherwise(text) or not (self.own_first and self.own(text))
        )

    @cached_property
    def _opening(self) -> re.Pattern[str]:
        words = {"move"} | {re.split(r"\W", folded(text))[0] for text in self.samples if self.own_first}
        openings = [rf"(?:{'|'.join(map(re.escape, sorted(words - {''})))})\b", *self._nameless]
        return re.compile(rf"(?:{_SEPARATOR.pattern})*+(?:{'|'.join(openings)})", re.IGNORECASE)

    @cached_property
    def _verb(self) -> re.Pattern[str]:
        return re.compile(rf"\W*(?:{'|'.join(map(re.escape, self.verbs))})\b", re.IGNORECASE)

    @cached_property
    def _keeps_notation(self) -> bool:
        texts = list(map(folded, self.samples)) if self.forms else []
        return bool(texts) and all(self._verb.match(text) and self._any_form.fullmatch(text) for text in texts)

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
        if strays > len(pairs) // 8 * self.open:  # the sample may have missed a letter
            return []
        tokens = []
        for before, letter, after in pairs:
            token = self._letter(letter)
            tokens += [token] * min(int(before or after or 1), MOST_REPEATS)
        return tokens

    def _make_letter(self, letter: str) -> Token:
        if not self.open and (token := self._loosely(letter)):
            return token
        return Token(letter, None, move=Written(partial(self._lettered, letter)))

    def _lettered(self, letter: str, state: State) -> Move:
        """Case counts where it tells moves apart, which the sample may not have shown."""
        legal = {self.puzzle.format_move(move) for move, _ in self.puzzle.successors(state)}
        return MoveText(letter if letter in legal else self._spellings.get(letter.lower()) or letter)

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
    mixed = token.form is not last.form and not token.half
    return mixed and token.text.isdecimal() != last.text.isdecimal()
