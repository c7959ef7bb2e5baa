"""A move list in a text, read in two passes so that memory stays flat: a survey, then the moves."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, TextIO

from puzzlekit.model.moves import MoveText
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.text import brief, counted, folded
from puzzlekit.notation.dialects import Token
from puzzlekit.notation.entries import Unreadable, Written
from puzzlekit.notation.layouts import joined, short_lines, untabled
from puzzlekit.notation.lines import Classifier, Kind, Line, resembles
from puzzlekit.notation.replies import Reply
from puzzlekit.notation.survey import PLACES, surveyed

MOST_REPEATS = 10_000
_Numbered = tuple[int, Line]


class Text:
    """Iterate to get the entries of the answer.

    Attributes:
        reading: the conventions that apply, each a word that `--reading` takes.
        rivals: for each of those that nothing settled, the other choice.
        notes: what the user should know about how the text was read. Complete after one whole pass.
    """

    def __init__(
        self,
        open_stream: Callable[[], TextIO],
        classify: Classifier,
        pinned: frozenset[str],
        tick: Callable[[], None],
        *,
        all_moves: bool = False,
    ) -> None:
        """With `all_moves`, no line is passed over as prose."""
        self._tick, self._all_moves = tick, all_moves
        self._open, self._classify, self._dialect = open_stream, classify, classify.dialect
        with open_stream() as stream:
            self._survey, self.candidates = surveyed(self._reply(stream), classify)
        self.reading: list[str] = []
        self.rivals: list[str] = []
        self.notes: dict[str, None] = {}
        self._settle(pinned)
        self._resolver = lru_cache(4096)(self._make_resolver)

    def _reply(self, stream: TextIO) -> Reply:
        lines = short_lines(stream, self._dialect.cut, self._tick)
        return Reply(lines if self._dialect.open else untabled(joined(lines)))

    def _choose(self, pinned: frozenset[str], words: list[str], shown: str | None, doubt: str) -> None:
        """The first word is the custom."""
        self.reading.append(next((word for word in words if word in pinned), shown or words[0]))
        if not pinned.intersection(words):
            rivals = [word for word in words if word != self.reading[-1]]
            self.rivals += rivals
            if not shown:
                self.notes[f"{doubt} It is read as {words[0]}; --reading {rivals[0]} changes that."] = None

    def _settle(self, pinned: frozenset[str]) -> None:
        if not (survey := self._survey):
            return
        if survey.numbering and survey.numbering.places:
            word, _, first = survey.numbering.places
            shown = "from-0" if survey.has_zero else "from-1" if survey.has_count else None
            doubt = f"The list does not show whether {word}s are numbered from 0 or from 1."
            self._choose(pinned, [f"from-{first}", f"from-{1 - first}"], shown, doubt)
        if survey.labels:
            items = len(getattr(self._dialect.task, "kinds", ()))
            shown = "items" if not survey.labels_count_up else "steps" if survey.labels > items else None
            self._choose(pinned, ["items", "steps"], shown, "The numbers before the moves may name items or steps.")
        if self._dialect.rivals:
            self._choose(pinned, self._dialect.rivals, self._dialect.chosen, "")
        if self.candidates > 1:
            self.notes[f"The text holds {self.candidates} lists of moves. The last is the one judged."] = None

    @property
    def cut_short(self) -> bool:
        """Whether the answer's tag, fence or bracket is never closed."""
        candidate = self._survey and self._survey.candidate
        return bool(candidate and candidate.kind not in ("plain", "revised") and not candidate.closed)

    def _lines(self) -> Iterator[_Numbered]:
        wanted = self._survey.candidate.number if self._survey else None
        with self._open() as stream:
            for number, candidate, text in (reply := self._reply(stream)):
                if reply.plan_ended:
                    return
                if wanted in (None, candidate.number) and (line := self._classify(text)).kind is not Kind.NOTHING:
                    yield number, line._replace(kind=Kind.GARBLED) if self._all_moves and line.rest else line

    def __iter__(self) -> Iterator[Move]:
        if self._dialect.open:
            return self._open_entries()
        return self._paired() if self._survey else self._nothing()

    def _nothing(self) -> Iterator[Move]:
        task, garbled = self._dialect.task, (pair for pair in self._lines() if pair[1].kind is Kind.GARBLED)
        if first := next(garbled, None):
            yield self._unreadable(*first)
        elif not task.is_goal(task.start):
            first = next(self._lines(), None)
            seen = f" Line {first[0]} is not one: {brief(first[1].rest)}." if first else ""
            yield Unreadable(f"No moves were found.{seen}{self._example()}", "no_moves")

    def _open_entries(self) -> Iterator[Move]:
        """Any text may name a move of this puzzle, so only a title is passed over."""
        began = False
        for _, line in self._lines():
            yield from (token.move for token in line.tokens)
            began = began or bool(line.tokens)
            if line.rest and (began or not self._survey or self._dialect_resembles(line.rest)):
                yield MoveText(line.rest)

    def _dialect_resembles(self, text: str) -> bool:
        return any(resembles(text, sample) for sample in self._dialect.samples[:200])

    def _example(self) -> str:
        return "".join(f" Moves look like {brief(text)}." for text in self._dialect.samples[:1])

    def _unreadable(self, number: int, line: Line) -> Unreadable:
        return Unreadable(f"Line {number} is not a move: {brief(line.rest)}.{self._example()}")

    def _tokens(self) -> Iterator[Token | Unreadable]:
        assert self._survey is not None
        waiting: deque[_Numbered] = deque(maxlen=50)  # the lines since the last move
        held: tuple[Token, ...] = ()  # the last line of moves, which may prove to be cut short
        stated, count, previous, earlier, last_line = None, 0, "", "", 0
        for number, line in self._lines():
            if stated is None and not count and self._survey.starts_with_count and line.tokens:
                stated = line.tokens[0].text
                continue
            if line.kind is Kind.NUMBER and not count:
                stated = line.rest
                continue
            if line.tokens:
                yield from held
                for gap in waiting:
                    if self._is_suspect(gap[1], previous or line.tokens[0].text, between=count > 0):
                        yield self._unreadable(*gap)
                    else:
                        self._note_skipped(*gap)
                waiting.clear()
                count, held = count + len(line.tokens), line.tokens
                earlier, previous, last_line = previous, line.tokens[-1].text, number
            if line.kind is not Kind.MOVES:
                if len(waiting) == waiting.maxlen and self._is_suspect(waiting[0][1], previous, between=count > 0):
                    yield from held
                    yield self._unreadable(*waiting[0])
                    held = ()
                waiting.append((number, line))
        # `1 1 3` cut to `1 1` still reads as a move.
        only_numbers = len(held) == 1 and not waiting and (previous + earlier).replace(" ", "").isdecimal()
        if only_numbers and previous.count(" ") < earlier.count(" "):
            waiting.append((last_line, Line(Kind.GARBLED, rest=previous)))
            held, count, previous = (), count - 1, earlier
        yield from held
        for gap in waiting:
            is_last = gap is waiting[-1]
            if gap[1].kind is Kind.NUMBER and (gap[1].rest == str(count) or not self._is_cut(gap[1].rest, previous)):
                stated = stated or gap[1].rest
            elif is_last and self._is_cut(gap[1].rest, previous):
                yield Unreadable(f"The list is cut off in line {gap[0]}, at {brief(gap[1].rest)}.", "cut_off")
            elif self._is_suspect(gap[1], previous, between=False):
                yield self._unreadable(*gap)
            else:
                self._note_skipped(*gap)
        if stated is not None and stated.lstrip("0") != str(count).lstrip("0"):
            self.notes[f"The count line says {stated[:30]}, but the list has {counted(count, 'move')}."] = None

    def _note_skipped(self, number: int, line: Line) -> None:
        if line.kind is Kind.DOUBTFUL and len(self.notes) < 10 and self._dialect.mentions_move(folded(line.rest)):
            self.notes[f"Line {number} mentions a move, but is read as prose: {brief(line.rest)}."] = None

    @staticmethod
    def _is_suspect(line: Line, neighbour: str, *, between: bool) -> bool:
        return line.kind is Kind.GARBLED or (between and line.kind is not Kind.PROSE) or resembles(line.rest, neighbour)

    def _is_cut(self, text: str, model: str) -> bool:
        """Whether the text is the beginning of a move: the end of the move before it would complete it."""
        if text.strip(" ,])") in ("...", "…"):
            return True
        for start in range(1, min(len(model), 100)) if len(text) < 200 else ():
            line = self._classify(text + model[start:])
            if line.kind is Kind.MOVES and len(line.tokens) == 1 and _same_shape(line.tokens[0].text, model):
                return True
        return False

    def _paired(self) -> Iterator[Move]:
        first: Token | None = None
        for token in self._tokens():
            if isinstance(token, Unreadable):
                yield token
            elif token.form is None:
                yield token.move
            elif (token.form.half == "second") != (first is not None):
                problem = f"{brief(first.text)} is not finished" if first else f"{brief(token.text)} has no first half"
                yield Written(partial(_refuse, problem))
                first = None
            elif token.form.half == "first":
                first = token
            else:
                yield from repeat(
                    *self._resolver(token._replace(groups=first.groups + token.groups) if first else token)
                )
                first = None
        if first:
            yield Unreadable(f"The list ends in the middle of a move, after {brief(first.text)}.", "cut_off")

    def _make_resolver(self, token: Token) -> tuple[Written, int]:
        assert token.form is not None
        groups: dict[str, Any] = dict(token.groups)
        if not 0 < (times := int(groups.pop("times", "")[:9] or 1)) <= MOST_REPEATS:
            return Written(partial(_refuse, f"a move can be repeated from 1 to {MOST_REPEATS} times")), 1
        if "steps" in self.reading:
            groups = {name: value for name, value in groups.items() if not name.startswith("label")}
        for name in PLACES if token.form.places else ():
            if token.form.places and groups.get(name, "").isdecimal():
                (word, count, _), first = token.form.places, int("from-1" in self.reading)
                if not 0 <= (place := int(groups[name]) - first) < count:
                    problem = (
                        f"there is no {word} {groups[name]}: they are numbered from {first} to {count - 1 + first}"
                    )
                    return Written(partial(_refuse, problem)), 1
                groups[name] = place
        return Written(partial(token.form.read, **groups)), times


def _refuse(problem: str, state: State) -> Move:
    raise ValueError(problem)


def _same_shape(one: str, other: str) -> bool:
    return one.count(" ") == other.count(" ") or one.count(",") == other.count(",") > 0
