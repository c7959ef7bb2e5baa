"""Folds the shortest paths of a proof by recursion (see `checks.recursion`) into one program for all levels.

A state is a *word*, with one *letter* for each size of piece. Its *level* is its length, and its first letter is its
*top*. The proof has a *layer* of words and shortest paths for each level. A *path* (the proof's name for it is
"procedure") is identified by its level and its index in the layer. The index EMPTY is the path with no moves.

1. At high levels the layers repeat, with period `loop`. The paths of one period are merged by partition refinement, as
   an automaton is minimised. Each class of paths becomes a procedure, with its usual body.
2. The lower levels are then visited from the top down. Where a usual body does not produce the path that is needed,
   the procedure gets a case for that level.
3. Procedures that only call another are bypassed, and those that are never called are dropped.
"""

from functools import cache
from typing import NamedTuple, TypeAlias

from puzzlekit.checks.recursion.layers import EMPTY
from puzzlekit.checks.recursion.minimum import Recursion
from puzzlekit.proofs.solvers.changes import ChangePattern, LetterChange
from puzzlekit.proofs.solvers.program import Body, CallStep, MoveStep, Procedure, SolverProgram, Step

_PathName: TypeAlias = tuple[int, int]  # a level and an index

_REGULAR_LEVELS = 12  # that must lie under a level before its paths can stand for those of all higher levels
_COMPARED_LOOPS = 4  # of layers, on which the changes of a usual body are fitted
_MOST_INLINED = 9  # a path of at most so many moves is written out, and gets no procedure of its own


class _PathOutline(NamedTuple):
    """A path as its moves of the top letter, with a part on the level below before, between and after them."""

    changes: tuple[LetterChange, ...]
    parts: tuple[int, ...]  # one more than the changes: paths, or what stands for them, such as procedures


def fold_paths(recursion: Recursion) -> SolverProgram:
    """Return a program that plays the recursion's solution at every level. Raises NoProgram."""
    return _PathFolder(recursion).fold()


class _PathFolder:
    def __init__(self, recursion: Recursion) -> None:
        self._recursion = recursion
        # One loop of layers from here stands for all higher levels.
        self._base = recursion.first + _REGULAR_LEVELS + recursion.loop
        self._move_count = cache(self._count_moves)
        self._outline = cache(self._find_outline)
        self._behaviour = cache(self._find_behaviour)
        self._behaviour_numbers: dict[_PathOutline, int] = {}
        # Each procedure's usual body: its top moves, and the procedures around them.
        self._usual: dict[int, tuple[list[ChangePattern], tuple[int, ...]]] = {}
        # For each level up to the base: the path that each procedure must produce there.
        self._required: list[dict[int, int]] = [{} for _ in range(self._base + 1)]
        self._program = SolverProgram({}, [None] * recursion.loop, {}, recursion.pattern.offset)

    def fold(self) -> SolverProgram:
        self._add_usual_bodies()
        for level in range(self._base, 0, -1):
            self._add_solution_case(level)
            self._add_procedure_cases(level)
        return _without_forwarders(self._program)

    def _solution(self, level: int) -> int | None:
        """Return the path from the start to the nearest goal, or None if there is none."""
        answers = self._recursion.layer(level).answers
        return answers[0] if answers else None

    def _find_outline(self, level: int, index: int) -> _PathOutline:
        layer = self._recursion.layer(level)
        changes: list[LetterChange] = []
        parts: list[int] = []
        # A layer gives only the last top move of a path, so the path is read from its end.
        while index != EMPTY:
            way = layer.ways[index][0]  # a path of this level, 0 or 1 top moves, then a path of the level below
            parts.append(way.last)
            if way.move:
                *_, (before, after) = self._recursion.data(level)["procedures"][index]  # the top move's two words
                changes.append(self._change(level, before, after))
            index = way.first
        if len(parts) == len(changes):  # the path begins with a top move
            parts.append(EMPTY)
        return _PathOutline(tuple(reversed(changes)), tuple(reversed(parts)))

    def _change(self, level: int, before: int, after: int) -> LetterChange:
        """Compare two words of a level, letter by letter."""
        change = []
        for depth in range(level):
            if before == after:
                break
            words = self._recursion.layer(level - depth).words
            old, before = words[before]
            new, after = words[after]
            if old != new:
                change.append((depth, old, new))
        return tuple(change)

    def _count_moves(self, level: int, index: int) -> int:
        if index == EMPTY:
            return 0
        changes, parts = self._outline(level, index)
        return len(changes) + sum(self._move_count(level - 1, part) for part in parts)

    def _usual_changes(self, level: int, index: int) -> list[ChangePattern]:
        """Fit a pattern to each top move of a path, which has the same index in each later loop of layers."""
        levels = [level + loops * self._recursion.loop for loops in range(_COMPARED_LOOPS)]
        versions = zip(*(self._outline(later, index).changes for later in levels), strict=True)
        return [ChangePattern.fitting(dict(zip(levels, changes, strict=True))) for changes in versions]

    def _find_behaviour(self, level: int, index: int) -> int:
        """Return a number that is equal for two paths of one level if they make the same changes."""
        if index == EMPTY:
            return EMPTY
        changes, parts = self._outline(level, index)
        behaviours = tuple(self._behaviour(level - 1, part) for part in parts)
        return self._behaviour_numbers.setdefault(_PathOutline(changes, behaviours), len(self._behaviour_numbers))

    def _parts_in_loop(self, path: _PathName) -> list[_PathName]:
        """Name a path's parts within the loop of layers that begins at the base."""
        level, index = path
        below = self._base + (level - 1 - self._base) % self._recursion.loop
        return [(below, part) for part in self._outline(level, index).parts]

    def _classes(self, solutions: list[_PathName]) -> dict[_PathName, int]:
        """Number the paths that the solutions use, so that paths which act alike at every level share a number."""
        loop = self._recursion.loop
        classes: dict[_PathName, int] = {}
        paths = list(solutions)  # grows while it is walked
        for path in paths:
            level, index = path
            if index != EMPTY and path not in classes:
                classes[path] = self._behaviour(level, index) * loop + level % loop  # the pair, as one number
                paths += self._parts_in_loop(path)
        while True:  # split each class by the classes of its members' parts
            self._recursion.tick()
            numbers: dict[tuple[int, ...], int] = {}
            refined = {}
            for path, number in classes.items():
                signature = (number, *(classes.get(part, EMPTY) for part in self._parts_in_loop(path)))
                refined[path] = numbers.setdefault(signature, len(numbers))
            if len(numbers) == len(set(classes.values())):
                return refined
            classes = refined

    def _add_usual_bodies(self) -> None:
        loop = self._recursion.loop
        solutions = []
        for level in range(self._base, self._base + loop):
            index = self._solution(level)
            if index is not None:
                solutions.append((level, index))
        procedure_of = self._classes(solutions)
        for (level, index), number in procedure_of.items():
            parts = tuple(procedure_of.get(part, EMPTY) for part in self._parts_in_loop((level, index)))
            if number not in self._usual:
                self._usual[number] = self._usual_changes(level, index), parts
                self._program.procedures[number] = Procedure(_body(*self._usual[number]))
            if level == self._base:
                self._required[level][number] = index
        for level, index in solutions:
            self._program.usual[level % loop] = () if index == EMPTY else (CallStep(procedure_of[level, index], 0),)

    def _try_requiring(self, level: int, demands: list[tuple[int, int]]) -> bool:
        """Require each procedure to produce its path at this level. On a conflict, change nothing and return False."""
        required = dict(self._required[level])
        for number, index in demands:
            produced = EMPTY if number == EMPTY else required.setdefault(number, index)
            if self._behaviour(level, produced) != self._behaviour(level, index):
                return False
        self._required[level] = required
        return True

    def _add_solution_case(self, level: int) -> None:
        """Give the outermost body a case at this level, unless its usual body can solve the level."""
        if self._recursion.layer(level).answers is None:
            return  # the level has no single start, so it is no size of the family
        index = self._solution(level)
        usual = self._program.solution(level)
        if index is None:
            if usual is not None:
                self._program.cases[level] = None
            return
        called = next((step.procedure for step in usual or () if isinstance(step, CallStep)), EMPTY)
        if usual is None or not self._try_requiring(level, [(called, index)]):
            self._program.cases[level] = self._steps_for(level, index, 0)

    def _add_procedure_cases(self, level: int) -> None:
        """Give a case at this level to each procedure whose usual body cannot produce the path that is required."""
        exceptions = []
        for number, index in self._required[level].items():
            outline = self._outline(level, index)
            if not self._try_usual_body(level, number, outline):
                exceptions.append((number, outline))
        # Cases come last, as the paths that they require on the level below could conflict with a usual body's.
        for number, outline in exceptions:
            self._program.procedures[number].cases[level] = self._inlined(level, outline, 0)

    def _try_usual_body(self, level: int, number: int, outline: _PathOutline) -> bool:
        if number not in self._usual:
            return False
        changes, parts = self._usual[number]
        if tuple(change.at(level) for change in changes) != outline.changes:
            return False
        return self._try_requiring(level - 1, list(zip(parts, outline.parts, strict=True)))

    def _inlined(self, level: int, outline: _PathOutline, drop: int) -> Body:
        body = self._steps_for(level - 1, outline.parts[0], drop + 1)
        for change, part in zip(outline.changes, outline.parts[1:], strict=True):
            body += (
                MoveStep(ChangePattern.fitting({level: change}), drop),
                *self._steps_for(level - 1, part, drop + 1),
            )
        return body

    def _steps_for(self, level: int, index: int, drop: int) -> Body:
        """Return steps that produce a path: a call of an existing procedure, the path inlined, or a new procedure."""
        if index == EMPTY:
            return ()
        required = self._required[level]
        behaviour = self._behaviour(level, index)
        number = next((number for number, path in required.items() if self._behaviour(level, path) == behaviour), None)
        most_inlined = _MOST_INLINED if number is None else 1  # an existing procedure is called for 2 moves or more
        if self._move_count(level, index) <= most_inlined:
            return self._inlined(level, self._outline(level, index), drop)
        if number is None:
            number = len(self._program.procedures)
            self._program.procedures[number] = Procedure()
            required[number] = index
        return (CallStep(number, drop),)


def _body(changes: list[ChangePattern], parts: tuple[int, ...]) -> Body:
    """Write top moves and the procedures around them as a body."""
    steps: list[Step] = []
    for position, part in enumerate(parts):
        if position:
            steps.append(MoveStep(changes[position - 1], 0))
        if part != EMPTY:
            steps.append(CallStep(part, 1))
    return tuple(steps)


def _without_forwarders(program: SolverProgram) -> SolverProgram:
    """Bypass each procedure that only calls another, and keep only the procedures that are still called."""

    def direct(step: Step) -> Step:
        while isinstance(step, CallStep):
            callee = program.procedures[step.procedure]
            if callee.cases or len(callee.usual) != 1:
                break
            (only_step,) = callee.usual
            if not isinstance(only_step, CallStep):
                break
            step = CallStep(only_step.procedure, step.drop + only_step.drop)
        return step

    def shortened(body: Body) -> Body:
        return tuple(map(direct, body))

    usual = [None if body is None else shortened(body) for body in program.usual]
    cases = {level: None if body is None else shortened(body) for level, body in program.cases.items()}
    procedures: dict[int, Procedure] = {}
    bodies = [body for body in (*usual, *cases.values()) if body]  # grows while it is walked
    for body in bodies:
        for step in body:
            if isinstance(step, CallStep) and step.procedure not in procedures:
                old = program.procedures[step.procedure]
                new = Procedure(shortened(old.usual), {level: shortened(case) for level, case in old.cases.items()})
                procedures[step.procedure] = new
                bodies += [callee_body for _, callee_body in new.bodies]
    return SolverProgram(procedures, usual, cases, program.offset)
