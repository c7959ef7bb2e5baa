"""Decides what one line is: moves, decoration, prose, or a move that cannot be read."""

import re
from ast import literal_eval
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from puzzlekit.model.errors import PuzzlekitError
from puzzlekit.model.rods import Rods
from puzzlekit.model.text import folded
from puzzlekit.notation.dialects import Dialect, Token


class Kind(Enum):
    MOVES = auto()
    NOTHING = auto()  # decoration, a heading, a comment or a restated state
    NUMBER = auto()  # alone on its line, and no move
    PROSE = auto()  # skipped, unless it resembles the move beside it
    DOUBTFUL = auto()  # the same, but never skipped between two moves
    GARBLED = auto()  # `rest` looks like a move


class Line(NamedTuple):
    kind: Kind
    tokens: tuple[Token, ...] = ()
    rest: str = ""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NUMBERING = _pattern(
    r"\s*(?:>+\s)?(?:[-*+•·◦▪\u2013\u2014]\s+(?:\[[ x]\] )?|•)?(?:\*\*)?"
    r"(?:(?:step|move)\s?#?\d+\s?(?:\*\*)?(?!\.\d+ )[:.)\uff1a]|step\s?\d+(?: [-\u2013\u2014])?\s"
    r"|第\s?\d+\s?[步次][:,\uff1a\uff0c]?"
    r"|\(\d+\)(?=\s*\S)|\d+[.)、\uff0e](?=\s*[^\s\d]|\s+\d))?(?:\*\*)?\s*"
)
_LOOSE_NUMBERING = _pattern(r"(?:(?:move )?#?\d+(?: ?[:,;-] ?| )|\[\d+\] ?|-(?=\D)|[a-z][.)] )")
_LABEL = _pattern(
    r".{0,200}?\b(?:moves?|solution|answer|plan|steps|sequence|output|result|list|follows|correction|corrected)"
    r"(?: \([^()]*\))?(?:(?: is| are)? ?[:=]| is| are) ?"
)
_HARMLESS = _pattern(
    r"#|//|%|;|[-=_*+|: ]*$|.*:$|\d+[.)]$|\[ ?\]$"
    r"|(?:(?:initial|start(?:ing)?|goal|final|current|new|resulting) )?(?:state|configuration|board|position|goal)\b"
    r"|(?:(?:peg|rod|stack|tower|tube) \w+ ?[:=]|[a-z] ?[:=] ?\[)|(?:total|number of|cost|length|minimum)\b"
    r"|(?!move (?:1|one) )[^.]*\b(?:\d+|all|the|two|three|four|five) (?:\w+ )?(?:dis[ck]s|rings|moves|steps)\b"
)
_REMARK = _pattern(r"[ ,.\]]*(?:#|//|%|\([^()]*\)\.?$)|; ?cost")
_AFTERTHOUGHT = _pattern(r"[\])]*(?:[.!] |- |: |-> |\| )(.*)")
_MOVE_LIKE = _pattern(r"\S{0,12} ?-?>|[\[(].*\d|第.*[盘环]|[上下]第|[\d\W]*\d[\d\W]*$|\.\.\.")
_NESTED = re.compile(r"\[ ?(?:\[[^\[\]]*\] ?,? ?){2,}\]|\[(?: ?['\"][^'\"]['\"] ?,?){3,}\]")
_LONGEST_REMEMBERED = 200


class Classifier:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._remembered, self._own = lru_cache(4096)(self._classify), lru_cache(4096)(dialect.own)

    def __call__(self, text: str) -> Line:
        text = text.strip()
        if len(text) > _LONGEST_REMEMBERED:
            own = self.dialect.own(text) if self.dialect.own_first else None
            return Line(Kind.MOVES, (own,)) if own else self._classify(text[_numbering(text) :])
        start = _numbering(text)
        if start and self.dialect.own_first and not self.dialect.forms and (own := self._own(text)):
            return Line(Kind.MOVES, (own,))  # the puzzle's own notation may look like numbering
        line = self._remembered(text[start:])
        return line._replace(kind=Kind.DOUBTFUL) if line.kind is Kind.PROSE and text[:1].isdecimal() else line

    def _classify(self, raw: str) -> Line:
        dialect = self.dialect
        if dialect.own_first and (own := dialect.own(raw)):
            return Line(Kind.MOVES, (own,))
        text = _NESTED.sub(lambda found: "" if self._is_state(found[0]) else found[0], folded(raw)).strip("| ")
        text = text[_numbering(text) :]
        line = self._moves(text)
        for prefix in (_LOOSE_NUMBERING, _LABEL) if line is None or line.rest else ():
            other = (found := prefix.match(text)) and self._moves(text[found.end() :].lstrip("| "))
            if other and other.tokens and (line is None or not other.rest):
                return other
        if line and not (
            line.rest and len(line.tokens) == 1 and line.tokens[0].text.isalnum() and line.rest[:4].isalpha()
        ):
            return line
        if text.isdecimal() and not dialect.open:
            return Line(Kind.NUMBER, rest=text)
        if _HARMLESS.match(text):
            return Line(Kind.NOTHING)
        if self._looks_like_move(text):
            return Line(Kind.GARBLED, rest=raw)
        return Line(Kind.PROSE if _wordy(text) and not dialect.mentions_move(text) else Kind.DOUBTFUL, rest=raw)

    def _moves(self, text: str) -> Line | None:
        tokens, rest = self.dialect.scan(text)
        if not tokens:
            return None if rest else Line(Kind.NOTHING)
        if rest and (_REMARK.match(rest) or self._is_afterthought(rest)):
            rest = ""
        return Line(Kind.GARBLED if rest else Kind.MOVES, tuple(tokens), rest.lstrip(",; "))

    def _is_afterthought(self, rest: str) -> bool:
        if not (found := _AFTERTHOUGHT.match(rest)):
            return rest == ":"
        if _HARMLESS.match(found[1]):
            return True
        return len(found[1]) > 3 and not (self.dialect.mentions_move(found[1]) or self._looks_like_move(found[1]))

    @cached_property
    def _verbs(self) -> set[str]:
        return {"move"} | {text.split()[0].lower() for text in self.dialect.samples if re.match(r"[^\W\d]{2,} ", text)}

    def _looks_like_move(self, text: str) -> bool:
        verb, _, rest = text.lower().partition(" ")
        if verb in self._verbs and re.search(r"\d|>|\b(?:from|to|dis[ck])\b|^\S{1,2}$", rest):
            return True
        return bool(_MOVE_LIKE.match(text))

    def _is_state(self, text: str) -> bool:
        task = self.dialect.task
        try:
            value = literal_eval(text)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return False
        if [] in value and isinstance(task.puzzle, Rods) and len(value) == len(task.start):
            return True
        flat = list(chain.from_iterable(value))
        distinct = len({str(cell) for cell in flat}) == len(flat)
        for option in [value, flat][: 1 + distinct]:
            try:
                task.as_state(option)
            except (PuzzlekitError, TypeError):
                continue
            return True
        return False


def _numbering(text: str) -> int:
    found = _NUMBERING.match(text)
    return found.end() if found else 0


def _wordy(text: str) -> bool:
    return len(re.findall(r"[^\W\d]{2,}", text)) > 1 or bool(re.match(r"[\u4e00-\u9fff]{3,}", text))


def resembles(text: str, move: str) -> bool:
    """Whether a line may be a misspelt neighbour of this move."""
    one, other = (re.sub(r"\d+", "0", folded(part[:200]).lower()) for part in (text, move))
    return SequenceMatcher(None, one, other, autojunk=False).ratio() >= 0.75
