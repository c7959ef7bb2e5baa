"""Folds the paths of all levels into one program. Its moves are changes of letters."""

from functools import cache
from typing import NamedTuple

from puzzlekit.checks.recursion.layers import EMPTY
from puzzlekit.checks.recursion.minimum import Recursion
from puzzlekit.engines.induction.solvers.program import Body, Call, NoProgram, Play, Procedure, Program

Change = tuple[tuple[int, int, int], ...]  # for each letter: its depth from the top, its old value and its new one
Node = tuple[int, int]  # a level, and a procedure of its layer

_DEEPEST_CHANGE = 12
_MOST_SPELT_OUT = 9  # moves of a low level that are listed, rather than called


class _Path(NamedTuple):
    """Changes of the top letter, with a path of the level below before, between and after them."""

    changes: tuple[Change, ...]
    parts: tuple[int, ...]


def folded(recursion: Recursion) -> Program:
    return _Folding(recursion).program


class _Folding:
    def __init__(self, recursion: Recursion) -> None:
        self._recursion, loop = recursion, recursion.loop
        self._path, self._behaviour = cache(self._find_path), cache(self._find_behaviour)
        self._behaviours: dict[_Path, int] = {}
        self._bottom = recursion.first + _DEEPEST_CHANGE + loop  # one loop from here stands for all higher levels
        self._usual, classes = self._classes()
        self._procedures = {number: Procedure(_body(path)) for number, path in self._usual.items()}
        # For each level, the path that each procedure must give there.
        self._wanted: list[dict[int, int]] = [{} for _ in range(self._bottom + 1)]
        self._wanted[-1] = {number: index for (level, index), number in classes.items() if level == self._bottom}
        usual: list[Body | None] = [None] * loop
        for level in range(self._bottom, self._bottom + loop):
            for index in self._answer(level):
                usual[level % loop] = () if index == EMPTY else (Call(classes[level, index], 0),)
        self.program = Program(self._procedures, usual, {}, recursion.pattern.offset)
        for level in range(self._bottom, 0, -1):
            self._settle(level)
        self._shorten()

    def _answer(self, level: int) -> list[int]:
        return (self._recursion.layer(level).answers or [])[:1]

    def _find_path(self, level: int, index: int) -> _Path:
        recursion, changes, parts = self._recursion, list[Change](), list[int]()
        layer, rows = recursion.layer(level), recursion.data(level)["procedures"] if level else []
        while index != EMPTY:
            way = layer.ways[index][0]
            parts.append(way.last)
            changes += [self._change(level, *rows[index][3])] if way.moves else []
            index = way.first
        # A last move from the source itself has nothing before it.
        return _Path(tuple(reversed(changes)), (*[EMPTY] * (len(changes) + 1 - len(parts)), *reversed(parts)))

    def _change(self, level: int, before: int, after: int) -> Change:
        change = []
        for depth in range(level):
            if before == after:
                break
            if depth == _DEEPEST_CHANGE:
                raise NoProgram("a move changes pieces of too many sizes")
            words = self._recursion.layer(level - depth).words
            (old, before), (new, after) = words[before], words[after]
            change += [(depth, old, new)] * (old != new)
        return tuple(change)

    def _find_behaviour(self, level: int, index: int) -> int:
        """Equal for two paths of a level that make the same changes."""
        if index == EMPTY:
            return EMPTY
        changes, parts = self._path(level, index)
        below = tuple(self._behaviour(level - 1, part) for part in parts)
        return self._behaviours.setdefault(_Path(changes, below), len(self._behaviours))

    def _classes(self) -> tuple[dict[int, _Path], dict[Node, int]]:
        """The paths of the loop that behave alike at every level, each with its body in terms of the others."""
        bottom, loop = self._bottom, self._recursion.loop

        def parts_of(level: int, index: int) -> list[Node]:
            return [(bottom + (level - 1 - bottom) % loop, part) for part in self._path(level, index).parts]

        nodes = [(level, index) for level in range(bottom, bottom + loop) for index in self._answer(level)]
        classes: dict[Node, int] = {}
        for node in nodes:
            if node[1] != EMPTY and node not in classes:
                classes[node] = self._behaviour(*node) * loop + node[0] % loop
                nodes += parts_of(*node)
        while True:
            self._recursion.tick()
            numbers: dict[tuple[int, ...], int] = {}
            keys = {node: (classes[node], *(classes.get(part, EMPTY) for part in parts_of(*node))) for node in classes}
            is_stable = len(set(keys.values())) == len(set(classes.values()))
            classes = {node: numbers.setdefault(key, len(numbers)) for node, key in keys.items()}
            if is_stable:
                break
        paths = {node: tuple(classes.get(part, EMPTY) for part in parts_of(*node)) for node in classes}
        return {classes[node]: _Path(self._path(*node).changes, parts) for node, parts in paths.items()}, classes

    def _asks(self, level: int, parts: list[tuple[int, int]]) -> bool:
        """Has these procedures give these paths at this level, unless one must give another."""
        asked = dict(self._wanted[level])
        for number, index in parts:
            given = EMPTY if number == EMPTY else asked.setdefault(number, index)
            if self._behaviour(level, given) != self._behaviour(level, index):
                return False
        self._wanted[level] = asked
        return True

    def _settle(self, level: int) -> None:
        """Where the usual body does not give what is wanted, the level becomes a case of its own."""
        answer, usual = self._answer(level), self.program.solution(level)
        called = next((step.procedure for step in usual or () if isinstance(step, Call)), EMPTY)
        if self._recursion.layer(level).answers is not None:
            if not answer and usual is not None:
                self.program.cases[level] = None
            elif answer and (usual is None or not self._asks(level, [(called, answer[0])])):
                self.program.cases[level] = self._steps(level, answer[0], 0)
        odd = []
        for number, index in self._wanted[level].items():
            path, model = self._path(level, index), self._usual.get(number)
            if not (
                model
                and model.changes == path.changes
                and self._asks(level - 1, list(zip(model.parts, path.parts, strict=True)))
            ):
                odd.append((number, path))
        for number, path in odd:
            self._procedures[number].cases[level] = self._spelt(level, path, 0)

    def _spelt(self, level: int, path: _Path, drop: int) -> Body:
        body = self._steps(level - 1, path.parts[0], drop + 1)
        for change, part in zip(path.changes, path.parts[1:], strict=True):
            body += (Play(change, drop), *self._steps(level - 1, part, drop + 1))
        return body

    def _steps(self, level: int, index: int, drop: int) -> Body:
        """A call of a procedure that gives this path; or else its moves, or a new procedure for it."""
        if index == EMPTY:
            return ()
        wanted, behaviour = self._wanted[level], self._behaviour(level, index)
        number = next((number for number in wanted if self._behaviour(level, wanted[number]) == behaviour), None)
        if self._recursion.lengths(level)[index] <= (_MOST_SPELT_OUT if number is None else 1):
            return self._spelt(level, self._path(level, index), drop)
        if number is None:
            wanted[number := len(self._procedures)] = index
            self._procedures[number] = Procedure()
        return (Call(number, drop),)

    def _shorten(self) -> None:
        """A procedure that only calls another is passed over, so that its callers go down two levels."""
        procedures, program = self._procedures, self.program

        def direct(step: Call | Play) -> Call | Play:
            while isinstance(step, Call) and not (callee := procedures[step.procedure]).cases:
                if len(callee.usual) != 1 or not isinstance(only := callee.usual[0], Call):
                    break
                step = Call(only.procedure, step.drop + only.drop)
            return step

        def shortened(body: Body) -> Body:
            return tuple(map(direct, body))

        program.usual = [body and shortened(body) for body in program.usual]
        program.cases = {level: body and shortened(body) for level, body in program.cases.items()}
        program.procedures = {}
        bodies = [*program.usual, *program.cases.values()]
        for body in bodies:
            for number in (step.procedure for step in body or () if isinstance(step, Call)):
                if number not in program.procedures:
                    old = procedures[number]
                    new = Procedure(shortened(old.usual), {level: shortened(case) for level, case in old.cases.items()})
                    program.procedures[number] = new
                    bodies += [body for _, body in new.bodies]


def _body(path: _Path) -> Body:
    steps: list[Call | Play] = [Call(path.parts[0], 1)]
    for change, part in zip(path.changes, path.parts[1:], strict=True):
        steps += [Play(change, 0), Call(part, 1)]
    return tuple(step for step in steps if not isinstance(step, Call) or step.procedure != EMPTY)
