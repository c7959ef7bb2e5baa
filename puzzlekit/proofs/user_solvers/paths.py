"""Writes a solver's played calls as layers, in the form that `checks/recursion/solver.py` checks.

A *path* is a procedure of that form: a context, a first word and steps. A call becomes a path of its own level. Its
moves of the top letter are steps, and each run of lower moves and calls between them becomes a path of the level below.
Equal paths get one number, whatever size they come from. So the layers repeat, and comparing two solutions is
comparing two numbers.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from puzzlekit.checks.recursion.layers import GOAL, MOVES, START
from puzzlekit.checks.recursion.solver import BELOW, HERE, MOVE, SolverRecursion
from puzzlekit.checks.theorem import RulePattern
from puzzlekit.proofs.layers import LayerWriter
from puzzlekit.proofs.user_solvers.playing import Played
from puzzlekit.search.symbolic.key_paths import EMPTY_WORD, KeyPaths

_MOST_STEPS = 10_000  # of one call, with the calls of its own level written out


class Irregular(Exception):
    """The solution has no form as layers. The message is a clause that says why."""


class _Path(NamedTuple):
    context: int
    first: int
    steps: tuple[tuple[int, ...], ...]  # (MOVE, word before, word after), (BELOW, path) or (HERE, path)


class Solution(NamedTuple):
    start: int  # a word
    path: int | None  # None if the solver gives up


class SolverPaths:
    """The paths of one solver, at all the sizes that have been added. Words are numbered as in `KeyPaths`."""

    def __init__(self, pattern: RulePattern, tick: Callable[[], None]) -> None:
        self.words = KeyPaths(pattern, tick)
        self.paths: list[_Path] = []
        self.last_words: list[int] = []
        self._numbers: dict[_Path, int] = {}
        self._of_steps: dict[tuple[int, int, tuple[Played, ...]], int] = {}

    def solution(self, start: Sequence[int], played: Played | None) -> Solution:
        """Add the solution of one size. Raises Irregular."""
        self._of_steps.clear()
        word = self._word(start)
        if played is None:
            return Solution(word, None)
        return Solution(word, self._path_of(0, word, (played,) if played.length else ()))

    def _word(self, letters: Sequence[int]) -> int:
        word = EMPTY_WORD
        for letter in reversed(letters):
            word = self.words.word(letter, word)
        return word

    def _number(self, path: _Path) -> int:
        if path not in self._numbers:
            self._numbers[path] = len(self.paths)
            self.paths.append(path)
            word = path.first
            for step in path.steps:
                word = self.word_after(word, step)
            self.last_words.append(word)
        return self._numbers[path]

    def word_after(self, word: int, step: tuple[int, ...]) -> int:
        kind, *_, operand = step
        if kind == MOVE:
            return operand
        last = self.last_words[operand]
        return last if kind == HERE else self.words.word(self.words.words[word][0], last)

    def _path_of(self, context: int, first: int, played: tuple[Played, ...]) -> int:
        """Return the path that plays these moves and calls from a word. None of them is above the word's level."""
        if (context, first, played) in self._of_steps:
            return self._of_steps[context, first, played]
        self.words.tick()
        level = self.words.level(first)
        if not level:
            raise Irregular("it makes a move that changes nothing")
        steps: list[tuple[int, ...]] = []
        word = first
        for is_lower, run in groupby(played, key=lambda part: part.level < level):
            for part in [tuple(run)] if is_lower else run:
                steps.append(self._step(context, word, part))
                word = self.word_after(word, steps[-1])
        is_one_call = len(steps) == 1 and steps[0][0] == HERE
        number = steps[0][1] if is_one_call else self._number(_Path(context, first, tuple(steps)))
        self._of_steps[context, first, played] = number
        return number

    def _step(self, context: int, word: int, part: Played | tuple[Played, ...]) -> tuple[int, ...]:
        """Return the step for a move or a call of the word's own level, or for a run of lower ones."""
        if isinstance(part, tuple):
            letter, tail = self.words.words[word]
            return BELOW, self._path_of(self.words.context_under(context, letter), tail, part)
        if part.steps is None:
            return MOVE, word, self._word(part.after)
        written_out = tuple(islice(_written_out(part), _MOST_STEPS))
        if len(written_out) == _MOST_STEPS:
            raise Irregular("it moves one large piece very many times")
        return HERE, self._path_of(context, word, written_out)

    def solutions_of(self, recursion: SolverRecursion) -> Iterator[int | None]:
        """Yield the path that checked layers give as the solution of level 1, 2, 3 and so on."""
        words = [EMPTY_WORD]
        paths: list[int] = []
        while True:
            self.words.tick()
            layer = recursion.data(self.words.level(words[0]) + 1)
            words = [self.words.word(letter, words[tail]) for letter, tail in layer["words"]]
            below, paths = paths, []
            numbers = {MOVE: words, BELOW: below, HERE: paths}
            for context, first, written in layer["procedures"]:
                steps = tuple((kind, *(numbers[kind][index] for index in indices)) for kind, *indices in written)
                paths.append(self._number(_Path(context, words[first], steps)))
            yield None if layer["solution"] is None else paths[layer["solution"]]


def _written_out(call: Played) -> Iterator[Played]:
    """Yield a call's steps, with each call of the same level replaced by its own steps."""
    for step in call.steps or ():
        if step.steps is not None and step.level == call.level:
            yield from _written_out(step)
        else:
            yield step


class SolverLayers(LayerWriter):
    """Collects the layers that some solutions depend on. `solutions` has those of consecutive levels."""

    def __init__(self, paths: SolverPaths, solutions: Mapping[int, Solution]) -> None:
        super().__init__(paths.words, max(solutions))
        self._solver = paths
        self._solutions = solutions
        self._needed: list[set[int]] = [set() for _ in self._words]  # paths, by level
        self._positions: dict[int, int] = {}  # of each path in its layer
        for start, path in solutions.values():
            self._add_key(START, 0, (start,))
            if path is not None:
                self._add_key(GOAL, 0, (paths.last_words[path],))
                self._add_path(path)

    def _add_path(self, number: int) -> None:
        context, word, steps = self._solver.paths[number]
        needed = self._needed[self._paths.level(word)]
        if number in needed:
            return
        needed.add(number)
        self._add_word(word)
        for step in steps:
            if step[0] == MOVE:
                self._add_parts(MOVES, context, step[1:])
            else:
                self._add_path(step[1])
            word = self._solver.word_after(word, step)
            self._add_word(word)

    def _written_procedures(self, level: int, index: dict[int, int]) -> dict[str, Any]:
        numbers = {MOVE: index, BELOW: self._positions, HERE: self._positions}

        def row_of(number: int) -> list[Any]:
            context, first, steps = self._solver.paths[number]
            return [context, index[first], [[kind, *map(numbers[kind].__getitem__, rest)] for kind, *rest in steps]]

        # A path that a step of the kind HERE calls has no such step itself, so two rounds put the callees first.
        callers = {
            number for number in self._needed[level] if any(s[0] == HERE for s in self._solver.paths[number].steps)
        }
        rows: list[list[Any]] = []
        for group in self._needed[level] - callers, callers:
            for row, number in sorted((row_of(number), number) for number in group):
                self._positions[number] = len(rows)
                rows.append(row)
        path = self._solutions[level].path if level in self._solutions else None
        return {"procedures": rows, "solution": None if path is None else self._positions[path]}
