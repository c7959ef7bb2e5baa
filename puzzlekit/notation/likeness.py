"""Whether a piece of text is written like the moves beside it. Such text is played or refused, and never dropped."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import islice

from puzzlekit.model.puzzle import Move, State
from puzzlekit.notation.dialects import MoveScanner
from puzzlekit.notation.tokens import Token

_STATES_PROBED = 8
# A letter alone, or a few letters with a number or a sign: y, M', 3Rw2, CC+1.
_SYMBOL = re.compile(r"[^\W\d_]|\d[^\W\d_]{1,2}\d?'?|[^\W\d_]{1,3}(?:[-+*]?\d{1,3}'?|'\d?|[-+])")
_REPEAT = re.compile(r"(?<=[)\]])[x*]?\d+")  # of a group, as in (R U)3
_BEFORE_REMARK = re.compile(r" ?//| /| #| [(\[][^()]*[a-z]{3}| - |: |(?:;| ->) (?=[a-z]{3})")
_LEGEND = re.compile(r"([A-Z]): ")  # as in "A: the red car", or "Q: How?"
_SHORT_CLAUSE = re.compile(r"[a-z]+(?: [a-z]+){1,2}(?=$|[,.;])", re.IGNORECASE)
_NAMED_PIECE = re.compile(r"(?:[^\W\d]+ ){1,3}([^\W\d]+ \d+)")
_TIMES = r"(?:(?!1\b)\d+|two|three|four|five|six|seven|eight|nine|ten)"
_REPEAT_COUNT = re.compile(
    r"(?:(?:repeat(?:ed)?|do)(?: this| it)? )?"
    rf"(?:[x*\u00d7] ?{_TIMES}|{_TIMES} ?(?:[x\u00d7]|(?:more )?times)|twice|thrice)"
    r"(?: more| in a row)?(?:$|[,.;:)]| to )",
    re.IGNORECASE,
)


def is_wordy(text: str) -> bool:
    return len(re.findall(r"[^\W\d]{2,}", text[:200])) > 1 or bool(re.match(r"[\u4e00-\u9fff]{3,}", text))


def is_repeat_count(remark: str) -> bool:
    """Whether it tells how often to play the move before it, as "x2" and "twice" do."""
    return bool(_REPEAT_COUNT.match(remark.strip()))


def refers_to(mention: Token, step: Token) -> bool:
    """Whether both are one move, though one may name more of it: "Moving disk 2 from A to C" and "A->C"."""
    if mention.repeats(step):
        return True
    if len(mention.groups) < 2:
        return False
    if len(step.groups) > 1 and mention.meaning[1:] == step.meaning:
        return True
    words = iter(re.findall(r"\w+", step.text.lower()))
    return all(value in words for value in mention.meaning)  # each `in` goes on from the last, so order counts


def has_shape_of(text: str, model: Token) -> bool:
    """Whether a line, less its remark, has words and values where the model has: "B aside 1" beside "A right 4"."""
    shape = _shape(model.text)
    is_distinctive = "a" in shape and shape.count("A") + shape.count("0") > 1
    return is_distinctive and _shape(_without_remark(text)) == shape


def _shape(text: str) -> str:
    """Each word becomes "a", each lone letter "A" and each number "0"."""
    letters = re.sub(r"[^\W\d]+", lambda word: "A" if len(word[0]) == 1 else "a", text)
    return re.sub(r"\d+", "0", letters)


def _without_remark(text: str) -> str:
    return _BEFORE_REMARK.split(text, maxsplit=1)[0].rstrip(".")


class MoveSimilarity:
    def __init__(self, scanner: MoveScanner) -> None:
        self._scanner = scanner

    def is_alike(self, token: Token, other: Token) -> bool:
        """Whether two moves are in one notation. Bare numbers are not, as they may be counts or parts of a state."""
        if token.text.isdecimal() or other.text.isdecimal():
            return False
        if token.form is not other.form:
            return self._have_other_verbs(token, other)
        return token.form is None or is_wordy(token.text) == is_wordy(other.text)

    def is_another_move(self, token: Token, other: Token) -> bool:
        """Whether `other` is a second move in the same notation, and not a restatement of `token`."""
        if token.half or other.half or not self.is_alike(token, other):
            return False
        if token.form is None:
            return bool(token.move != other.move and token.text != other.text)
        if token.form is not other.form:
            return True
        theirs = dict(other.groups)
        pairs = [(value.lower(), theirs[name].lower()) for name, value in token.groups if name in theirs]
        differing = [(one, two) for one, two in pairs if one != two]
        if any(_are_same_sort(one, two) for one, two in differing):
            return True
        return bool(differing) and not token.form.places and self._differ_when_played(token, other)

    def is_shortened_move(self, remark: str, token: Token) -> bool:
        """Whether it is another move but for the step's noun: "one returns" after "Two cannibals cross"."""
        clause = _SHORT_CLAUSE.match(remark)
        if clause is None or self._scanner.scan(clause[0])[0]:
            return False
        first, _, others = clause[0].partition(" ")
        nouns = [word for word in token.text.split()[1:3] if len(word) > 3]
        filled = (self._whole_move(f"{first} {noun} {others}") for noun in nouns)
        return any(other and other.form is token.form and self.is_another_move(token, other) for other in filled)

    def renames_piece(self, text: str, model: Token) -> bool:
        """Whether it is a move but for the name of the piece: "red car left 2" beside "B down 1"."""
        named = _NAMED_PIECE.fullmatch(_without_remark(text))
        if named is None or _shape(model.text) not in ("A a 0", "a A a 0"):
            return False
        return self._whole_move(f"{model.text.rsplit(' ', 2)[0]} {named[1]}") is not None

    def _whole_move(self, text: str) -> Token | None:
        tokens, rest = self._scanner.scan(text)
        return tokens[0] if len(tokens) == 1 and not rest else None

    def _have_other_verbs(self, token: Token, other: Token) -> bool:
        """As "fill B" and "pour B into A" have."""
        verbs = {text.partition(" ")[0].lower() for text in (token.text, other.text)}
        return len(verbs) == 2 and verbs <= self._scanner.verbs - {"move"}

    def _differ_when_played(self, token: Token, other: Token) -> bool:
        """Words may differ and mean the same, as "two" and "2" do. So both are read in a state where the first fits."""
        for state in self._states:
            with suppress(ValueError):
                move = _read(token, state)
                with suppress(ValueError):
                    return bool(move != _read(other, state))
                return True
        return False

    @cached_property
    def _states(self) -> list[State]:
        start = self._scanner.task.start
        return [start, *(after for _, after in islice(self._scanner.puzzle.successors(start), _STATES_PROBED))]

    def is_in_symbols(self, text: str, model: Token) -> bool:
        """Whether a line, less its remark, is a row of short symbols such as the model is. They need not be moves."""
        if not _SYMBOL.fullmatch(model.text) or self._is_legend(text):
            return False
        row = _without_remark(text)
        words = re.findall(r"[^\s,;()\[\]]+", _REPEAT.sub("", row))
        return bool(words) and all(_SYMBOL.fullmatch(word) or self._extends_move(word) for word in words)

    def _is_legend(self, text: str) -> bool:
        """A capital before a colon is a label, unless moves may be lone letters. "Q" and "A" always are labels."""
        legend = _LEGEND.match(text)
        if legend is None:
            return False
        return legend[1] in "QA" or not any(len(move) == 1 for move in self._scanner.own.samples)

    def _extends_move(self, word: str) -> bool:
        """As "Rw" extends "R"."""
        return len(word) == 2 and word[1].islower() and word[0].isupper() and word[0] in self._scanner.own.samples


def _are_same_sort(one: str, other: str) -> bool:
    if one.isdecimal() and other.isdecimal():
        return True
    return len(one) == len(other) == 1 and one.isalpha() and other.isalpha()


def _read(token: Token, state: State) -> Move:
    assert token.form is not None
    return token.form.read(state, **{name: value for name, value in token.groups if name != "times"})
