"""What a user has pinned of how moves are written, and the classifiers that follow from it."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import attrs

from puzzlekit.model.errors import UsageError, suggestion
from puzzlekit.model.forms import Form
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief, counted, folded
from puzzlekit.notation.dialects import MoveScanner
from puzzlekit.notation.encoding import check_encoding
from puzzlekit.notation.fields import PLACES
from puzzlekit.notation.lines import LineClassifier
from puzzlekit.notation.resolving import Resolver
from puzzlekit.notation.state_lists import StateClassifier
from puzzlekit.notation.states import StateRecognizer
from puzzlekit.notation.templates import form_for

_RIVALS = ("from-0", "from-1"), ("items", "steps"), ("blank", "tile")


class Wording(NamedTuple):
    """The arguments `reading`, `names`, `template` and `encoding` of a verb."""

    reading: frozenset[str] = frozenset()
    names: tuple[str, ...] = ()
    template: str | None = None
    encoding: str | None = None

    @classmethod
    def of(
        cls,
        reading: str | Iterable[str] | None,
        names: str | Iterable[str] | None,
        template: str | None,
        encoding: str | None = None,
    ) -> "Wording":
        """A result's `reading` may be given back whole, with its template."""
        check_encoding(encoding)
        words = _listed(reading)
        template = template or next((word for word in words if "{" in word), None)
        called = tuple(map(folded, _listed(names)))
        if len({name.lower() for name in called}) < len(called):
            raise UsageError(f"The names {brief(', '.join(called))} must all differ.")
        if template is not None and not (isinstance(template, str) and re.search(r"\{\w*\}", template)):
            raise UsageError(
                f"The template {brief(template)} has no slot. Write it like 'from {{source}} to {{target}}'."
            )
        return cls(frozenset(word for word in words if "{" not in word), called, template, encoding)

    def check(self, own: Iterable[str] = ()) -> None:
        """The reading must be of the usual words, or of a puzzle's own."""
        choices = [*_RIVALS, tuple(own)]
        for word in self.reading.difference(*choices):
            raise UsageError(f"There is no reading {brief(word)}. {suggestion(word, dict.fromkeys(chain(*choices)))}")
        for rivals in choices:
            if len(self.reading.intersection(rivals)) > 1:
                raise UsageError(f"Give only one of the readings {' and '.join(rivals)}.")


def _listed(given: str | Iterable[str] | None) -> list[str]:
    parts = re.split("[+,]", given) if isinstance(given, str) else given or ()
    return [word for part in parts if (word := str(part).strip())]


class ReadingContext:
    """All that is needed to read one puzzle's moves under one wording. It remembers the lines that it has met."""

    def __init__(self, puzzle: Puzzle, wording: Wording) -> None:
        self.puzzle, self.wording, task = puzzle, wording, Task.of(puzzle)
        forms = list(task.member("forms"))
        wording.check({form.reading for form in forms if form.reading})
        if wording.names:
            forms = _renamed(forms, wording.names, task.name)
        self.states = StateRecognizer(task)
        self.scanner = MoveScanner(puzzle, forms, wording.reading, pinned=bool(wording.names))
        self.by_template = lru_cache(16)(self._by_template)
        self.classify = (
            self.by_template(wording.template) if wording.template else LineClassifier(self.scanner, self.states)
        )
        self.resolver = lru_cache(4)(lambda first, steps: Resolver(puzzle, wording.names, first, steps))

    def with_samples(self, moves: Mapping[str, Move]) -> "ReadingContext":
        """For one text, whose moves may be missing from the puzzle's sample."""
        own = self.scanner.own
        if self.wording.template or all(map(own.exactly, moves)):
            return self
        wider = ReadingContext(self.puzzle, self.wording)
        wider.scanner.own.samples = own.samples | dict(moves)
        return wider

    def _by_template(self, template: str) -> LineClassifier:
        scanner = MoveScanner(self.puzzle, [form_for(template, self.scanner)], self.wording.reading, pinned=True)
        scanner.fields = self.scanner.fields
        return LineClassifier(scanner, self.states)

    @cached_property
    def classify_states(self) -> LineClassifier:
        return StateClassifier(self.scanner, self.states)


def _renamed(forms: list[Form], names: tuple[str, ...], puzzle: str) -> list[Form]:
    """The forms, with these names allowed wherever a place stands."""
    if not (places := next((form.places for form in forms if form.places), None)):
        raise UsageError(f"{puzzle} has no numbered places to give names to. Leave the names out.")
    if len(names) != places[1]:
        raise UsageError(f"Give {counted(places[1], 'name')}, one for each {places[0]}, not {len(names)}.")
    allowed = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))

    def widened(pattern: str) -> str:
        return re.sub(rf"\(\?P<(?:{'|'.join(PLACES)})>", lambda group: f"{group[0]}{allowed}|", pattern)

    return [attrs.evolve(form, pattern=widened(form.pattern)) if form.places else form for form in forms]
