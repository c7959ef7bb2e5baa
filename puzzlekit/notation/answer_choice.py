"""The first pass over a reply: chooses which of its lists is the answer, by the text alone.

A *run* is a series of steps with only remarks between them. Runs are joined into *candidates*, each of which is one
whole list of moves. Only counts and a hash are kept of a candidate's moves, so memory does not grow with its length.
"""

import re
from collections.abc import Iterable

import attrs

from puzzlekit.model.forms import Form
from puzzlekit.notation import cues
from puzzlekit.notation.cues import ClaimStrength, Cue
from puzzlekit.notation.fields import PLACES
from puzzlekit.notation.line_classifier import LineKind
from puzzlekit.notation.list_parser import Event, Role, StepRun
from puzzlekit.notation.markers import MarkerStyle
from puzzlekit.notation.outline import Item
from puzzlekit.notation.regions import MARKED_AS_ANSWER, PLAN_ENDS, REPLY_STARTS
from puzzlekit.notation.tokens import Token

_MOST_SEEN = 1000  # distinct tokens that a candidate remembers
# A rolling hash of a list's moves shows whether a later list is a copy of it.
_BASE = 1_000_003
_MODULUS = (1 << 61) - 1


@attrs.define
class Conventions:
    """Evidence of whether a list numbers places (such as pegs) from 0 or 1, and of whether labels name steps or items.

    A *label* is a number before a move, as in "2: A -> B".
    """

    numbering: Form | None = None  # the first form that gave a place by its number
    has_zero: bool = False  # some place has the number 0
    has_count: bool = False  # some place's number equals the number of places
    labels: int = 0  # how many moves have a label
    first_label: int | None = None  # None unless the labels count up by 1
    greatest_guess: int = 0  # the greatest label that came from a table's column of unknown meaning

    def add(self, token: Token, form: Form) -> None:
        for name, value in token.numbers:
            if name in PLACES and form.places:
                _, place_count, _ = form.places
                self.numbering = self.numbering or form
                self.has_zero |= int(value) == 0
                self.has_count |= int(value) == place_count
            elif name.startswith("label"):
                guess = int(value) if name == "label_guess" else 0
                self.extend(Conventions(labels=1, first_label=int(value), greatest_guess=guess))

    def extend(self, later: "Conventions") -> None:
        self.numbering = self.numbering or later.numbering
        self.has_zero |= later.has_zero
        self.has_count |= later.has_count
        self.greatest_guess = max(self.greatest_guess, later.greatest_guess)
        if not self.labels:
            self.first_label = later.first_label
        elif later.labels and (self.first_label is None or later.first_label != self.first_label + self.labels):
            self.first_label = None
        self.labels += later.labels


@attrs.define(eq=False)
class Candidate:
    """One list of moves. It consists of those runs from `first` to `last` that lie in the same kind of region."""

    first: StepRun
    last: StepRun
    opening: Item  # the first step
    closing: Item  # the last step
    steps: int = 0
    tokens: int = 0
    remarked: int = 0  # steps with a remark on their line
    garbled: int = 0  # steps that could be read only in part
    numbers: int = 0  # tokens that are bare numbers
    digest: int = 0  # the rolling hash
    forms: set[int] = attrs.field(factory=set)  # the ids of the forms that its tokens use
    is_commentary: bool = False
    conventions: Conventions = attrs.field(factory=Conventions)
    _seen: set[Token] = attrs.field(factory=set)  # for speed: tokens that would show nothing new if they came again

    def add(self, item: Item) -> None:
        line = item.line
        self.closing = item
        self.steps += 1
        self.tokens += len(line.tokens)
        if line.has_remark:
            self.remarked += 1
        if line.kind is LineKind.GARBLED:
            self.garbled += 1
        for token in line.tokens:
            self.digest = (self.digest * _BASE + hash(token.meaning)) % _MODULUS
            if token not in self._seen:
                self._note_token(token)

    def _note_token(self, token: Token) -> None:
        self.forms.add(id(token.form))
        if token.form and token.numbers:
            self.conventions.add(token, token.form)
        # Bare numbers and labels are counted, so those tokens must be noted each time that they come.
        if token.text.isdecimal():
            self.numbers += 1
        elif not self.conventions.labels and len(self._seen) < _MOST_SEEN:
            self._seen.add(token)

    def extend(self, later: "Candidate") -> None:
        self.last = later.last
        self.closing = later.closing
        self.conventions.extend(later.conventions)
        self.forms |= later.forms
        self.digest = (self.digest * pow(_BASE, later.tokens, _MODULUS) + later.digest) % _MODULUS
        self.steps += later.steps
        self.tokens += later.tokens
        self.remarked += later.remarked
        self.garbled += later.garbled
        self.numbers += later.numbers

    def holds(self, run: StepRun | None) -> bool:
        if run is None or not self.first.index <= run.index <= self.last.index:
            return False
        return run.region.kind == self.first.region.kind

    @property
    def is_marked(self) -> bool:
        """Whether the list stands in an answer tag, a plan or a box."""
        return self.first.region.kind in MARKED_AS_ANSWER

    @property
    def is_lone_number(self) -> bool:
        r"""Whether the list is a single number, as in \boxed{7}. That is more likely a count than a move."""
        return self.tokens == self.numbers == 1

    @property
    def starts_with_count(self) -> bool:
        """Whether the first line is the list's only bare number, and so states how many moves follow."""
        first = self.opening.line.tokens
        return self.numbers == 1 and self.tokens > 1 and len(first) == 1 and first[0].text.isdecimal()

    @property
    def is_mostly_moves(self) -> bool:
        """Whether at least half of the list can be read, unlike hints or a sentence that opens with a move."""
        level = self.first.level
        items_without_moves = 0
        if level and level.has_only_steps and self.first is self.last:
            items_without_moves = level.size - level.steps
        return not self.is_lone_number and 2 * (self.tokens - self.garbled) >= self.tokens + items_without_moves

    @property
    def rank(self) -> tuple[bool, bool, bool, bool]:
        """The reasons to take this list for the answer, with the weightiest first. A greater rank wins."""
        is_set_apart = self.first.region.kind != "plain" or self.first.cue is Cue.RETRACTION
        return not self.is_lone_number, self.is_mostly_moves or self.is_marked, not self.is_commentary, is_set_apart


@attrs.define
class AnswerChoice:
    """The outcome of the first pass, which `of` makes.

    `answer` is the list of the highest rank. A tie goes to the later list, unless both are commentary.
    If `claim` or `unreadable_answer` is set, it overrides `answer`.
    """

    answer: Candidate | None = None
    candidates: int = 0  # how many lists the reply holds
    is_last: bool = True  # the answer is the last of them
    claim: Item | None = None  # the line that says that there is no solution
    unreadable_answer: Item | None = None  # a line in a later answer tag that seems to have moves, but cannot be read
    reply_line: int = 0  # the line at which any prompt or thinking ended

    _open: Candidate | None = None  # the latest list, which later runs may still extend
    # The latest list with markers, and `answer` and `candidates` from before it. A later run may resume that list.
    _resumable: tuple[Candidate, Candidate | None, int] | None = None
    _claim_strength: ClaimStrength = ClaimStrength.NONE
    _claimed_after: int = 0  # the index of the last run before the claim

    @classmethod
    def of(cls, events: Iterable[Event]) -> "AnswerChoice":
        choice = cls()
        piece = None  # a candidate of just the current run
        for role, item, run, _ in events:
            if role is Role.STEP and run:
                if piece is None or piece.last is not run:
                    choice._add_piece(piece)
                    piece = Candidate(run, run, item, item)
                piece.add(item)
            elif item.region is REPLY_STARTS:
                choice = cls(reply_line=item.line_number)
                piece = None
            elif item.region is PLAN_ENDS and piece:
                break
            elif item.line.kind is LineKind.TEXT:
                choice._note_prose(item, run)
        choice._add_piece(piece)
        choice._close()
        choice._weigh_claims()
        return choice

    def _note_prose(self, item: Item, run: StepRun | None) -> None:
        """Records a claim that there is no solution, or unreadable moves in an answer tag."""
        strength = cues.claim_in(item.line.text)
        if strength and item.region.kind in MARKED_AS_ANSWER:
            strength = ClaimStrength.MARKED
        after = run.index if run else 0
        is_firm_after_new_moves = strength > ClaimStrength.LOOSE and after > self._claimed_after
        if strength and (strength >= self._claim_strength or is_firm_after_new_moves):
            self.claim = item
            self._claim_strength = strength
            self._claimed_after = after
        elif item.region.kind == "tag" and not item.is_title:
            tag_has_steps = run is not None and run.region is item.region
            if not tag_has_steps and re.search(r"[\d>]", item.raw[:200]):  # a number or an arrow
                self.unreadable_answer = item

    def _add_piece(self, piece: Candidate | None) -> None:
        """Adds a finished run to an earlier list, or begins a new list with it."""
        if piece is None:
            return
        run = piece.first
        if run.continues_list and self._resumable and self._resumable[0].first.region.kind == run.region.kind:
            self._open, self.answer, self.candidates = self._resumable  # any lists in between were only remarks
            self._open.extend(piece)
        elif self._open and _goes_on(self._open, piece):
            self._open.extend(piece)
        else:
            self._close()
            self._open = piece
        if run.level:
            self._resumable = self._open, self.answer, self.candidates

    def _close(self) -> None:
        """Ends the open list, and makes it the answer if it beats the answer so far."""
        new, best = self._open, self.answer
        if new is None:
            return
        self._open = None
        if new.is_marked:
            new.is_commentary = False
        else:
            new.is_commentary = new.first.cue is Cue.COMMENTARY or (best is not None and _discusses(new, best))
        if not new.is_lone_number or not self.candidates:
            self.candidates += 1
        if best is None or new.rank > best.rank or (new.rank == best.rank and not new.is_commentary):
            self.answer = new
        self.is_last = self.answer is new or (self.is_last and new.is_lone_number)

    def _weigh_claims(self) -> None:
        """Drops `claim` and `unreadable_answer` unless they are strong and late enough to override the list."""
        answer = self.answer
        if answer and self.claim and answer.is_mostly_moves and not answer.is_commentary:
            needed = ClaimStrength.MARKED if answer.is_marked else ClaimStrength.FIRM
            is_later = self._claimed_after >= answer.last.index
            if self._claim_strength < needed or (self._claim_strength == needed and not is_later):
                self.claim = None
        unreadable = self.unreadable_answer
        if not answer or (unreadable and unreadable.line_number <= answer.closing.line_number):
            self.unreadable_answer = None


def _goes_on(earlier: Candidate, piece: Candidate) -> bool:
    """Whether the run in `piece` continues the list before it."""
    run, last = piece.first, earlier.last
    if run.cue in (Cue.RETRACTION, Cue.ANSWER, Cue.COMMENTARY):
        return False
    if run.cue is Cue.CONTINUATION and run.region.kind == last.region.kind and run.region.kind in ("plain", "fence"):
        return True
    if run.cue is Cue.SEQUEL:  # a second code fence, after only "and then" or the like
        opens_alike = piece.opening.line.tokens[0].repeats(earlier.opening.line.tokens[0])
        starts_again = run.restarts or (opens_alike and piece.tokens >= earlier.tokens)
        return not (starts_again or _is_copy(earlier, piece))
    if run.region is not last.region or _is_copy(earlier, piece):
        return False
    if run.cue is Cue.PART:  # a weaker cue than CONTINUATION, such as "Next:"
        return True
    if not run.is_interrupted and run.level and last.level:
        return _style(run) is _style(last) or not piece.opening.after_blank
    if not run.is_interrupted:
        return not (last.level and _is_sentence(piece))
    # Markdown lets every item be numbered "1.", and then a return to 1 does not mean a new list.
    is_all_ones = any(part.steps > 1 and part.opening.ordinal == part.closing.ordinal for part in (earlier, piece))
    return (is_all_ones or not run.restarts) and _style(run) is _style(last)


def _style(run: StepRun) -> MarkerStyle | None:
    return run.level.style if run.level else None


def _is_sentence(piece: Candidate) -> bool:
    """Whether a run is really prose that opens with a move: it starts with a long line, and no step is only moves."""
    return piece.remarked + piece.garbled >= piece.steps and len(piece.opening.raw) > 40


def _is_copy(earlier: Candidate, piece: Candidate) -> bool:
    """Whether a run has the same moves as the earlier list, or as many moves in another notation."""
    is_reworded = earlier.forms.isdisjoint(piece.forms) and not piece.opening.line.tokens[0].half
    return earlier.tokens == piece.tokens > 1 and (earlier.digest == piece.digest or is_reworded)


def _discusses(new: Candidate, best: Candidate) -> bool:
    """Whether a shorter list, which nothing announces as an answer, only talks about a part of the earlier list."""
    if new.first.cue in (Cue.ANSWER, Cue.RETRACTION) or new.tokens >= best.tokens or not best.is_mostly_moves:
        return False
    if new.tokens == 1 and new.opening.line.tokens[0].meaning == best.closing.line.tokens[-1].meaning:
        return True
    return new.first.region.kind == "plain" and 2 * (new.remarked + new.garbled) >= new.steps
