"""The answer in a text. A text is cut into parts, one list is chosen, and then its steps are read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TextIO

from puzzlekit.model.moves import MoveText
from puzzlekit.model.puzzle import Move
from puzzlekit.model.text import brief, folded
from puzzlekit.notation.entries import Entries, Unreadable
from puzzlekit.notation.layouts import joined, short_lines
from puzzlekit.notation.likeness import is_wordy
from puzzlekit.notation.lines import LineClassifier, LineKind
from puzzlekit.notation.lists import Event, ListParser, Role
from puzzlekit.notation.markers import MarkerStyle
from puzzlekit.notation.outline import Item, Outline
from puzzlekit.notation.regions import Regions
from puzzlekit.notation.state_lists import moves_between
from puzzlekit.notation.steps import AnswerSteps, example_sentence, unreadable
from puzzlekit.notation.survey import AnswerChoice, Candidate
from puzzlekit.notation.templates import inferred
from puzzlekit.notation.tokens import Token
from puzzlekit.notation.transcripts import Transcript
from puzzlekit.notation.wording import ReadingContext

MOST_HELD = 1 << 19  # characters, about; a longer text is cut up afresh for each pass, so that memory stays flat
_LINE_WEIGHT = 32  # what it takes to hold a line, in characters
_LINES_COMPARED = 2000  # for a template


class _ParsedText:
    """A text as one classifier sees it."""

    def __init__(self, open_stream: Callable[[], TextIO], classify: LineClassifier, tick: Callable[[], None]) -> None:
        self._open, self.classify, self._tick = open_stream, classify, tick
        self._held: list[Event] | None = []
        self.choice = AnswerChoice.of(self._holding())

    @property
    def is_short(self) -> bool:
        return self._held is not None

    def _holding(self) -> Iterator[Event]:
        room = MOST_HELD
        for event in self._events():
            if self._held is not None:
                self._held.append(event)
                if (room := room - _LINE_WEIGHT - len(event.item.raw)) < 0:
                    self._held = None
            yield event

    def __iter__(self) -> Iterator[Event]:
        return self._events() if self._held is None else iter(self._held)

    def _events(self) -> Iterator[Event]:
        classify, scanner = self.classify, self.classify.scanner
        with self._open() as stream:
            lines = classify.states.with_grids_joined(short_lines(stream, scanner.cut, self._tick))
            regions = Regions(lines if scanner.accepts_any_text else joined(lines), Transcript(scanner.own.opens_move))
            yield from ListParser(Outline(regions, classify), classify)

    @property
    def move_list(self) -> Candidate | None:
        answer = self.choice.answer
        return answer if answer and answer.is_mostly_moves else None

    def other_items(self) -> Iterator[Item]:
        """The lines after any thinking that hold no moves, or more than moves."""
        items = (event.item for event in self if event.item.line_number >= self.choice.reply_line)
        return (item for item in items if item.line.kind not in (LineKind.MOVES, LineKind.NOTHING))


class TextAnswer:
    """Iterate to get the entries of the answer.

    Attributes:
        reading: the conventions that apply, each a word that `--reading` takes; and any template.
        rivals: for each of those words that nothing settled, the other choice.
        notes: what the user should know about how the text was read. Complete after one whole pass.
    """

    def __init__(
        self,
        open_stream: Callable[[], TextIO],
        context: ReadingContext,
        tick: Callable[[], None],
        *,
        all_moves: bool,
        printed: Entries | None,
    ) -> None:
        """With `all_moves`, no line is passed over as prose. `printed` gives the moves of a verbatim text."""
        self._context = context
        self._all_moves = all_moves
        self._printed = printed
        self.reading: list[str] = []
        self.rivals: list[str] = []
        self.notes: dict[str, None] = {}
        self._parsed, template = _ParsedText(open_stream, context.classify, tick), context.wording.template
        is_free = not template and not printed
        if is_free and (states := self._as_states(open_stream, tick)):
            self._parsed = states
            self.notes["The list is read as states, each one move from the last."] = None
        elif is_free and (found := self._by_template(open_stream, tick)):
            self._parsed, template = found
            self.notes[f"The lines are read as {brief(template)}; --template changes that."] = None
        self._choice = self._parsed.choice
        self.candidates = 1 if printed else self._choice.candidates
        self._entries = None
        if self._choice.answer and not self._choice.claim:
            self._choose_conventions(self._choice.answer)
            self.reading += [template] if template else []
            if self._parsed.is_short:
                self._entries = list(self._read())

    def _as_states(self, open_stream: Callable[[], TextIO], tick: Callable[[], None]) -> _ParsedText | None:
        """Where there are no moves, or what passes for the first of them is a state."""
        states, moves = self._context.states, self._parsed.move_list
        if moves and not (moves.opening.line.as_moves or states.begins_with_start(moves.opening.raw)):
            return None
        if not moves and not any(states.may_show(event.item.raw) for event in self._parsed):
            return None
        parsed = _ParsedText(open_stream, self._context.classify_states, tick)
        if (
            not (listed := parsed.move_list)
            or listed.tokens < 2
            or not states.can_begin(listed.opening.line.tokens[0].move)
        ):
            return None
        return parsed if moves is None or listed.steps >= moves.steps else None

    def _by_template(
        self, open_stream: Callable[[], TextIO], tick: Callable[[], None]
    ) -> tuple[_ParsedText, str] | None:
        moves = self._parsed.move_list
        if (moves and moves.tokens > 1) or not (fields := self._context.scanner.fields):
            return None
        lines = (line for item in self._parsed.other_items() if not item.is_title for line in item.raw.split("\n"))
        if not (template := inferred(islice(lines, _LINES_COMPARED), fields)):
            return None
        parsed = _ParsedText(open_stream, self._context.by_template(template), tick)
        if not (listed := parsed.move_list) or listed.tokens < 2 or (moves and moves.rank > listed.rank):
            return None
        return parsed, template

    def _choose_convention(self, words: list[str], shown: str | None, doubt: str) -> None:
        """The first word is the custom."""
        pinned = self._context.wording.reading
        self.reading.append(next((word for word in words if word in pinned), shown or words[0]))
        if not pinned.intersection(words):
            rivals = [word for word in words if word != self.reading[-1]]
            self.rivals += rivals
            if not shown:
                self.notes[f"{doubt} It is read as {words[0]}; --reading {rivals[0]} changes that."] = None

    def _choose_conventions(self, answer: Candidate) -> None:
        scanner, shows = self._parsed.classify.scanner, answer.conventions
        if shows.numbering and shows.numbering.places and not self._context.wording.names:
            word, _, first = shows.numbering.places
            shown = "from-0" if shows.has_zero else "from-1" if shows.has_count else None
            doubt = f"The list does not show whether {word}s are numbered from 0 or from 1."
            self._choose_convention([f"from-{first}", f"from-{1 - first}"], shown, doubt)
        if shows.labels:
            items = len(getattr(scanner.task, "kinds", ()))
            shown = "steps" if shows.labels > items else None
            if shows.first_label not in (0, 1) or (answer.opening.style is MarkerStyle.NUMBER and not items):
                shown = "items"
            if shows.greatest_guess > items or (shows.greatest_guess and shows.first_label in (0, 1)):
                shown = "steps"
            self._choose_convention(["items", "steps"], shown, "The numbers before the moves may name items or steps.")
        if scanner.rivals and self._parsed.classify is self._context.classify:
            self._choose_convention(scanner.rivals, scanner.chosen, "")
        if self.candidates > 1:
            which = "The last" if self._choice.is_last else f"That from line {answer.opening.line_number}"
            self.notes[f"The text holds {self.candidates} lists of moves. {which} is the one judged."] = None

    @property
    def is_short(self) -> bool:
        return self._parsed.is_short

    @property
    def cut_short(self) -> bool:
        """Whether the answer's tag, fence or bracket is never closed."""
        region = self._choice.answer.last.region if self._choice.answer else None
        return bool(not self._printed and region and region.kind not in ("plain", "plan") and not region.closed)

    def __iter__(self) -> Iterator[Move]:
        return self._read() if self._entries is None else iter(self._entries)

    def _read(self) -> Iterator[Move]:
        choice, classify = self._choice, self._parsed.classify
        if self._printed:
            yield from self._printed()
        elif choice.claim:
            yield Unreadable("The answer says that there is no solution.", "claims_unsolvable")
        elif choice.unreadable_answer:
            yield unreadable(choice.unreadable_answer, classify)
        elif choice.answer is None:
            yield from self._without_list()
        else:
            tokens: Iterable[Token | Unreadable] = AnswerSteps(self._parsed, choice.answer, classify, self.notes)
            if self._all_moves:
                tokens = self._every_line()
            if classify is self._context.classify_states:
                tokens = moves_between(tokens, self._context.states)
            resolver = self._context.resolver(int("from-1" in self.reading), "steps" in self.reading)
            yield from resolver.entries(tokens)

    def _every_line(self) -> Iterator[Token | Unreadable]:
        for role, item, _, _ in self._parsed:
            yield from item.line.tokens if role is Role.STEP else ()
            if item.line.kind not in (LineKind.MOVES, LineKind.NOTHING):
                yield unreadable(item, self._parsed.classify)

    def _without_list(self) -> Iterator[Move]:
        classify, task = self._parsed.classify, self._context.scanner.task
        items = [item for item in islice(self._parsed.other_items(), _LINES_COMPARED) if not item.is_title]
        if classify.scanner.accepts_any_text:  # any text may name a move
            yield from (MoveText(item.raw) for item in items)
            return
        items = [item for item in items if not classify.is_statement(item.line.text)]
        garbled = (item for item in items if len(item.raw) < 80 and item.line.kind is not LineKind.NUMBER)
        if first := next((item for item in garbled if classify.looks_like_move(folded(item.raw))), None):
            reason = unreadable(first, classify).reason
            yield Unreadable(reason + " --template and --names set other words." * is_wordy(first.raw))
        elif not task.is_goal(task.start):
            seen = f" Line {items[0].line_number} is not one: {brief(items[0].raw)}." if items else ""
            yield Unreadable(f"No moves were found.{seen}{example_sentence(classify)}", "no_moves")
