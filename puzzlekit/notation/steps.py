"""The second pass: the tokens of the chosen list. A line that may be one of its steps is never passed over."""

from collections import deque
from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.model.moves import MoveText
from puzzlekit.model.text import brief, counted, folded, shorten
from puzzlekit.notation import cues
from puzzlekit.notation.cues import Cue
from puzzlekit.notation.entries import Unreadable
from puzzlekit.notation.lines import LineClassifier, LineKind
from puzzlekit.notation.lists import Event, Role
from puzzlekit.notation.neighbours import AdjacentLines, has_lost_a_number
from puzzlekit.notation.outline import Item
from puzzlekit.notation.regions import PLAN_ENDS
from puzzlekit.notation.survey import Candidate
from puzzlekit.notation.tokens import Token

_MOST_WAITING, _MOST_NOTES = 50, 10


class AnswerSteps:
    """Iterate to get the tokens, and an `Unreadable` for each step that has none. `notes` fills up meanwhile."""

    def __init__(
        self, events: Iterable[Event], answer: Candidate, classify: LineClassifier, notes: dict[str, None]
    ) -> None:
        self._events, self._answer, self._classify, self._notes = events, answer, classify, notes
        self._scanner = classify.scanner
        self._adjacent = AdjacentLines(classify)
        self._token_count, self._stated_count = 0, ""  # the tokens so far, and what a count line says

    def __iter__(self) -> Iterator[Token | Unreadable]:
        answer, kind = self._answer, self._answer.first.region.kind
        waiting: deque[Event] = deque(maxlen=_MOST_WAITING)  # the other lines since the last step
        held: tuple[Token, ...] = ()  # the last step's, which may yet get an echo or prove to be cut short
        last: Item | None = None
        earlier: Item | None = None
        held_run = None
        for event in self._events:
            role, item, run, level = event
            if item.region is PLAN_ENDS and last:
                break
            if role is Role.OTHER:
                if item.region.kind != kind or (item.line.kind is LineKind.NOTHING and not item.line.as_moves):
                    continue
                if len(waiting) == _MOST_WAITING and last:
                    is_inside = last.line_number < answer.closing.line_number
                    oldest = waiting[0].item
                    if self._adjacent.is_step(waiting[0], last, between=is_inside, touching=not oldest.after_blank):
                        yield from held
                        yield self._as_unknown_step(oldest)
                        held = ()
                    elif not is_inside:
                        break
                waiting.append(event)
            elif run is not held_run and not answer.holds(run):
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
                held, held_run, earlier, last = item.line.tokens, run, last, item
                self._token_count += len(held)
        assert last is not None
        yield from self._ending(held, last, earlier, waiting)
        if self._stated_count and self._stated_count.lstrip("0") != str(self._token_count).lstrip("0"):
            self._note(
                f"The count line says {self._stated_count[:30]}, but the list has {counted(self._token_count, 'move')}."
            )

    def _with_restatement(self, token: Token, under: Item) -> Token:
        if under.line.tokens:
            return attrs.evolve(token, restatement=under.line.tokens[0])
        return self._classify.with_remark(token, folded(under.raw))

    def _beside(self, waiting: Iterable[Event], step: Item) -> list[Event]:
        """The lines in the step's region, less the restated states."""
        events = (event for event in waiting if event.item.region is step.region)
        return [event for event in events if not event.item.line.as_moves or self._adjacent.is_step(event, step)]

    def _before(self, waiting: Iterable[Event], first: Item) -> Iterator[Token | Unreadable]:
        others = self._beside(waiting, first)
        if others and others[-1].item.line.kind is LineKind.NUMBER:
            self._stated_count = others.pop().item.raw
        touching, found = not first.after_blank, list[Item]()
        is_announced = self._answer.first.cue in (Cue.ANSWER, Cue.RETRACTION)  # then what came before is a draft
        rows = [] if is_announced else self._adjacent.rows_of_symbols(others, first)
        for nearness, event in enumerate(reversed(others)):
            is_near = nearness == len(found)
            if (
                self._adjacent.is_listed(event)
                or event.item in rows
                or (is_near and self._adjacent.is_step(event, first, touching=touching, leading=True))
            ):
                found.append(event.item)
            elif is_near:
                self._note_skipped(event.item, touching=False)
            touching &= not event.item.after_blank
        yield from (self._as_unknown_step(item) for item in reversed(found))

    def _between(self, waiting: Iterable[Event], last: Item, after: Item) -> Iterator[Token | Unreadable]:
        for event in waiting:
            touching = not event.item.after_blank and not after.after_blank
            if self._adjacent.is_step(event, last, between=True, touching=touching):
                yield self._as_unknown_step(event.item)
            else:
                self._note_skipped(event.item, touching=touching and not last.style)

    def _ending(
        self, held: tuple[Token, ...], last: Item, earlier: Item | None, waiting: deque[Event]
    ) -> Iterator[Token | Unreadable]:
        others = self._beside(waiting, last)
        if earlier and not others and has_lost_a_number(last, earlier):
            yield _cut_off(last)
            return
        yield from held
        model = last.line.tokens[-1].text
        if last.line.kind is not LineKind.MOVES:
            is_cut = not others and self._adjacent.is_cut(last.raw, [model, *([earlier.raw] if earlier else [])])
            yield _cut_off(last) if is_cut else unreadable(last, self._classify)
        is_near, touching = True, True
        rows = self._adjacent.rows_of_symbols(others, last)
        for event in others:
            item, is_final = event.item, event is others[-1]
            touching &= not item.after_blank
            is_cut = (
                is_near
                and is_final
                and item.line.kind is not LineKind.ELIDED
                and self._adjacent.is_cut_step(item, last)
            )
            if (
                item.line.kind is LineKind.NUMBER
                and not item.style
                and (item.raw == str(self._token_count) or not is_cut)
            ):
                self._stated_count = self._stated_count or item.raw
            elif is_cut:
                yield _cut_off(item)
            elif cues.closes(item.line.text):
                is_near = False
                if self._adjacent.is_listed(event):
                    self._note_skipped(item, touching=True)
            elif (
                self._adjacent.is_listed(event)
                or item in rows
                or (is_near and self._adjacent.is_step(event, last, touching=touching))
            ):
                yield self._as_unknown_step(item)
            elif is_near:
                self._note_skipped(item, touching=False)
                is_near = not item.is_title and self._classify.is_statement(item.line.text)

    def _as_unknown_step(self, item: Item) -> Token | Unreadable:
        if self._scanner.accepts_any_text and item.line.kind is not LineKind.ELIDED:
            return Token(item.raw, None, move=MoveText(item.raw))
        return unreadable(item, self._classify)

    def _note_skipped(self, item: Item, *, touching: bool) -> None:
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
    if item.line.kind is LineKind.ELIDED:
        return Unreadable(f"The list leaves moves out in line {item.line_number}.", "cut_off")
    text = item.raw
    if item.line.tokens and len(text) > 80:  # the fault comes after them
        at = 0
        for token in item.line.tokens:
            at = found + len(token.text) if (found := text.find(token.text, at)) >= 0 else at
        text = text[at:].lstrip(",; ") or text
    return Unreadable(f"Line {item.line_number} is not a move: {brief(text)}.{example_sentence(classify)}")


def example_sentence(classify: LineClassifier) -> str:
    text = next(iter(classify.scanner.own.samples), None)
    return "" if text is None else f" Moves look like this: {shorten(text)}."


def _cut_off(item: Item) -> Unreadable:
    return Unreadable(f"The list is cut off in line {item.line_number}, at {brief(item.raw[-40:])}.", "cut_off")
