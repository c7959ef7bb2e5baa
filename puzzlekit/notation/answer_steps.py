"""The second pass over a reply: yields the tokens of the list that was chosen as the answer.

Other lines before, between and after the steps are put to `AdjacentLines`. A line that may be a step is never passed
over: it becomes an `Unreadable`, so that the replay stops there.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.model.moves import MoveText
from puzzlekit.notation import cues
from puzzlekit.notation.adjacent_lines import AdjacentLines, has_lost_a_number
from puzzlekit.notation.answer_choice import Candidate
from puzzlekit.notation.cues import Cue
from puzzlekit.notation.entries import Unreadable
from puzzlekit.notation.line_classifier import LineClassifier, LineKind
from puzzlekit.notation.list_parser import Event, Role
from puzzlekit.notation.outline import Item
from puzzlekit.notation.regions import PLAN_ENDS
from puzzlekit.notation.tokens import Token
from puzzlekit.support.text import brief, counted, folded, shorten

_MOST_WAITING = 50  # lines without moves that are held until the next step
_MOST_NOTES = 10


class AnswerSteps:
    """Iterating yields the answer's tokens, and an `Unreadable` for each step that cannot be read.

    Notes for the user are added to `notes` on the way. That dict serves as an ordered set.
    """

    def __init__(
        self, events: Iterable[Event], answer: Candidate, classify: LineClassifier, notes: dict[str, None]
    ) -> None:
        self._events = events
        self._answer = answer
        self._classify = classify
        self._notes = notes
        self._scanner = classify.scanner
        self._adjacent = AdjacentLines(classify)
        self._token_count = 0
        self._stated_count = ""  # the number of moves, if a line of the reply states it

    def __iter__(self) -> Iterator[Token | Unreadable]:
        answer = self._answer
        region_kind = answer.first.region.kind
        waiting: deque[Event] = deque(maxlen=_MOST_WAITING)  # the lines without moves since the last step
        # The last step's tokens are held back, as a later line may restate them or show that they were cut off.
        held: tuple[Token, ...] = ()
        last: Item | None = None  # the last step
        last_run = None
        earlier: Item | None = None  # the step before the last
        for event in self._events:
            role, item, run, level = event
            if item.region is PLAN_ENDS and last:
                break
            if role is Role.OTHER:
                if item.region.kind != region_kind or (item.line.kind is LineKind.NOTHING and not item.line.as_moves):
                    continue
                if len(waiting) == _MOST_WAITING and last:  # the oldest line is about to drop out, so judge it now
                    is_inside = last.line_number < answer.closing.line_number
                    oldest = waiting[0].item
                    if self._adjacent.is_step(waiting[0], last, between=is_inside, touching=not oldest.after_blank):
                        yield from held
                        yield self._as_unknown_step(oldest)
                        held = ()
                    elif not is_inside:
                        break
                waiting.append(event)
            elif run is not last_run and not answer.holds(run):  # a step of another list
                if run and run.index > answer.last.index:
                    break
                if last is None:
                    waiting.clear()
            elif role is Role.RESTATEMENT:
                if held and not held[-1].restatement:
                    held = (*held[:-1], self._with_restatement(held[-1], item))
            elif last is None and answer.starts_with_count and not self._stated_count:
                self._stated_count = item.line.tokens[0].text
            else:
                if level and level not in self._adjacent.levels:
                    self._adjacent.levels.append(level)
                yield from held
                if last and last.line.kind is not LineKind.MOVES:
                    yield unreadable(last, self._classify)
                if waiting:
                    yield from self._between(waiting, last, item) if last else self._before(waiting, item)
                    waiting.clear()
                earlier, last = last, item
                last_run = run
                held = item.line.tokens
                self._token_count += len(held)
        assert last is not None
        yield from self._ending(held, last, earlier, waiting)
        stated, found = self._stated_count, self._token_count
        if stated and stated.lstrip("0") != str(found).lstrip("0"):
            self._note(f"The text states a count of {stated[:30]}, but the list has {counted(found, 'move')}.")

    def _with_restatement(self, token: Token, restating: Item) -> Token:
        if restating.line.tokens:
            return attrs.evolve(token, restatement=restating.line.tokens[0])
        return self._classify.with_remark(token, folded(restating.raw))

    def _beside(self, waiting: Iterable[Event], step: Item) -> list[Event]:
        """Returns the waiting lines that lie in the step's region, except for restated states."""
        events = (event for event in waiting if event.item.region is step.region)
        return [event for event in events if not event.item.line.as_moves or self._adjacent.is_step(event, step)]

    def _before(self, waiting: Iterable[Event], first: Item) -> Iterator[Token | Unreadable]:
        """Yields an entry for each line before the first step that is meant as a step too."""
        events = self._beside(waiting, first)
        if events and events[-1].item.line.kind is LineKind.NUMBER:
            self._stated_count = events.pop().item.raw
        is_announced = self._answer.first.cue in (Cue.ANSWER, Cue.RETRACTION)  # then what came before is a draft
        rows = [] if is_announced else self._adjacent.rows_of_symbols(events, first)
        touching = not first.after_blank
        missed: list[Item] = []
        for lines_between, event in enumerate(reversed(events)):
            is_adjacent = lines_between == len(missed)  # only steps lie between this line and the first step
            if (
                self._adjacent.is_listed(event)
                or event.item in rows
                or (is_adjacent and self._adjacent.is_step(event, first, touching=touching, leading=True))
            ):
                missed.append(event.item)
            elif is_adjacent:
                self._note_skipped(event.item, touching=False)
            touching = touching and not event.item.after_blank
        for item in reversed(missed):
            yield self._as_unknown_step(item)

    def _between(self, waiting: Iterable[Event], last: Item, following: Item) -> Iterator[Token | Unreadable]:
        """Yields an entry for each line between two steps that is meant as a step too."""
        for event in waiting:
            touching = not event.item.after_blank and not following.after_blank
            if self._adjacent.is_step(event, last, between=True, touching=touching):
                yield self._as_unknown_step(event.item)
            else:
                self._note_skipped(event.item, touching=touching and not last.style)

    def _ending(
        self, held: tuple[Token, ...], last: Item, earlier: Item | None, waiting: deque[Event]
    ) -> Iterator[Token | Unreadable]:
        """Yields the last step's tokens, unless it was cut off, and then the entries for the lines after it."""
        events = self._beside(waiting, last)
        if earlier and not events and has_lost_a_number(last, earlier):
            yield _cut_off(last)
            return
        yield from held
        if last.line.kind is not LineKind.MOVES:
            models = [last.line.tokens[-1].text]
            if earlier:
                models.append(earlier.raw)
            is_cut = not events and self._adjacent.is_cut(last.raw, models)
            yield _cut_off(last) if is_cut else unreadable(last, self._classify)
        yield from self._after(events, last)

    def _after(self, events: list[Event], last: Item) -> Iterator[Token | Unreadable]:
        """Yields an entry for each line after the last step that is meant as a step too."""
        is_adjacent = True  # no prose has come since the last step
        touching = True
        rows = self._adjacent.rows_of_symbols(events, last)
        for event in events:
            item = event.item
            touching = touching and not item.after_blank
            may_be_cut = is_adjacent and event is events[-1] and item.line.kind is not LineKind.ELIDED
            is_cut = may_be_cut and self._adjacent.is_cut_step(item, last)
            is_lone_number = item.line.kind is LineKind.NUMBER and not item.style
            if is_lone_number and (item.raw == str(self._token_count) or not is_cut):
                self._stated_count = self._stated_count or item.raw
            elif is_cut:
                yield _cut_off(item)
            elif cues.closes(item.line.text):
                is_adjacent = False
                if self._adjacent.is_listed(event):
                    self._note_skipped(item, touching=True)
            elif (
                self._adjacent.is_listed(event)
                or item in rows
                or (is_adjacent and self._adjacent.is_step(event, last, touching=touching))
            ):
                yield self._as_unknown_step(item)
            elif is_adjacent:
                self._note_skipped(item, touching=False)
                is_adjacent = not item.is_title and self._classify.is_statement(item.line.text)

    def _as_unknown_step(self, item: Item) -> Token | Unreadable:
        """Returns the entry for a step in which no move was found. If any text may be a move, it is tried as one."""
        if self._scanner.accepts_any_text and item.line.kind is not LineKind.ELIDED:
            return Token(item.raw, None, move=MoveText(item.raw))
        return unreadable(item, self._classify)

    def _note_skipped(self, item: Item, *, touching: bool) -> None:
        """Tells the user of a short line that is passed over as prose, if it touches the steps or mentions a move."""
        if item.line.kind is not LineKind.TEXT or item.is_title or item.has_steps or len(item.raw) > 200:
            return
        if self._classify.is_statement(item.line.text):
            return
        if touching:
            self._note(f"Line {item.line_number} is read as prose: {brief(item.raw)}.")
        elif len(item.raw) < 80 and self._scanner.mentions_move(folded(item.raw)):
            self._note(f"Line {item.line_number} mentions a move, but is read as prose: {brief(item.raw)}.")

    def _note(self, note: str) -> None:
        if len(self._notes) < _MOST_NOTES:
            self._notes[note] = None


def unreadable(item: Item, classify: LineClassifier) -> Unreadable:
    """Returns the entry that reports a line as a gap in the list, or as not being a move."""
    if item.line.kind is LineKind.ELIDED:
        return Unreadable(f"The list leaves moves out in line {item.line_number}.", "cut_off")
    text = item.raw
    if item.line.tokens and len(text) > 80:  # quote a long line from where its readable moves end
        end = 0
        for token in item.line.tokens:
            start = text.find(token.text, end)
            if start >= 0:
                end = start + len(token.text)
        text = text[end:].lstrip(",; ") or text
    return Unreadable(f"Line {item.line_number} is not a move: {brief(text)}.{example_sentence(classify)}")


def example_sentence(classify: LineClassifier) -> str:
    """Returns a sentence for the end of a message, which shows one of the puzzle's moves if any is known."""
    text = next(iter(classify.scanner.own.samples), None)
    return "" if text is None else f" Moves look like this: {shorten(text)}."


def _cut_off(item: Item) -> Unreadable:
    return Unreadable(f"The list is cut off in line {item.line_number}, at {brief(item.raw[-40:])}.", "cut_off")
