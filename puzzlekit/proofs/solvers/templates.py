"""Replaces a program's changes of letters by the puzzle's own moves.

One step of a program plays different moves at different levels, such as `(3, "A", "C")` and `(4, "A", "C")`. So the
program is run on the real puzzle at several sizes, and a *template* is fitted to the moves that each step plays. A
template is made of constants, tuples, `TextTemplate`s and `AffineNumber`s. Its numbers may depend on the level of the
step's body, and on the *height*, which is the level of the whole puzzle.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs

from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.rods import Rods
from puzzlekit.model.task import Task
from puzzlekit.notation.entries import DeferredMove
from puzzlekit.proofs.solvers.program import Body, CallStep, MoveStep, NoProgram, Procedure, SolverProgram

# The factors of the level and of the height that are tried for a number in a move, the likeliest first.
_SLOPES = ((0, 0), (1, 0), (-1, 1), (-1, 0), (0, 1), (1, -1), (1, 1), (2, 0), (-2, 2), (3, 0), (-3, 3), (2, -2))
_TOKEN = re.compile(r"(?<!\w)-\d+|\d+|[^\W\d]+|\W")  # an integer, a run of letters, or any other character


@attrs.frozen
class AffineNumber:
    per_level: int
    per_height: int
    constant: int

    def at(self, level: int, height: int) -> int:
        return self.per_level * level + self.per_height * height + self.constant


@attrs.frozen
class TextTemplate:
    tokens: tuple[Any, ...]  # templates, whose values are joined as text


class MoveTemplate(NamedTuple):
    value: Any  # a template of what the solver yields
    text: TextTemplate  # a template of the move as it is printed


def fill(template: Any, level: int, height: int) -> Any:
    """Return a template's value at this level and height."""
    if isinstance(template, AffineNumber):
        return template.at(level, height)
    if isinstance(template, TextTemplate):
        return "".join(str(fill(token, level, height)) for token in template.tokens)
    if type(template) is tuple:
        return tuple([fill(part, level, height) for part in template])
    return template


class MoveNaming(NamedTuple):
    """Says what stands for a move in a program.

    If a literal can spell the move, that is the move itself. Otherwise it is a name, by which the move is looked up
    among the legal ones when the solver runs.
    """

    code: str  # a Python expression for the name, in terms of `move` and `puzzle`
    name_of: Callable[[Puzzle, Move], Any]


class NamedMove(NamedTuple):
    naming: MoveNaming
    name: Any

    def deferred(self, puzzle: Puzzle) -> DeferredMove:
        """Return an entry that a replay resolves to the legal move of this name."""

        def looked_up(state: State) -> Move:
            for move, _ in Task.of(puzzle).successors(state):
                if self.naming.name_of(puzzle, move) == self.name:
                    return move
            raise ValueError(f"{self.name} cannot be played")

        return DeferredMove(looked_up)


ITSELF = MoveNaming("move", lambda _, move: move)
BY_RODS = MoveNaming("move[1:]", lambda _, move: move[1:])
BY_TEXT = MoveNaming("puzzle.format_move(move)", lambda puzzle, move: puzzle.format_move(move))


class SizedPuzzle(NamedTuple):
    """The puzzle at one size, with its start as a word, and the function from words to its states."""

    puzzle: Puzzle
    start: Sequence[int]
    state_of: Callable[[Sequence[int]], State]


class _PlayedMove(NamedTuple):
    level: int  # of the body that played it
    height: int
    puzzle: Puzzle
    move: Move
    drop: int


class _StepPlace(NamedTuple):
    procedure: int | None  # None for the outermost body
    case: int | None  # None for a usual body
    position: int


_PlayedMoves: TypeAlias = dict[_StepPlace, list[_PlayedMove]]


def with_templates(
    program: SolverProgram, puzzles: Iterable[SizedPuzzle], tick: Callable[[], None]
) -> tuple[SolverProgram, MoveNaming]:
    """Return the program with a `MoveTemplate` for each change of letters, fitted on these puzzles.

    Raises NoProgram if the moves of some step fit no template.
    """
    played: _PlayedMoves = defaultdict(list)
    for puzzle in puzzles:
        _Playthrough(program, puzzle, played, tick).run()
    naming = _naming_for([sample for samples in played.values() for sample in samples])

    def converted(procedure: int | None, case: int | None, body: Body) -> Body:
        steps = list(body)
        for position, step in enumerate(body):
            if isinstance(step, MoveStep):
                samples = played[_StepPlace(procedure, case, position)]
                # The template measures its numbers from the body's level, so it absorbs the step's drop.
                steps[position] = MoveStep(_move_template(samples, naming, is_usual=case is None), 0)
        return tuple(steps)

    procedures = {}
    for number, procedure in program.procedures.items():
        procedures[number] = Procedure(
            converted(number, None, procedure.usual),
            {level: converted(number, level, body) for level, body in procedure.cases.items()},
        )
    cases = {level: None if body is None else converted(None, level, body) for level, body in program.cases.items()}
    return attrs.evolve(program, procedures=procedures, cases=cases), naming


class _Playthrough:
    """Runs a program on one puzzle, and records the move that each step plays.

    A solution may be exponentially long. So each procedure runs only once at each level, and a later call only applies
    its *effect*: the letters that it leaves behind, by their position in the word.
    """

    def __init__(
        self, program: SolverProgram, sized: SizedPuzzle, played: _PlayedMoves, tick: Callable[[], None]
    ) -> None:
        self._program = program
        self._sized = sized
        self._played = played
        self._tick = tick
        self._word = list(sized.start)
        self._height = len(sized.start)
        self._effects: dict[tuple[int, int], dict[int, int]] = {}  # by procedure and level

    def run(self) -> None:
        self._run_body(None, self._height, self._program.solution(self._height) or (), self._height)

    def _run_body(self, procedure: int | None, case: int | None, body: Body, level: int) -> dict[int, int]:
        effect: dict[int, int] = {}
        for position, step in enumerate(body):
            self._tick()
            before = list(self._word)
            if isinstance(step, CallStep):
                changes = self._call(step.procedure, level - step.drop)
            else:
                top = self._height - (level - step.drop)
                changes = {top + depth: new for depth, _, new in step.move.at(level - step.drop)}
            for place, letter in changes.items():
                self._word[place] = letter
            effect |= changes
            if isinstance(step, MoveStep):
                sample = _PlayedMove(level, self._height, self._sized.puzzle, self._move_from(before), step.drop)
                self._played[_StepPlace(procedure, case, position)].append(sample)
        return effect

    def _call(self, number: int, level: int) -> dict[int, int]:
        if (number, level) not in self._effects:
            procedure = self._program.procedures[number]
            case = level if level in procedure.cases else None
            self._effects[number, level] = self._run_body(number, case, procedure.body_at(level), level)
        return self._effects[number, level]

    def _move_from(self, before: Sequence[int]) -> Move:
        """Find the puzzle's cheapest move from the word `before` to the current word."""
        state = self._sized.state_of(before)
        wanted = self._sized.state_of(self._word)
        steps = [step for step in Task.of(self._sized.puzzle).steps(state) if step[1] == wanted]
        if not steps:
            raise NoProgram("the rule pattern has a move that the puzzle does not allow")
        move, _, _ = min(steps, key=lambda step: step[2])
        return move


def _naming_for(samples: Sequence[_PlayedMove]) -> MoveNaming:
    if all(isinstance(sample.puzzle, Rods) and Task.of(sample.puzzle).lists_moves for sample in samples):
        return ITSELF if all(type(sample.move[0]) is int for sample in samples) else BY_RODS
    return ITSELF if all(_is_literal(sample.move) for sample in samples) else BY_TEXT


def _is_literal(move: Move) -> bool:
    if isinstance(move, tuple):
        return all(map(_is_literal, move))
    return move is None or type(move) in (int, str, bool)


def _move_template(samples: Sequence[_PlayedMove], naming: MoveNaming, *, is_usual: bool) -> MoveTemplate:
    def text_of(sample: _PlayedMove) -> str:
        if naming is BY_RODS:  # the item's colour or face may vary, but the rods alone determine the move
            return "Move size {} from {} to {}".format(sample.level - sample.drop, *sample.move[1:])
        return sample.puzzle.format_move(sample.move)

    levels_needed = 2 if is_usual else 1  # a usual body runs at many levels, and a slope takes two points
    if len({sample.level for sample in samples}) < levels_needed:
        raise NoProgram("some moves first occur at sizes that are too large to learn them from")
    names = [naming.name_of(sample.puzzle, sample.move) for sample in samples]
    return MoveTemplate(_fit(names, samples), _fit_text(list(map(text_of, samples)), samples))


def _fit(values: Sequence[Any], samples: Sequence[_PlayedMove]) -> Any:
    """Return a template that gives each value at the level and height of its sample."""
    first = values[0]
    if all(isinstance(value, tuple) and len(value) == len(first) for value in values):
        return tuple(_fit(column, samples) for column in zip(*values, strict=True))
    if all(value == first and type(value) is type(first) for value in values):
        return first
    if all(type(value) is str for value in values):
        return _fit_text(values, samples)
    if all(type(value) is int for value in values):
        for per_level, per_height in _SLOPES:
            constants = {
                value - per_level * sample.level - per_height * sample.height
                for value, sample in zip(values, samples, strict=True)
            }
            if len(constants) == 1:
                return AffineNumber(per_level, per_height, constants.pop())
    raise _no_template(values)


def _fit_text(texts: Sequence[str], samples: Sequence[_PlayedMove]) -> TextTemplate:
    """The texts must be equal but for their numbers."""
    rows = [[int(token) if token[-1].isdecimal() else token for token in _TOKEN.findall(text)] for text in texts]
    if len(set(map(len, rows))) > 1:
        raise _no_template(texts)
    columns = list(zip(*rows, strict=True))
    if any(len({token for token in column if type(token) is str}) > 1 for column in columns):
        raise _no_template(texts)
    return TextTemplate(tuple(_fit(column, samples) for column in columns))


def _no_template(values: Sequence[Any]) -> NoProgram:
    return NoProgram(f"moves such as {values[0]!r} and {values[-1]!r} do not follow from their size in a simple way")
