"""Tells the steps of a reply's lists from the remarks that hang under them, and from the prose around them."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import attrs

from puzzlekit.model.text import folded
from puzzlekit.notation import cues
from puzzlekit.notation.cues import Cue
from puzzlekit.notation.likeness import refers_to
from puzzlekit.notation.lines import Line, LineClassifier, LineKind
from puzzlekit.notation.markers import MarkerStyle
from puzzlekit.notation.outline import Item
from puzzlekit.notation.regions import PLAN_ENDS, REPLY_STARTS, Region
from puzzlekit.notation.tokens import Token

_MOST_LEVELS, _MOST_TITLES = 12, 6
_MOST_RECALLED = 200  # moves


class Role(Enum):
    STEP = auto()  # it has moves
    RESTATEMENT = auto()  # the step above, in other words
    OTHER = auto()


@attrs.define(eq=False)
class ListLevel:
    """The items that share a kind of marker and a depth."""

    style: MarkerStyle
    indent: int
    is_outermost: bool
    item: Item  # the latest
    size: int = 0
    steps: int = 0
    is_resumed: bool = False  # its numbers go on from an earlier list of steps
    is_spaced: bool = False
    restatement: Token | None = None  # of the latest item

    @property
    def has_only_steps(self) -> bool:
        """Whether every item is a step. Inner bullets mix steps with notes."""
        return bool(self.steps or self.is_resumed) and (self.is_outermost or self.style is not MarkerStyle.BULLET)


@attrs.define(eq=False)
class StepRun:
    """Steps with nothing but remarks between them, and what led up to them. One or more runs make a list."""

    index: int
    region: Region
    level: ListLevel | None
    cue: Cue
    continues_list: bool  # its numbers, or the outer list that holds it, go on from an earlier run
    is_interrupted: bool  # text lies between it and the last run
    restarts: bool  # its numbers


class Event(NamedTuple):
    role: Role
    item: Item
    run: StepRun | None  # the latest
    level: ListLevel | None  # of the item's own marker


class ListParser:
    """Iterate to get an event for each item but the remarks."""

    def __init__(self, items: Iterable[Item], classify: LineClassifier) -> None:
        self._items, self._classify = items, classify
        self._runs = 0
        self._reset()

    def _reset(self) -> None:
        self._levels: list[ListLevel] = []
        self._region: Region | None = None  # of the levels
        self._run: StepRun | None = None
        self._last_step: Item | None = None  # the last step, unless it lay under something
        self._root: ListLevel | None = None  # the outermost level at the last step
        self._last_ordinal: int | None = None  # the number of the last numbered step
        self._titles: deque[Item] = deque(maxlen=_MOST_TITLES)  # since that step
        self._interrupted = self._retracted = False
        self._leads_on = False  # the only text since that step is "and then" or the like
        self._recent: deque[Token] = deque(maxlen=_MOST_RECALLED)  # the latest moves

    def __iter__(self) -> Iterator[Event]:
        heading: tuple[Item, ListLevel | None] | None = None  # it is a step unless steps follow under it
        for item in self._items:
            if item.region is REPLY_STARTS:
                heading = None
                self._reset()
            if item.region is REPLY_STARTS or item.region is PLAN_ENDS:
                yield Event(Role.OTHER, item, self._run, None)
                continue
            if item.line.as_moves and self._is_given_as_moves(item):
                item.line = item.line._replace(kind=LineKind.MOVES, tokens=item.line.as_moves)
            if item.line.kind is LineKind.GARBLED and self._describes_step(item):
                item.line = Line(LineKind.TEXT, text=folded(item.raw).lower())
            if item.line.kind is LineKind.NOTHING and not item.ordinal:
                yield Event(Role.OTHER, item, self._run, None)
                continue
            if heading is None and self._is_next_step(item):
                yield self._next_step(item)
                continue
            level = self._place(item)
            if heading and heading[0] not in self._parents(level):
                yield self._step(*heading)
                heading = None
            elif heading and item.line.tokens and not item.line.has_remark:
                heading[0].line, heading = heading[0].line._replace(tokens=()), None
            above = self._step_above(level) if len(self._levels) > (level is not None) else None
            if above and (role := self._role_under(item, above)) is not Role.STEP:
                if role is Role.OTHER and not item.indent:
                    self._note_prose(item)
                if role:
                    yield Event(role, item, self._run, None)
            elif item.line.tokens and item.is_heading:
                heading = item, level
            elif item.line.tokens:
                yield self._step(item, level)
            else:
                self._note_prose(item)
                if level and level.has_only_steps and item.ordinal is not None:
                    self._last_ordinal = item.ordinal
                yield Event(Role.OTHER, item, self._run, level)
        if heading:
            yield self._step(*heading)

    def _is_given_as_moves(self, item: Item) -> bool:
        """For a line that reads both as a state and as moves: whether it stands where an answer begins."""
        if item.region.kind == "list":
            return True
        if self._classify.states.is_start_or_goal(folded(item.raw)):
            return False
        if item.region.kind in ("tag", "box", "plan") and (self._run is None or self._run.region is not item.region):
            return True
        return self._cue(item) in (Cue.ANSWER, Cue.RETRACTION)

    def _describes_step(self, item: Item) -> bool:
        """Whether a sentence only comments on a move that the list has made, as "R' undoes the first turn" does."""
        if item.style or len(item.line.tokens) != 1:
            return False
        subject = item.line.tokens[0]
        if not cues.describes(folded(item.raw).partition(subject.text)[2].lower()):
            return False
        return any(refers_to(subject, token) for token in self._recent)

    def _is_next_step(self, item: Item) -> bool:
        """The usual case, for speed: a bare move with the same marker as the step on the line before."""
        last = self._last_step
        if last is None or item.line_number != last.line_number + 1 or item.style is not last.style or item.is_heading:
            return False
        is_in_line = item.indent == last.indent and item.region is last.region
        is_in_order = item.ordinal == (None if last.ordinal is None else last.ordinal + 1)
        return is_in_line and is_in_order and item.line.kind is LineKind.MOVES and not item.line.text

    def _next_step(self, item: Item) -> Event:
        self._last_step = item
        self._recent.extend(item.line.tokens)
        if level := self._levels[-1] if item.style else None:
            level.item, level.size, level.steps = item, level.size + 1, level.steps + 1
            self._last_ordinal = self._last_ordinal if item.ordinal is None else item.ordinal
        return Event(Role.STEP, item, self._run, level)

    def _parents(self, level: ListLevel | None) -> list[Item]:
        return [outer.item for outer in self._levels if outer is not level]

    def _place(self, item: Item) -> ListLevel | None:
        """Leaves open the levels that the item lies in, and returns its own."""
        levels = self._levels
        if item.region is not self._region:
            self._region = item.region
            levels.clear()
        if item.style is None:
            if levels and item.indent < levels[0].indent + 2 and self._ends_list(item, levels[0]):
                levels.clear()
            return None
        while levels and not _is_sibling(item, levels[-1]) and not _is_child(item, levels):
            levels.pop()
        if levels and _is_sibling(item, levels[-1]) and _starts_anew(item, levels[-1]):
            levels.pop()
        if not levels or not _is_sibling(item, levels[-1]):
            resumed = item.ordinal is not None and item.ordinal - 1 == self._last_ordinal
            levels[_MOST_LEVELS:] = [ListLevel(item.style, item.indent, not levels, item, is_resumed=resumed)]
        level = levels[-1]
        level.is_spaced |= item.after_blank and level.size > 0
        level.item, level.restatement, level.size = item, None, level.size + (item.line.kind is not LineKind.NOTHING)
        return level

    @staticmethod
    def _ends_list(item: Item, root: ListLevel) -> bool:
        """For a line without a marker. What follows "Step 1" belongs to it until the next title."""
        if root.style is MarkerStyle.ROW or item.is_heading:
            return True
        if root.style is MarkerStyle.STEP or root.item.is_heading:
            several = len(item.line.tokens) > 1 and bool(root.item.line.tokens)
            return item.after_blank and (several or (item.is_title and cues.title_cue(item.line.text) is not Cue.NONE))
        return item.after_blank or (item.is_title and cues.title_cue(item.line.text) is not Cue.NONE)

    def _step_above(self, level: ListLevel | None) -> ListLevel | None:
        return next((outer for outer in self._levels if outer is not level and outer.item.line.tokens), None)

    def _role_under(self, item: Item, above: ListLevel) -> Role | None:
        """Under a step, all is a remark but a bare move that does not restate it."""
        line, step = item.line, above.item.line.tokens[-1]
        is_inside = bool(item.style) or item.indent >= above.indent + 2
        if line.kind is LineKind.ELIDED and not line.tokens:
            return Role.OTHER
        if not line.tokens:
            if line.text.count(" ") < 3 and self._classify.detail_in(line.text):
                return Role.RESTATEMENT
            return None if is_inside else Role.OTHER
        if line.tokens[0].half or step.half:
            is_further = line.tokens[0].half and step.half and line.tokens[0].half != step.half
            is_bare = line.kind is LineKind.MOVES and not (line.has_remark and is_inside) and not line.text
            is_bare &= not (is_inside and cues.narrates(item.raw.lower()))
            if is_further and is_bare:
                above.item = item  # what follows is compared with this
                return Role.STEP
            return Role.RESTATEMENT if is_bare and line.tokens[0].half == step.half else None
        if line.kind is LineKind.GARBLED or line.has_remark:
            is_further = not is_inside and line.tokens[0].form is step.form and line.tokens[0].meaning != step.meaning
            return Role.STEP if is_further and above.style is not MarkerStyle.STEP else None
        first = line.tokens[0]
        if first.form is step.form and (first.meaning != step.meaning or len(line.tokens) > 1):
            is_state = self._classify.is_state(item.raw) and len(line.tokens) > 1
            return None if is_state or (is_inside and len(above.item.line.tokens) > 1) else Role.STEP
        if len(line.tokens) > 1 or len(above.item.line.tokens) > 1 or first.text.isdecimal():
            return None
        if above.restatement and above.restatement.form is first.form and above.restatement.meaning != first.meaning:
            return Role.STEP
        above.restatement = first
        return None if self._classify.is_state(item.raw) else Role.RESTATEMENT

    def _note_prose(self, item: Item) -> None:
        """Notes a line that may say something of the steps to come."""
        if item.line.kind is LineKind.TEXT:
            was_interrupted, self._interrupted = self._interrupted, True
            self._retracted = self._retracted or cues.retracts(item.line.text)
            self._leads_on = cues.leads_on(item.line.text) and self._run is not None and not was_interrupted
            if item.ordinal is not None or item.is_title:
                self._titles.append(item)

    def _cue(self, step: Item) -> Cue:
        """The step's own label counts first, then the nearest title that says anything."""
        label = step.line.text
        if self._retracted or cues.retracts(label):
            return Cue.RETRACTION
        cue = cues.title_cue(label) if label and not step.style else Cue.NONE
        for item in sorted(self._titles, key=lambda item: (not item.is_title, -item.line_number)):
            cue = cues.title_cue(item.line.text) if cue is Cue.NONE else cue
            if (
                cue is Cue.NONE
                and self._run
                and ((item.ordinal or 0) > 1 or self._classify.looks_like_move(item.line.text))
            ):
                cue = Cue.PART
        is_sequel = self._interrupted and self._leads_on and cue in (Cue.NONE, Cue.PART)
        is_next_fence = self._run and self._run.region is not step.region and self._run.region.kind == "fence"
        return Cue.SEQUEL if is_sequel and is_next_fence and step.region.kind == "fence" else cue

    def _step(self, item: Item, level: ListLevel | None) -> Event:
        run, levels, cue = self._run, self._levels, self._cue(item)
        root = levels[0] if levels else None
        is_set_off = self._interrupted or cue is not Cue.NONE or root is not self._root
        if run is None or is_set_off or run.region is not item.region:
            run = self._run = self._new_run(item, level, root, cue)
        is_on_its_own = len(levels) == (level is not None) and not item.is_heading
        self._last_step = item if is_on_its_own else None
        self._recent.extend(item.line.tokens)
        if level:
            level.steps += 1
        if item.ordinal is not None:
            self._last_ordinal = item.ordinal
        for outer in levels:
            outer.item.has_steps |= outer.item is not item
        return Event(Role.STEP, item, run, level)

    def _new_run(self, item: Item, level: ListLevel | None, root: ListLevel | None, cue: Cue) -> StepRun:
        counts_on = item.ordinal is not None and item.ordinal - 1 == self._last_ordinal and item.ordinal > 1
        is_same = level is not None and self._run is not None and level is self._run.level
        continues_list = counts_on or is_same or bool(level and level.is_resumed and level.size > 1 and not level.steps)
        restarts = item.ordinal is not None and self._last_ordinal is not None and not continues_list
        if cue is Cue.NONE and root is not None and root is self._root:
            cue = Cue.PART
        self._runs += 1
        run = StepRun(self._runs, item.region, level, cue, continues_list, self._interrupted, restarts)
        self._root, self._interrupted, self._retracted = root, False, False
        self._titles.clear()
        return run


def _is_sibling(item: Item, level: ListLevel) -> bool:
    if item.style is not level.style:
        return False
    counts_on = item.ordinal is not None and item.ordinal - 1 == level.item.ordinal
    return counts_on or abs(item.indent - level.indent) < 2 or item.style is MarkerStyle.STEP


def _is_child(item: Item, levels: list[ListLevel]) -> bool:
    """Bullets under a number, and numbers under "Step 1", need not be indented."""
    level = levels[-1]
    if item.indent >= level.indent + 2:
        return not any(_is_sibling(item, outer) and item.ordinal for outer in levels[:-1])
    if any(_is_sibling(item, outer) for outer in levels[:-1]) or level.style is MarkerStyle.ROW:
        return False
    if level.style is MarkerStyle.STEP or level.item.is_heading:
        return True
    return (
        item.style is MarkerStyle.BULLET
        and item.indent >= level.indent
        and (level.is_spaced or not item.after_blank or level.size == 1)
    )


def _starts_anew(item: Item, level: ListLevel) -> bool:
    """Numbers that go back to 1, or a gap after bullets that had none."""
    if item.ordinal is None or level.item.ordinal is None:
        return item.after_blank and not level.is_spaced and level.size > 1 and item.style is MarkerStyle.BULLET
    return item.ordinal <= 1 < level.item.ordinal and (item.style is MarkerStyle.NUMBER or not item.raw[:1].isdecimal())
