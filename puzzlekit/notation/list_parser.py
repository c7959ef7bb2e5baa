"""Works out how a reply's items nest, and tells the steps of its lists from the remarks under them and the prose
around.

The parser keeps a stack of open *levels*, as a Markdown parser would, but it is lenient about indents. It gathers the
steps into *runs*: steps with nothing but remarks between them. Each run records what led up to it, so that
`AnswerChoice` can decide which runs belong to one list.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import attrs

from puzzlekit.notation import cues
from puzzlekit.notation.cues import Cue
from puzzlekit.notation.line_classifier import Line, LineClassifier, LineKind
from puzzlekit.notation.markers import MarkerStyle
from puzzlekit.notation.move_similarity import refers_to
from puzzlekit.notation.outline import Item
from puzzlekit.notation.regions import MARKED_AS_ANSWER, PLAN_ENDS, REPLY_STARTS, Region
from puzzlekit.notation.tokens import Token
from puzzlekit.support.text import folded

_MOST_LEVELS = 12
_MOST_TITLES = 6  # that are kept between two steps
_MOST_RECALLED = 200  # recent moves that a sentence may describe
_NESTING_INDENT = 2  # the least extra indent that puts an item inside another


class Role(Enum):
    STEP = auto()  # the item has moves to play
    RESTATEMENT = auto()  # the item repeats the step above it, or names a detail of that step
    OTHER = auto()


@attrs.define(eq=False)
class ListLevel:
    """One level of a nested list: the items that share a style of marker and a depth."""

    style: MarkerStyle
    indent: int
    is_outermost: bool
    item: Item  # the latest item
    size: int = 0  # the number of items so far
    steps: int = 0  # how many of those have moves
    is_resumed: bool = False  # its numbers go on from an earlier list of steps
    is_spaced: bool = False  # blank lines separate its items
    restatement: Token | None = None  # of the latest item's move

    @property
    def has_only_steps(self) -> bool:
        """Whether every item is meant as a step. Nested bullets are exempt, as they often mix steps with notes."""
        return bool(self.steps or self.is_resumed) and (self.is_outermost or self.style is not MarkerStyle.BULLET)


@attrs.define(eq=False)
class StepRun:
    """Steps with nothing but remarks between them, and what led up to them. One or more runs make a list."""

    index: int  # runs are numbered from 1, in the order of the text
    region: Region
    level: ListLevel | None  # of its first step, if that has a marker
    cue: Cue
    continues_list: bool  # its numbers, or its level, go on from an earlier run
    is_interrupted: bool  # prose lies between it and the previous run
    restarts: bool  # it is numbered, but does not go on from the earlier numbers


class Event(NamedTuple):
    """An item, with the part that it plays."""

    role: Role
    item: Item
    run: StepRun | None  # the latest run, which for a step is its own
    level: ListLevel | None  # of the item's own marker


class ListParser:
    """Iterating yields an event for each item, except for the remarks under a step."""

    def __init__(self, items: Iterable[Item], classify: LineClassifier) -> None:
        self._items = items
        self._classify = classify
        self._runs = 0
        self._reset()

    def _reset(self) -> None:
        self._levels: list[ListLevel] = []  # those that are open, from the outermost in
        self._region: Region | None = None  # in which the levels lie
        self._run: StepRun | None = None
        self._last_step: Item | None = None  # None if that step was a heading, or was nested under another item
        self._root: ListLevel | None = None  # the outermost level when the current run began
        self._last_ordinal: int | None = None  # the number of the last numbered step
        self._recent: deque[Token] = deque(maxlen=_MOST_RECALLED)
        # What the prose has said since the current run began:
        self._titles: deque[Item] = deque(maxlen=_MOST_TITLES)
        self._interrupted = False  # there was some prose
        self._retracted = False  # it withdrew the earlier moves
        self._leads_on = False  # it was only "and then" or the like

    def __iter__(self) -> Iterator[Event]:
        # A heading with a move is a step, unless plain steps follow under it. So it is held back until that is known.
        heading: Item | None = None
        heading_level: ListLevel | None = None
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
            if heading and heading not in self._parents(level):
                yield self._step(heading, heading_level)
                heading = None
            elif heading and item.line.tokens and not item.line.has_remark:
                heading.line = heading.line._replace(tokens=())  # the heading only summed up the steps under it
                heading = None

            above = self._step_above(level)
            role = self._role_under(item, above) if above else Role.STEP
            if role is not Role.STEP:
                if role is Role.OTHER and not item.indent:
                    self._note_prose(item)
                if role is not None:
                    yield Event(role, item, self._run, None)
            elif item.line.tokens and item.is_heading:
                heading, heading_level = item, level
            elif item.line.tokens:
                yield self._step(item, level)
            else:
                self._note_prose(item)
                if level and level.has_only_steps and item.ordinal is not None:
                    self._last_ordinal = item.ordinal
                yield Event(Role.OTHER, item, self._run, level)
        if heading:
            yield self._step(heading, heading_level)

    def _is_given_as_moves(self, item: Item) -> bool:
        """Whether a line that reads both as a state and as moves stands where an answer is expected."""
        if item.region.kind == "list":
            return True
        if self._classify.states.is_start_or_goal(folded(item.raw)):
            return False
        if item.region.kind in MARKED_AS_ANSWER and (self._run is None or self._run.region is not item.region):
            return True
        return self._cue(item) in (Cue.ANSWER, Cue.RETRACTION)

    def _describes_step(self, item: Item) -> bool:
        """Whether a sentence only comments on a move that the list has made, as "R' undoes the first turn" does."""
        if item.style or len(item.line.tokens) != 1:
            return False
        subject = item.line.tokens[0]
        _, _, predicate = folded(item.raw).partition(subject.text)
        return cues.describes(predicate.lower()) and any(refers_to(subject, token) for token in self._recent)

    def _is_next_step(self, item: Item) -> bool:
        """Whether the item has unlabelled moves, and the same marker as a step on the line before.

        This is the usual case, and `_next_step` handles it quickly.
        """
        last = self._last_step
        if last is None or item.line_number != last.line_number + 1 or item.style is not last.style or item.is_heading:
            return False
        is_aligned = item.indent == last.indent and item.region is last.region
        is_in_order = item.ordinal == (None if last.ordinal is None else last.ordinal + 1)
        return is_aligned and is_in_order and item.line.kind is LineKind.MOVES and not item.line.text

    def _next_step(self, item: Item) -> Event:
        self._last_step = item
        self._recent.extend(item.line.tokens)
        level = self._levels[-1] if item.style else None
        if level:
            level.item = item
            level.size += 1
            level.steps += 1
            if item.ordinal is not None:
                self._last_ordinal = item.ordinal
        return Event(Role.STEP, item, self._run, level)

    def _parents(self, level: ListLevel | None) -> list[Item]:
        """Returns the items that the current item, whose own level is `level`, is nested under."""
        return [outer.item for outer in self._levels if outer is not level]

    def _place(self, item: Item) -> ListLevel | None:
        """Closes the levels that the item lies outside. Returns its own level, or None if it has no marker."""
        levels = self._levels
        if item.region is not self._region:
            self._region = item.region
            levels.clear()
        if item.style is None:
            if levels and not _is_indented_under(item, levels[0]) and _ends_list(item, levels[0]):
                levels.clear()
            return None
        while levels and not _is_sibling(item, levels[-1]) and not _is_child(item, levels):
            levels.pop()
        if levels and _is_sibling(item, levels[-1]) and _starts_anew(item, levels[-1]):
            levels.pop()
        if not levels or not _is_sibling(item, levels[-1]):
            del levels[_MOST_LEVELS:]
            is_resumed = _counts_on(item, self._last_ordinal)
            levels.append(ListLevel(item.style, item.indent, is_outermost=not levels, item=item, is_resumed=is_resumed))
        level = levels[-1]
        if item.after_blank and level.size > 0:
            level.is_spaced = True
        if item.line.kind is not LineKind.NOTHING:
            level.size += 1
        level.item = item
        level.restatement = None
        return level

    def _step_above(self, level: ListLevel | None) -> ListLevel | None:
        """Returns the level of the outermost step that the current item is nested under, if there is one."""
        for outer in self._levels:
            if outer is not level and outer.item.line.tokens:
                return outer
        return None

    def _role_under(self, item: Item, above: ListLevel) -> Role | None:
        """Returns the role of an item under a step, or None for a remark.

        Nearly everything under a step is a remark. The main exception is a bare move that does not restate the step.
        """
        line = item.line
        is_inside = bool(item.style) or _is_indented_under(item, above)  # otherwise it merely follows the step
        if not line.tokens:
            if line.kind is LineKind.ELIDED:
                return Role.OTHER
            if line.text.count(" ") < 3 and self._classify.detail_in(line.text):  # such as "disk 2"
                return Role.RESTATEMENT
            return None if is_inside else Role.OTHER

        first, step = line.tokens[0], above.item.line.tokens[-1]
        if first.half or step.half:
            return _role_of_half(item, above, is_inside=is_inside)
        is_other_move = first.form is step.form and first.meaning != step.meaning
        if line.kind is LineKind.GARBLED or line.has_remark:
            is_step = is_other_move and not is_inside and above.style is not MarkerStyle.STEP
            return Role.STEP if is_step else None

        has_several = len(line.tokens) > 1
        step_has_several = len(above.item.line.tokens) > 1
        if is_other_move or (first.form is step.form and has_several):
            is_state = has_several and self._classify.is_state(item.raw)
            spells_out_step = is_inside and step_has_several
            return None if is_state or spells_out_step else Role.STEP
        if has_several or step_has_several or first.text.isdecimal():
            return None
        earlier = above.restatement
        if earlier and earlier.form is first.form and earlier.meaning != first.meaning:
            return Role.STEP  # two different moves cannot both restate the step
        above.restatement = first
        return None if self._classify.is_state(item.raw) else Role.RESTATEMENT

    def _note_prose(self, item: Item) -> None:
        """Records what a line of prose says about the steps to come."""
        if item.line.kind is not LineKind.TEXT:
            return
        self._leads_on = cues.leads_on(item.line.text) and self._run is not None and not self._interrupted
        self._interrupted = True
        self._retracted = self._retracted or cues.retracts(item.line.text)
        if item.ordinal is not None or item.is_title:
            self._titles.append(item)

    def _cue(self, step: Item) -> Cue:
        """Returns what the text before a step says about it. The step's own label counts before any title."""
        label = step.line.text
        if self._retracted or cues.retracts(label):
            return Cue.RETRACTION
        cue = cues.title_cue(label) if label and not step.style else Cue.NONE
        if cue is Cue.NONE:
            cue = self._cue_of_titles()
        if self._interrupted and self._leads_on and cue in (Cue.NONE, Cue.PART):
            run = self._run
            if run and run.region is not step.region and run.region.kind == step.region.kind == "fence":
                return Cue.SEQUEL
        return cue

    def _cue_of_titles(self) -> Cue:
        """Returns the cue of the nearest title that gives one. Numbered lines of prose count after real titles."""
        for title in sorted(self._titles, key=lambda item: (not item.is_title, -item.line_number)):
            cue = cues.title_cue(title.line.text)
            if cue is not Cue.NONE:
                return cue
            if self._run and ((title.ordinal or 0) > 1 or self._classify.looks_like_move(title.line.text)):
                return Cue.PART
        return Cue.NONE

    def _step(self, item: Item, level: ListLevel | None) -> Event:
        """Records a step. It begins a new run if anything sets it off from the previous step."""
        levels = self._levels
        root = levels[0] if levels else None
        cue = self._cue(item)
        is_set_off = self._interrupted or cue is not Cue.NONE or root is not self._root
        if self._run is None or is_set_off or self._run.region is not item.region:
            self._run = self._new_run(item, level, root, cue)
        is_outermost = len(levels) == (1 if level else 0)
        self._last_step = item if is_outermost and not item.is_heading else None
        self._recent.extend(item.line.tokens)
        if level:
            level.steps += 1
        if item.ordinal is not None:
            self._last_ordinal = item.ordinal
        for outer in levels:
            if outer.item is not item:
                outer.item.has_steps = True
        return Event(Role.STEP, item, self._run, level)

    def _new_run(self, item: Item, level: ListLevel | None, root: ListLevel | None, cue: Cue) -> StepRun:
        counts_on = _counts_on(item, self._last_ordinal) and (item.ordinal or 0) > 1
        has_same_level = level is not None and self._run is not None and level is self._run.level
        resumes_late = level is not None and level.is_resumed and level.size > 1 and not level.steps
        continues_list = counts_on or has_same_level or resumes_late
        restarts = item.ordinal is not None and self._last_ordinal is not None and not continues_list
        if cue is Cue.NONE and root is not None and root is self._root:
            cue = Cue.PART  # both runs lie within one outer list
        self._runs += 1
        run = StepRun(self._runs, item.region, level, cue, continues_list, self._interrupted, restarts)
        self._root = root
        self._interrupted = False
        self._retracted = False
        self._titles.clear()
        return run


def _role_of_half(item: Item, above: ListLevel, *, is_inside: bool) -> Role | None:
    """Returns the role of an item under a step, where either is half a move, such as "pick up" or "put down"."""
    line = item.line
    is_remark = is_inside and (line.has_remark or cues.narrates(item.raw.lower()))
    if line.kind is not LineKind.MOVES or line.text or is_remark:
        return None
    half, step_half = line.tokens[0].half, above.item.line.tokens[-1].half
    if half == step_half:
        return Role.RESTATEMENT
    if half and step_half:
        above.item = item  # the items that follow are compared with this half
        return Role.STEP
    return None


def _counts_on(item: Item, ordinal: int | None) -> bool:
    """Whether the item's number is the one after `ordinal`."""
    return item.ordinal is not None and item.ordinal - 1 == ordinal


def _is_indented_under(item: Item, level: ListLevel) -> bool:
    return item.indent >= level.indent + _NESTING_INDENT


def _ends_list(item: Item, root: ListLevel) -> bool:
    """Whether a line with no marker and no indent ends the list whose outermost level is `root`."""
    if root.style is MarkerStyle.ROW or item.is_heading:
        return True
    is_new_title = item.is_title and cues.title_cue(item.line.text) is not Cue.NONE
    if root.style is MarkerStyle.STEP or root.item.is_heading:
        # The paragraphs after "Step 1" belong to that step, until a new title or a whole row of moves.
        is_new_list = len(item.line.tokens) > 1 and bool(root.item.line.tokens)
        return item.after_blank and (is_new_list or is_new_title)
    return item.after_blank or is_new_title


def _is_sibling(item: Item, level: ListLevel) -> bool:
    """Whether the item is a further item of the level."""
    if item.style is not level.style:
        return False
    is_aligned = abs(item.indent - level.indent) < _NESTING_INDENT
    return is_aligned or _counts_on(item, level.item.ordinal) or item.style is MarkerStyle.STEP


def _is_child(item: Item, levels: list[ListLevel]) -> bool:
    """Whether the item opens a level inside the innermost one.

    Bullets under a number, and numbers under "Step 1", need not be indented for that.
    """
    *outer_levels, level = levels
    is_in_outer_level = any(_is_sibling(item, outer) for outer in outer_levels)
    if _is_indented_under(item, level):
        return not (is_in_outer_level and item.ordinal)
    if is_in_outer_level or level.style is MarkerStyle.ROW:
        return False
    if level.style is MarkerStyle.STEP or level.item.is_heading:
        return True
    return (
        item.style is MarkerStyle.BULLET
        and item.indent >= level.indent
        and (level.is_spaced or not item.after_blank or level.size == 1)
    )


def _starts_anew(item: Item, level: ListLevel) -> bool:
    """Whether the item begins another list: its number goes back to 1, or it is the first bullet after a blank line."""
    if item.ordinal is None or level.item.ordinal is None:
        return item.after_blank and not level.is_spaced and level.size > 1 and item.style is MarkerStyle.BULLET
    may_name_piece = item.style is not MarkerStyle.NUMBER and item.raw[:1].isdecimal()  # as in "1: A -> C"
    return item.ordinal <= 1 < level.item.ordinal and not may_name_piece
