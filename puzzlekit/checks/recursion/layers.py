"""One level of a proof by recursion, checked against the level below it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from puzzlekit.checks.automata import DEAD, Automaton
from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.theorem import Pattern

START, GOAL, MOVES = range(3)
EMPTY = -1  # in place of a procedure's index: the one from a word to itself

Key = tuple[int, ...]  # a word, or the words before and after a move
Problem = tuple[int, int, int]  # a context, and the words to go from and to


class Way(NamedTuple):
    """A procedure of this level, then so many moves of the top letter, then a procedure of the level below."""

    first: int
    moves: int
    last: int


def automata_of(pattern: Pattern) -> tuple[Automaton, Automaton, Automaton]:
    return pattern.start, pattern.goal, pattern.moves


def letters_of(letter: Any) -> Key:
    return letter if isinstance(letter, tuple) else (letter,)


class ProofLayer:
    """Level 0, unless it is read from `data` upon a layer `below`.

    If it is `complete`, the key words are all there are, and `ways` has every way to solve each problem. Otherwise
    they are only legal. The first way is the one that is taken, and a problem with no way has no solution.
    """

    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self.words = pattern, [(-1, 0)]  # each a letter and a word below
        self.live = [automaton.accepting for automaton in automata_of(pattern)]  # the states with a word of this length
        self.keys = {(kind, state): {(0,) * (1 + (kind == MOVES))} for kind in range(3) for state in self.live[kind]}
        self.problems: dict[Problem, int] = {}
        self.ways: list[list[Way]] = []
        self.answers: list[int] | None = [EMPTY] * (0 in self.live[GOAL]) if 0 in self.live[START] else None

    @classmethod
    def upon(cls, below: "ProofLayer", data: Any, tick: Callable[[], None], *, complete: bool) -> "ProofLayer":
        layer = cls(below.pattern)
        layer._read_words(below, data, complete=complete)
        rows = [array(row, "a procedure", 4) for row in array(member(data, "procedures"), "procedures")]
        for context, source, target, last in rows:
            problem = integer(context, "a context", 0), layer.word(source), layer.word(target)
            require(problem not in layer.problems and source != target, "A procedure is idle, or is given twice.")
            layer.problems[problem] = len(layer.ways)
            layer.ways.append([] if last is None else [layer._taken(problem, array(last, "a move", most=2))])
        for problem, ways in zip(layer.problems, layer.ways, strict=True) if complete else ():
            tick()
            others = set(layer._all_ways(problem)).difference(ways)
            require(ways or not others, "A problem is called unsolvable, but has a way.")
            ways += sorted(others)
        layer._read_answers(member(data, "goal"), complete=complete)
        return layer

    def word(self, index: Any) -> int:
        return integer(index, "a word", 0, len(self.words))

    def _read_words(self, below: "ProofLayer", data: Any, *, complete: bool) -> None:
        self.below, automata = below, automata_of(self.pattern)
        pairs = (array(word, "a word", 2) for word in array(member(data, "words"), "words"))
        self.words = [(integer(letter, "a letter", 0, self.pattern.values), below.word(tail)) for letter, tail in pairs]
        self._index = {word: number for number, word in enumerate(self.words)}
        require(len(self._index) == len(self.words), "A word is given twice.")
        self._complete, self._moves, self.keys = complete, dict[int, list[Key]](), {}
        self.live = [
            frozenset(state for (state, _), target in automaton.arcs.items() if target in live)
            for automaton, live in zip(automata, below.live, strict=True)
        ]
        for kind, state, listed in (array(row, "a key set", 3) for row in array(member(data, "keys"), "keys")):
            arcs = automata[integer(kind, "an automaton", 0, 3)].leaving(integer(state, "a state", 0))
            keys = {tuple(map(self.word, array(key, "a key", 1 + (kind == MOVES)))) for key in array(listed, "keys")}
            actual = set(self._keys_along(kind, arcs))
            require(keys == actual if complete else keys <= actual, "The key words are not those of the pattern.")
            self.keys[kind, state] = keys

    def _keys_along(self, kind: int, arcs: Iterable[tuple[Any, int]]) -> Iterator[Key]:
        for letter, target in arcs:
            if target in self.below.live[kind]:
                require((kind, target) in self.below.keys or not self._complete, "Some key words are missing.")
                for tails in self.below.keys.get((kind, target), ()):
                    key = tuple(self._index.get(word, -1) for word in zip(letters_of(letter), tails, strict=True))
                    require(min(key) >= 0 or not self._complete, "A key word is missing.")
                    yield key

    def moves(self, context: int) -> list[Key]:
        """Those that change the top letter."""
        if context not in self._moves:
            arcs = [arc for arc in self.pattern.moves.leaving(context) if arc[0][0] != arc[0][1]]
            self._moves[context] = list(self._keys_along(MOVES, arcs))
        return self._moves[context]

    def procedure(self, context: int, source: int, target: int) -> int | None:
        """Its index; None if there is no solution."""
        if source == target or context == DEAD:
            return EMPTY if source == target else None
        index = self.problems.get((context, source, target))
        require(index is not None, "A procedure is missing, or comes too late.")
        return index if index is not None and self.ways[index] else None

    def under(self, context: int, letter: int) -> int:
        return self.pattern.moves.arcs.get((context, (letter, letter)), DEAD)

    def _way(self, problem: Problem, move: Key) -> Way | None:
        """With this as the last move of the top letter, or with none."""
        context, source, target = problem
        (letter, tail), (wanted, goal) = self.words[move[1] if move else source], self.words[target]
        if letter != wanted or (first := self.procedure(context, source, move[0]) if move else EMPTY) is None:
            return None
        last = self.below.procedure(self.under(context, letter), tail, goal)
        return None if last is None else Way(first, len(move) // 2, last)

    def _taken(self, problem: Problem, last: list[Any]) -> Way:
        move = tuple(map(self.word, last))
        require(not move or move in self.moves(problem[0]), "A procedure has an illegal move.")
        require(not move or move[0] != problem[2], "A procedure rests on itself.")
        way = self._way(problem, move)
        require(way, "The steps of a procedure do not join up.")
        assert way is not None
        return way

    def _all_ways(self, problem: Problem) -> Iterator[Way]:
        return filter(None, (self._way(problem, move) for move in [(), *self.moves(problem[0])]))

    def _read_answers(self, goal: Any, *, complete: bool) -> None:
        """The procedures from the start to the goals, the one that is taken first. None if there is no one start."""
        self.answers, starts = None, self.keys.get((START, 0), set())
        if len(starts) != 1:
            return
        require((GOAL, 0) in self.keys, "The goals are missing.")
        ((start,),), goals = starts, [word for (word,) in self.keys[GOAL, 0]]
        found = {word: index for word in goals if (index := self.procedure(0, start, word)) is not None}
        require(self.word(goal) in found if goal is not None else not found, "The goal that is named is not reached.")
        self.answers = [found.pop(goal), *found.values()] if found else []
