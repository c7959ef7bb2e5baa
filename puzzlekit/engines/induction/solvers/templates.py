"""Puts the puzzle's own moves into a program, with their numbers as functions of the level."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import attrs

from puzzlekit.engines.induction.solvers.program import Body, Call, NoProgram, Play, Procedure, Program
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.rods import Rods

# What a number in a move may be multiplied by: the level, and the level of the whole puzzle. The likeliest first.
_SLOPES = ((0, 0), (1, 0), (-1, 1), (-1, 0), (0, 1), (1, -1), (1, 1), (2, 0), (-2, 2), (3, 0), (-3, 3), (2, -2))
_PIECES = re.compile(r"(?<!\w)-\d+|\d+|[^\W\d]+|\W")


@attrs.frozen
class Number:
    per_level: int
    per_height: int
    constant: int

    def at(self, level: int, height: int) -> int:
        return self.per_level * level + self.per_height * height + self.constant


@attrs.frozen
class Text:
    pieces: tuple[Any, ...]


class Template(NamedTuple):
    """Both are made of tuples, `Text`, `Number` and constants."""

    value: Any
    text: Text


def filled(template: Any, level: int, height: int) -> Any:
    if isinstance(template, Number):
        return template.at(level, height)
    if isinstance(template, Text):
        return "".join(str(filled(piece, level, height)) for piece in template.pieces)
    return tuple([filled(part, level, height) for part in template]) if type(template) is tuple else template


class Naming(NamedTuple):
    """What stands for a move in a program: the move itself, or else a part by which to look it up."""

    code: str  # of that part, in terms of `move` and `puzzle`
    part: Callable[[Puzzle, Move], Any]


ITSELF = Naming("move", lambda _, move: move)
BY_RODS = Naming("move[1:]", lambda _, move: move[1:])
BY_TEXT = Naming("puzzle.format_move(move)", lambda puzzle, move: puzzle.format_move(move))


class _Sample(NamedTuple):
    level: int  # of the body
    height: int
    puzzle: Puzzle
    move: Move
    drop: int


class Size(NamedTuple):
    puzzle: Puzzle
    start: Sequence[int]
    state_of: Callable[[Sequence[int]], State]


Site = tuple[int | None, int | None, int]  # a procedure, or None for the solution; its case; a step


def with_templates(program: Program, sizes: Iterable[Size], tick: Callable[[], None]) -> tuple[Program, Naming]:
    """Its changes of letters become moves, by playing it at each of these sizes."""
    samples: dict[Site, list[_Sample]] = defaultdict(list)
    for size in sizes:
        _Walk(program, size, samples, tick).run()
    met = [sample for found in samples.values() for sample in found]
    are_rods = all(isinstance(sample.puzzle, Rods) for sample in met)
    are_plain = all(type(sample.move[0]) is int if are_rods else _is_plain(sample.move) for sample in met)
    naming = ITSELF if are_plain else BY_RODS if are_rods else BY_TEXT

    def text_of(sample: _Sample) -> str:
        if naming is BY_RODS:  # its item may have a colour or a face, on which nothing else depends
            return "Move size {} from {} to {}".format(sample.level - sample.drop, *sample.move[1:])
        return sample.puzzle.format_move(sample.move)

    def template(site: Site) -> Template:
        found = samples[site]
        if len({sample.level for sample in found}) < 1 + (site[1] is None):
            raise NoProgram("some of its moves are first played at sizes too large to learn them from")
        values = [naming.part(sample.puzzle, sample.move) for sample in found]
        return Template(_fitted(values, found), _fitted_text(list(map(text_of, found)), found))

    def body_at(owner: int | None, case: int | None, body: Body) -> Body:
        steps = enumerate(body)
        return tuple(Play(template((owner, case, at)), 0) if isinstance(step, Play) else step for at, step in steps)

    procedures = {
        number: Procedure(
            body_at(number, None, old.usual), {k: body_at(number, k, body) for k, body in old.cases.items()}
        )
        for number, old in program.procedures.items()
    }
    cases = {level: body and body_at(None, level, body) for level, body in program.cases.items()}
    return attrs.evolve(program, procedures=procedures, cases=cases), naming


class _Walk:
    """Goes once through each procedure at each level. When it is called again, only its effect is applied."""

    def __init__(
        self, program: Program, size: Size, samples: dict[Site, list[_Sample]], tick: Callable[[], None]
    ) -> None:
        self._program, self._size, self._samples, self._tick = program, size, samples, tick
        self._word, self._effects = list(size.start), dict[tuple[int, int], dict[int, int]]()

    def run(self) -> None:
        height = len(self._word)
        self._play(None, height, self._program.solution(height) or (), height)

    def _play(self, owner: int | None, case: int | None, body: Body, level: int) -> dict[int, int]:
        effect: dict[int, int] = {}
        for at, step in enumerate(body):
            self._tick()
            before = list(self._word)
            if isinstance(step, Call):
                changes = self._called(step.procedure, level - step.drop)
            else:
                changes = {len(before) - level + step.drop + depth: new for depth, _, new in step.move}
            for place, letter in changes.items():
                self._word[place] = effect[place] = letter
            if isinstance(step, Play):
                sample = _Sample(level, len(before), self._size.puzzle, self._move_from(before), step.drop)
                self._samples[owner, case, at].append(sample)
        return effect

    def _called(self, number: int, level: int) -> dict[int, int]:
        if (number, level) not in self._effects:
            procedure = self._program.procedures[number]
            case = level if level in procedure.cases else None
            self._effects[number, level] = self._play(number, case, procedure.at(level), level)
        return self._effects[number, level]

    def _move_from(self, before: Sequence[int]) -> Move:
        state, after = self._size.state_of(before), self._size.state_of(self._word)
        for move, outcome in self._size.puzzle.successors(state):
            if outcome == after:
                return move
        raise NoProgram("a move of the pattern is none of the puzzle's")


def _is_plain(move: Move) -> bool:
    """Whether a literal stands for it."""
    return all(map(_is_plain, move)) if isinstance(move, tuple) else move is None or type(move) in (int, str, bool)


def _fitted(values: Sequence[Any], samples: Sequence[_Sample]) -> Any:
    first = values[0]
    if all(isinstance(value, tuple) and len(value) == len(first) for value in values):
        return tuple(_fitted(column, samples) for column in zip(*values, strict=True))
    if all(value == first and type(value) is type(first) for value in values):
        return first
    if all(type(value) is str for value in values):
        return _fitted_text(values, samples)
    for per_level, per_height in _SLOPES if all(type(value) is int for value in values) else ():
        rests = {v - per_level * s.level - per_height * s.height for v, s in zip(values, samples, strict=True)}
        if len(rests) == 1:
            return Number(per_level, per_height, rests.pop())
    raise NoProgram(f"moves such as {first!r} and {values[-1]!r} do not follow from their size in a simple way")


def _fitted_text(texts: Sequence[str], samples: Sequence[_Sample]) -> Text:
    rows = [[int(piece) if piece[-1].isdecimal() else piece for piece in _PIECES.findall(text)] for text in texts]
    if len(set(map(len, rows))) > 1 or any(
        len({p for p in column if type(p) is str}) > 1 for column in zip(*rows, strict=True)
    ):
        raise NoProgram(f"moves such as {texts[0]!r} and {texts[-1]!r} do not follow from their size in a simple way")
    return Text(tuple(_fitted(column, samples) for column in zip(*rows, strict=True)))
