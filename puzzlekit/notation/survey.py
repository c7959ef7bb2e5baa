"""The first pass over a reply: which list is the answer, by the text alone, and what it shows of its conventions."""

import re
from collections.abc import Iterable

import attrs

from puzzlekit.model.forms import Form
from puzzlekit.notation import cues
from puzzlekit.notation.cues import ClaimStrength, Cue
from puzzlekit.notation.fields import PLACES
from puzzlekit.notation.lines import LineKind
from puzzlekit.notation.lists import Event, ListLevel, Role, StepRun
from puzzlekit.notation.markers import MarkerStyle
from puzzlekit.notation.outline import Item
from puzzlekit.notation.regions import PLAN_ENDS, REPLY_STARTS
from puzzlekit.notation.tokens import Token

_MARKED_AS_ANSWER = ("tag", "plan", "box")
_MOST_SEEN = 1000
_BASE, _MODULUS = 1_000_003, (1 << 61) - 1  # of a rolling hash, by which a second copy is known


@attrs.define
class Conventions:
    numbering: Form | None = None  # the first form that numbered a place
    has_zero: bool = False
    has_count: bool = False  # a place's number equals the number of places
    labels: int = 0
    first_label: int | None = None  # None unless the labels count up
    greatest_guess: int = 0  # of the labels that need be neither items nor steps, as in an unknown column

    def add(self, token: Token, form: Form) -> None:
        for name, value in token.numbers:
            if name in PLACES and form.places:
                self.numbering = self.numbering or form
                self.has_zero |= int(value) == 0
                self.has_count |= int(value) == form.places[1]
            elif name.startswith("label"):
                guess = int(value) if name == "label_guess" else 0
                self.extend(Conventions(labels=1, first_label=int(value), greatest_guess=guess))

    def extend(self, other: "Conventions") -> None:
        self.numbering = self.numbering or other.numbering
        self.has_zero |= other.has_zero
        self.has_count |= other.has_count
        self.greatest_guess = max(self.greatest_guess, other.greatest_guess)
        if not self.labels:
            self.first_label = other.first_label
        elif other.labels and (self.first_label is None or other.first_label != self.first_label + self.labels):
            self.first_label = None
        self.labels += other.labels


@attrs.define(eq=False)
class Candidate:
    """One list of moves: the runs from `first` to `last` that lie in its kind of region."""

    first: StepRun
    last: StepRun
    opening: Item
    closing: Item
    steps: int = 0
    tokens: int = 0
    remarked: int = 0  # steps with a remark on their line
    garbled: int = 0
    numbers: int = 0  # tokens that are bare numbers
    digest: int = 0
    forms: set[int] = attrs.field(factory=set)  # their ids
    is_commentary: bool = False
    conventions: Conventions = attrs.field(factory=Conventions)
    _seen: set[Token] = attrs.field(factory=set)

    def add(self, item: Item) -> None:
        line, self.closing = item.line, item
        self.steps += 1
        self.tokens += len(line.tokens)
        self.remarked += line.has_remark
        self.garbled += line.kind is LineKind.GARBLED
        for token in line.tokens:
            self.digest = (self.digest * _BASE + hash(token.meaning)) % _MODULUS
            if token not in self._seen:  # a token that comes again can show nothing new, unless it counts
                self._note_token(token)

    def _note_token(self, token: Token) -> None:
        self.forms.add(id(token.form))
        self.numbers += token.text.isdecimal()
        if token.form and token.numbers:
            self.conventions.add(token, token.form)
        if not (token.text.isdecimal() or self.conventions.labels) and len(self._seen) < _MOST_SEEN:
            self._seen.add(token)

    def extend(self, other: "Candidate") -> None:
        self.last, self.closing = other.last, other.closing
        self.conventions.extend(other.conventions)
        self.forms |= other.forms
        self.digest = (self.digest * pow(_BASE, other.tokens, _MODULUS) + other.digest) % _MODULUS
        for name in "steps", "tokens", "remarked", "garbled", "numbers":
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def holds(self, run: StepRun | None) -> bool:
        if run is None or not self.first.index <= run.index <= self.last.index:
            return False
        return run.region.kind == self.first.region.kind

    @property
    def is_lone_number(self) -> bool:
        """As in \\boxed{7}."""
        return self.tokens == self.numbers == 1

    @property
    def starts_with_count(self) -> bool:
        first = self.opening.line.tokens
        return self.numbers == 1 < self.tokens and len(first) == 1 and first[0].text.isdecimal()

    @property
    def is_mostly_moves(self) -> bool:
        """Whether it is mostly moves, unlike a list of hints or a sentence that opens with one."""
        level: ListLevel | None = self.first.level
        unread = level.size - level.steps if level and level.has_only_steps and self.first is self.last else 0
        return not self.is_lone_number and 2 * (self.tokens - self.garbled) >= self.tokens + unread

    @property
    def rank(self) -> tuple[bool, bool, bool, bool]:
        kind = self.first.region.kind
        is_set_apart = kind != "plain" or self.first.cue is Cue.RETRACTION
        return (
            not self.is_lone_number,
            self.is_mostly_moves or kind in _MARKED_AS_ANSWER,
            not self.is_commentary,
            is_set_apart,
        )


@attrs.define
class AnswerChoice:
    """The answer is the last list of the highest rank, or a later claim that there is no solution."""

    answer: Candidate | None = None
    candidates: int = 0
    is_last: bool = True  # of the candidates
    claim: Item | None = None
    unreadable_answer: Item | None = None  # a marked answer in which nothing can be read
    reply_line: int = 0  # the line at which any thinking ended

    _open: Candidate | None = None  # it may yet go on
    _numbered: tuple[Candidate, Candidate | None, int] | None = None  # the last such, and the survey before it
    _claim_strength: ClaimStrength = ClaimStrength.NONE
    _claimed_after: int = 0  # the index of the last run before the claim

    @classmethod
    def of(cls, events: Iterable[Event]) -> "AnswerChoice":
        choice, piece = cls(), None
        for role, item, run, _ in events:
            if role is Role.STEP and run:
                if piece is None or piece.last is not run:
                    choice._add_piece(piece)
                    piece = Candidate(run, run, item, item)
                piece.add(item)
            elif item.region is REPLY_STARTS:
                choice, piece = cls(reply_line=item.line_number), None
            elif item.region is PLAN_ENDS and piece:
                break
            elif item.line.kind is LineKind.TEXT:
                choice._note_prose(item, run)
        choice._add_piece(piece)
        choice._close()
        choice._weigh_claims()
        return choice

    def _note_prose(self, item: Item, run: StepRun | None) -> None:
        strength = cues.claim_in(item.line.text)
        if strength and item.region.kind in _MARKED_AS_ANSWER:
            strength = ClaimStrength.MARKED
        after = run.index if run else 0
        if strength and (
            strength >= self._claim_strength or (strength > ClaimStrength.LOOSE and after > self._claimed_after)
        ):
            self.claim, self._claim_strength, self._claimed_after = item, strength, after
        elif item.region.kind == "tag" and not item.is_title and (not run or run.region is not item.region):
            self.unreadable_answer = item if re.search(r"[\d>]", item.raw[:200]) else self.unreadable_answer

    def _add_piece(self, piece: Candidate | None) -> None:
        if piece is None:
            return
        run = piece.first
        if run.continues_list and self._numbered and self._numbered[0].first.region.kind == run.region.kind:
            self._open, self.answer, self.candidates = self._numbered  # what came between were remarks
            self._open.extend(piece)
        elif self._open and _goes_on(self._open, piece):
            self._open.extend(piece)
        else:
            self._close()
            self._open = piece
        if run.level:
            self._numbered = self._open, self.answer, self.candidates

    def _close(self) -> None:
        if (new := self._open) is None:
            return
        best, self._open = self.answer, None
        is_marked = new.first.region.kind in _MARKED_AS_ANSWER
        new.is_commentary = not is_marked and (new.first.cue is Cue.COMMENTARY or bool(best and _recalls(new, best)))
        self.candidates += not new.is_lone_number or not self.candidates
        if best is None or new.rank > best.rank or (new.rank == best.rank and not new.is_commentary):
            self.answer = new
        self.is_last = self.answer is new or (self.is_last and new.is_lone_number)

    def _weigh_claims(self) -> None:
        answer = self.answer
        if answer and self.claim and answer.is_mostly_moves and not answer.is_commentary:
            needed = ClaimStrength.MARKED if answer.first.region.kind in _MARKED_AS_ANSWER else ClaimStrength.FIRM
            is_later = self._claimed_after >= answer.last.index
            if self._claim_strength < needed or (self._claim_strength == needed and not is_later):
                self.claim = None
        if not answer or (self.unreadable_answer and self.unreadable_answer.line_number <= answer.closing.line_number):
            self.unreadable_answer = None


def _goes_on(earlier: Candidate, piece: Candidate) -> bool:
    """Whether a run is more of the list before it."""
    run, last = piece.first, earlier.last
    if run.cue in (Cue.RETRACTION, Cue.ANSWER, Cue.COMMENTARY):
        return False
    if run.cue is Cue.CONTINUATION and run.region.kind == last.region.kind and run.region.kind in ("plain", "fence"):
        return True
    if run.cue is Cue.SEQUEL:
        opens_alike = piece.opening.line.tokens[0].repeats(earlier.opening.line.tokens[0])
        starts_again = run.restarts or (opens_alike and piece.tokens >= earlier.tokens)
        return not (starts_again or _is_copy(earlier, piece))
    if run.region is not last.region or _is_copy(earlier, piece):
        return False
    if run.cue is Cue.PART:
        return True
    if not run.is_interrupted and run.level and last.level:
        return _style(run) is _style(last) or not piece.opening.after_blank
    if not run.is_interrupted:
        return not (last.level and _is_sentence(piece))
    is_all_ones = any(part.steps > 1 and part.opening.ordinal == part.closing.ordinal for part in (earlier, piece))
    return (is_all_ones or not run.restarts) and _style(run) is _style(last)


def _style(run: StepRun) -> MarkerStyle | None:
    return run.level.style if run.level else None


def _is_sentence(piece: Candidate) -> bool:
    return piece.remarked + piece.garbled >= piece.steps and len(piece.opening.raw) > 40


def _is_copy(earlier: Candidate, piece: Candidate) -> bool:
    """The same moves; or as many, in another notation."""
    is_reworded = not earlier.forms & piece.forms and not piece.opening.line.tokens[0].half
    return earlier.tokens == piece.tokens > 1 and (earlier.digest == piece.digest or is_reworded)


def _recalls(new: Candidate, best: Candidate) -> bool:
    """Whether a list that nothing announces only talks of part of an earlier one."""
    if new.first.cue in (Cue.ANSWER, Cue.RETRACTION) or new.tokens >= best.tokens or not best.is_mostly_moves:
        return False
    if new.tokens == 1 and new.opening.line.tokens[0].meaning == best.closing.line.tokens[-1].meaning:
        return True
    return new.first.region.kind == "plain" and 2 * (new.remarked + new.garbled) >= new.steps
