"""Decides what the text of one line is: moves with their remarks, a state, decoration or prose."""

import re
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import attrs

from puzzlekit.model.text import folded
from puzzlekit.notation import cues
from puzzlekit.notation.dialects import MoveScanner
from puzzlekit.notation.likeness import MoveSimilarity, is_repeat_count, is_wordy
from puzzlekit.notation.markers import LOOSE_NUMBERING, without_marker
from puzzlekit.notation.states import StateRecognizer
from puzzlekit.notation.tokens import Token


class LineKind(Enum):
    MOVES = auto()
    GARBLED = auto()  # moves, then something that is neither a move nor a remark
    ELIDED = auto()  # "...", perhaps after moves
    NOTHING = auto()  # decoration, a comment or a restated state
    NUMBER = auto()  # alone on its line, and no move
    TEXT = auto()


class Line(NamedTuple):
    kind: LineKind
    tokens: tuple[Token, ...] = ()
    text: str = ""  # folded, and in lower case: all of a line of text, or the label before moves
    has_remark: bool = False  # whether a remark follows the moves
    as_moves: tuple[Token, ...] = ()  # of a state that also reads as moves. Its place in the text decides.


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


NOTHING = Line(LineKind.NOTHING)
_LABEL = re.compile(
    r"(?:moves?|solution|answer|plan|steps|sequence|output|result|list|follows|correction|corrected|actions?|path)"
    r"(?: \([^()]*\))?(?:(?: is| are|\")? ?[:=]| is| are) ?"
)
_MOVES_LABEL = re.compile(r"move|solution|answer|plan|steps|sequence|correct|action")
_GLOSS = re.compile(r"(?::|-) ")
_CAPTION = _pattern(
    r"(?!.*\b(?:goal|example|format|not|never)\b)(?:[^\d:]{3,80}:|(?:since|now|with|because|as|after|once) [^,]*,) "
)
_DECORATION = re.compile(r"//|%|;|[-=_*+|: ]*$|\d+[.)]$|\[ ?\]$|</?\w+>$")
_STATEMENT = re.compile(
    r"(?:(?:initial|start(?:ing)?|goal|final|current|new|resulting|end) )?(?:state|configuration|board|position|goal)\b"
    r"|(?:\w+ )?(?:[a-z]|\d+) ?[:=] ?(?:[\[(]|empty|\d+(?:[ ,]+\d+)*$|$)|(?:total|number of|cost|length|minimum)\b"
    r"|(?:start|initial(?:ly)?|result|note|reason|now) ?:|move (?:count|total)\b|move (?:list|sequence)$"
)
_ELISION = _pattern(r"[\]),; (\[]*(?:\.\.\.|\u22ee|etc\b|and so on\b)")
_COMMENT = _pattern(r"[ ,.\]]*(?:#|//|%) ?(.*)|; ?cost|[ .]*[\u2705\u2713\u2714]$")
_BRACKETED = re.compile(r"[ ,.:\]]*?(?:\(((?:[^()]|\([^()]*\))*)\)|\[((?:[^\[\]]|\[[^\[\]]*\])*)\])")
_REMARK = _pattern(
    r"[\])\"']*(?:(?P<gloss>:|- |-> |\| |= )|[.!;] |,? ?(?=(?:since|because|as|so|which|in order|thus|thereby|now"
    r"|to \w{3,}|\w{2,}ing)(?: \S+){2})|,)(?P<remark>.*)"
)
_REMARK_START = re.compile(r" \(| - |: |\. | # ")
_CLAUSE_START = _pattern(r"^|[,.;] |\b(?:then|and) ")
_THEN = _pattern(r"\bthen,? ")
_MOVE_LIKE = _pattern(r"\S{0,12} ?-?>|[\[({](?!.*[\])] ?\w+ \w).*\d|[\d\W]*\d[\d\W]*$|\d+[.)] |[^\W\d]?第")
_LONGEST_REMEMBERED, _SENTENCE_WORDS = 200, 5
_MOST_GLOSSES = 50  # colons or dashes between the moves of one line


class LineClassifier:
    """Call it on a line without its bullet or number. In a `numbered` step, a caption may come before the move."""

    def __init__(self, scanner: MoveScanner, states: StateRecognizer) -> None:
        self.scanner, self.states = scanner, states
        self.similarity = MoveSimilarity(scanner)
        self._remembered = lru_cache(4096)(self._classify)

    def __call__(self, text: str, numbered: bool = False) -> Line:
        return (self._classify if len(text) > _LONGEST_REMEMBERED else self._remembered)(text, numbered)

    def sentence(self, raw: str) -> str | None:
        """The text, folded and in lower case, if it is plainly prose. This is much quicker than classifying it."""
        if raw.count(" ") < _SENTENCE_WORDS or not (text := folded(raw))[:2].isalpha() or "[[" in text:
            return None
        return lowered if self.scanner.opens_no_move(text) and not _label_in(lowered := text.lower()) else None

    def _classify(self, raw: str, numbered: bool) -> Line:
        scanner = self.scanner
        if not numbered and (sentence := self.sentence(raw)):
            return Line(LineKind.TEXT, text=sentence)
        if scanner.reads_own_notation and not scanner.is_worded_otherwise(raw) and (own := scanner.own.exactly(raw)):
            return Line(LineKind.MOVES, (own,))
        text = without_marker(self.states.without_restated(folded(raw)).strip("| "))
        lowered = text.lower()
        line = self._moves(text)
        if line and line.kind is LineKind.NOTHING:
            return self._state_or_moves(folded(raw))
        if line and line.kind is not LineKind.GARBLED:
            return line
        for label in LOOSE_NUMBERING.match(text), _label_in(lowered), numbered and _CAPTION.match(text):
            other = self._moves(text[label.end() :].lstrip("| ")) if label else None
            if label and other and other.kind is LineKind.NOTHING and _MOVES_LABEL.match(label[0]):
                other = self._labelled_moves(text[label.end() :])
            if label and other and other.tokens and (line is None or self._is_only_label(line, other)):
                return other._replace(text=lowered[: label.end()])
        return line or self._other(text, lowered)

    def _is_only_label(self, line: Line, rest: Line) -> bool:
        """Whether the moves that open a garbled line only announce those in the rest of it."""
        return rest.kind is not LineKind.GARBLED and not self.similarity.is_another_move(
            line.tokens[-1], rest.tokens[0]
        )

    def _state_or_moves(self, text: str) -> Line:
        tokens, rest = self.scanner.scan(text)
        return Line(LineKind.NOTHING, as_moves=tuple(tokens)) if tokens and not rest else NOTHING

    def _labelled_moves(self, text: str) -> Line:
        """What is called the answer is its moves, even if it has the look of a state."""
        return (
            NOTHING if self.states.is_start_or_goal(text) else Line(LineKind.MOVES, self._state_or_moves(text).as_moves)
        )

    def _other(self, text: str, lowered: str) -> Line:
        if text.isdecimal() and not self.scanner.accepts_any_text:
            return Line(LineKind.NUMBER, text=text)
        if _ELISION.match(text):
            return Line(LineKind.ELIDED)
        return NOTHING if _DECORATION.match(text) else Line(LineKind.TEXT, text=lowered)

    def _moves(self, text: str, depth: int = 0) -> Line | None:
        tokens, rest = self._scan(text)
        if not tokens:
            return None if rest else NOTHING
        if len(tokens) == 1 and tokens[0].text.isalnum() and rest[:4].isalpha():
            return None  # a word or a number that opens a sentence
        if len(tokens) == 1 and tokens[0].text.isdecimal() and rest.startswith(":"):
            return None  # the number of a step
        if (rest or (len(tokens) > 2 and tokens[0].text.isdecimal())) and self.is_state(text):
            return NOTHING
        if len(tokens) == 2 and tokens[0].form is not tokens[1].form and tokens[0].repeats(tokens[1]):
            del tokens[1]  # said twice
        has_remark = False
        while rest and (aside := self._aside(tokens[-1], rest)) is not None:
            if bracketed := self._moves_in_brackets(tokens[-1], aside[0]):
                tokens += bracketed
            else:
                tokens[-1], has_remark = self.with_remark(tokens[-1], aside[0]), True
            further, rest = self.scanner.scan(aside[1]) if aside[1].strip(" .,;]") else ([], "")
            tokens += further
        if rest and _ELISION.match(rest):
            return Line(LineKind.ELIDED, tuple(tokens))
        if rest and depth < _MOST_GLOSSES and (more := self._moves_after_gloss(tokens[-1], rest, depth + 1)):
            return more._replace(tokens=(*tokens, *more.tokens))
        if rest and (remark := self._remark(tokens[-1], rest)) is not None:
            tokens[-1], has_remark, rest = self.with_remark(tokens[-1], remark), has_remark or bool(remark), ""
        return Line(LineKind.GARBLED if rest else LineKind.MOVES, tuple(tokens), has_remark=has_remark)

    def _moves_in_brackets(self, token: Token, inner: str) -> list[Token]:
        """As in `U (R U R')`. What opens with a number, or has a bar between its parts, is a count or a state."""
        if inner[:1].isdecimal() or "|" in inner:
            return []
        tokens, rest = self.scanner.scan(inner)
        if rest or not tokens or self.is_state(inner):
            return []
        is_sequence = len(tokens) > 1 and not token.half and self.similarity.is_alike(token, tokens[0])
        return tokens if is_sequence or self.similarity.is_another_move(token, tokens[0]) else []

    def _moves_after_gloss(self, token: Token, rest: str, depth: int) -> Line | None:
        """As in "Two cannibals cross: one cannibal returns"."""
        gloss = _GLOSS.match(rest)
        more = self._moves(rest[gloss.end() :], depth) if gloss else None
        is_another = more and more.kind is LineKind.MOVES and self.similarity.is_another_move(token, more.tokens[0])
        return more if is_another else None

    def _scan(self, text: str) -> tuple[list[Token], str]:
        tokens, rest = self.scanner.scan(text)
        if not tokens and not self.scanner.forms and (remark := _REMARK_START.search(text)):
            tokens, rest = self.scanner.scan(text[: remark.start()])
            return ([], text) if rest or not tokens else (tokens, text[remark.start() :].lstrip())
        return tokens, rest

    def _aside(self, token: Token, rest: str) -> tuple[str, str] | None:
        """A remark in brackets, and the text after it."""
        if not (found := _BRACKETED.match(rest)) or _ELISION.match(rest):
            return None
        inner, after = found[found.lastindex or 1], rest[found.end() :]
        if is_repeat_count(inner):
            return None
        bracket = rest[found.start(found.lastindex or 1) - 1]
        is_amid = after.strip(" .") and re.search(r"\d", inner) and not self.detail_in(inner)
        is_item = bracket == token.text[0] and (is_amid or "," in rest[:2] or resembles(found[0], token.text))
        if (is_item and not self.is_state(inner)) or self._orders_move(inner, _THEN, token):
            return None
        return None if rest.startswith(",") and bracket == "[" and after.strip(" .") else (inner, after)

    def _remark(self, token: Token, rest: str) -> str | None:
        """What follows the last move, if it only comments on it."""
        if comment := _COMMENT.match(rest):
            return None if is_repeat_count(comment[1] or "") else comment[1] or ""
        if not (found := _REMARK.match(rest)) or is_repeat_count(found["remark"]):
            return None
        remark = found["remark"].strip()
        if not remark or self.is_statement(remark.lower()) or self.is_state(remark) or self.detail_in(remark):
            return None if self._orders_move(remark, _THEN, token) else remark
        if found[0].startswith(",") and found.start("remark") == 1:
            return None
        if found["gloss"]:
            tokens, more = self.scanner.scan(remark)
            if tokens and not more:  # the same move again, or a further one
                is_echo = len(tokens) == 1 and (found["gloss"] in (":", "= ") or tokens[0].form is not token.form)
                return remark if is_echo and found["gloss"] != "| " and len(tokens[0].text) > 2 else None
            if not is_wordy(remark) and self.looks_like_move(remark):
                return None
        is_order = self._orders_move(remark, _THEN if found["gloss"] else _CLAUSE_START, token)
        return None if is_order or len(remark) < 4 else remark

    def _orders_move(self, remark: str, starts: re.Pattern[str], token: Token) -> bool:
        """Whether a clause of the remark is a further step."""
        if cues.adds_step(remark.lower()) or self.similarity.is_shortened_move(remark, token):
            return True
        for start in starts.finditer(remark, 0, 2000):
            clause = remark[start.end() :][:200]
            tokens = [other for other in self.scanner.scan(clause)[0] if len(other.text) > 2 or clause == other.text]
            if tokens and not tokens[0].repeats(token):
                return True
            if not tokens and clause[:1] != "(" and self.looks_like_move(clause) and not self.is_state(clause):
                return True
        return False

    def with_remark(self, token: Token, remark: str) -> Token:
        """What a remark names is checked: the thing that moves, or the whole move over again."""
        if not remark or self.is_state(remark):
            return token
        if detail := self.detail_in(remark):
            return self.scanner.with_details(token, (detail,))
        others, rest = self.scanner.scan(remark) if len(remark) < 100 else ([], "")
        if len(others) != 1 or rest:
            return token
        has_parts = len(others[0].groups) > 1 and re.search(r"[^\W\d]|>", remark)
        is_alike = not remark[0].isdecimal() and token.form and self.similarity.is_alike(token, others[0])
        return attrs.evolve(token, restatement=others[0]) if has_parts or is_alike else token

    def detail_in(self, remark: str) -> tuple[str, str] | None:
        return self.scanner.fields.named_in(remark) if self.scanner.fields else None

    def is_state(self, text: str) -> bool:
        return any(shown.state is not None for shown in self.states.shown(text))

    def is_statement(self, lowered: str) -> bool:
        """Whether it restates the state, or counts the moves."""
        return bool(_STATEMENT.match(lowered))

    def looks_like_move(self, text: str) -> bool:
        verb, _, rest = text.lower().partition(" ")
        if verb in self.scanner.verbs and re.search(r"\d|>|\b(?:from|to)\b|^\S+(?: \S+)?$", rest):
            return True
        return bool(_MOVE_LIKE.match(text))


def _label_in(lowered: str) -> re.Match[str] | None:
    may_have = ":" in lowered or "=" in lowered or " is " in lowered or " are " in lowered
    return _LABEL.search(lowered, 0, 220) if may_have else None


def resembles(text: str, move: str) -> bool:
    """Whether a line may be a misspelt neighbour of this move."""
    if not len(move) / 2 <= len(text) <= 2 * len(move):
        return False
    one, other = (re.sub(r"\d+", "0", folded(part[:200]).lower()) for part in (text, move))
    matcher = SequenceMatcher(None, one, other, autojunk=False)
    return matcher.quick_ratio() >= 0.75 and matcher.ratio() >= 0.75
