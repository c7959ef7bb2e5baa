"""Shortest paths by recursion on the top letter.

A context is the state of the moves' automaton after the larger letters, which stay as they are. The top letter can
change only while the rest is one of a few key words, so a shortest path is a path in a small graph: its edges are those
moves, and shortest paths of the level below.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from heapq import heappop, heappush
from itertools import product
from typing import Any, NamedTuple

from puzzlekit.checks.automata import DEAD
from puzzlekit.checks.recursion.layers import GOAL, MOVES, START, Key, automata_of, letters_of
from puzzlekit.checks.theorem import Pattern

MOST_KEYS = 64  # for one change of the top letter


class TooManyKeys(Exception):
    """Which automaton has them."""


class Shape(NamedTuple):
    """Of the key words that are tried where they are too many: a cycle of letters between a prefix and a suffix."""

    prefix: int
    cycle: int
    suffix: int


class Best(NamedTuple):
    length: int
    moves: int  # of the top letter
    last: Key  # the last of those; empty if there is none


class Paths:
    """Words are numbers, and 0 is the empty word. With a `shape`, only such key words are used: paths may be long."""

    def __init__(self, pattern: Pattern, tick: Callable[[], None], shape: Shape | None = None) -> None:
        self.pattern, self.tick, self.shape, self._automata = pattern, tick, shape, automata_of(pattern)
        self.words: list[tuple[int, int]] = [(-1, 0)]  # each a letter and a tail
        self.spellings: list[tuple[int, ...]] = [()]
        self._numbers: dict[tuple[int, int], int] = {}
        self._leaving = cache(lambda kind, state: self._automata[kind].leaving(state))
        self.keys, self.moves, self.best = cache(self._keys), cache(self._moves), cache(self._best)
        self._arrivals, self._is_live = cache(self._search), cache(self._has_word)

    def word(self, letter: int, tail: int) -> int:
        if (number := self._numbers.setdefault((letter, tail), len(self.words))) == len(self.words):
            self.words.append((letter, tail))
            self.spellings.append((letter, *self.spellings[tail]))
        return number

    def level(self, word: int) -> int:
        return len(self.spellings[word])

    def under(self, context: int, letter: int) -> int:
        return self.pattern.moves.arcs.get((context, (letter, letter)), DEAD)

    def _has_word(self, kind: int, state: int, level: int) -> bool:
        if not level:
            return state in self._automata[kind].accepting
        return any(self._is_live(kind, target, level - 1) for _, target in self._leaving(kind, state))

    def _keys(self, kind: int, state: int, level: int) -> list[Key]:
        self.tick()
        if not level or not self._is_live(kind, state, level):
            return [(0,) * (1 + (kind == MOVES))] * self._is_live(kind, state, level)
        if self.shape and level > sum(self.shape):
            return self._shaped_keys(kind, state, level, self.shape)
        arcs = self._leaving(kind, state)
        keys = [self._led_by(letter, key) for letter, target in arcs for key in self.keys(kind, target, level - 1)]
        if len(keys) > MOST_KEYS:
            raise TooManyKeys(kind)
        return keys

    def _led_by(self, letter: Any, tails: Key) -> Key:
        return tuple(map(self.word, letters_of(letter), tails))

    def _runs(self, kind: int, state: int, length: int) -> Iterator[tuple[list[Any], int]]:
        if not length:
            yield [], state
        for letter, target in self._leaving(kind, state) if length else ():
            yield from (([letter, *rest], end) for rest, end in self._runs(kind, target, length - 1))

    def _shaped_keys(self, kind: int, state: int, level: int, shape: Shape) -> list[Key]:
        automaton, keys = self._automata[kind], dict[Key, None]()
        for letters, reached in self._runs(kind, state, shape.prefix + shape.cycle):
            self.tick()
            while len(letters) < level - shape.suffix and reached != DEAD:
                letters.append(letters[-shape.cycle])
                reached = automaton.arcs.get((reached, letters[-1]), DEAD)
            for suffix, end in self._runs(kind, reached, shape.suffix):
                if end in automaton.accepting:
                    key = (0,) * (1 + (kind == MOVES))
                    for letter in reversed(letters + suffix):
                        key = self._led_by(letter, key)
                    keys[key] = None
            if len(keys) > MOST_KEYS:
                raise TooManyKeys(kind)
        return list(keys)

    def _moves(self, context: int, level: int) -> list[Key]:
        """Those that change the top letter, in an order that is alike at every level."""
        arcs = [(pair, target) for pair, target in self._leaving(MOVES, context) if pair[0] != pair[1]]
        moves = [self._led_by(pair, key) for pair, target in arcs for key in self.keys(MOVES, target, level - 1)]
        return sorted(moves, key=lambda move: [self.spellings[word] for word in move])

    def below(self, context: int, source: int, target: int) -> Best | None:
        """Without a move of the top letter."""
        (letter, tail), (wanted, goal) = self.words[source], self.words[target]
        return self.best(self.under(context, letter), tail, goal) if letter == wanted else None

    def _search(self, context: int, source: int) -> dict[int, list[tuple[int, Best]]]:
        """By their top letter, the source and the words that moves lead to, each with the best way there."""
        moves, leaving = self.moves(context, self.level(source)), defaultdict(list)
        for rank, move in enumerate(moves):
            leaving[self.words[move[0]][0]].append((rank, move))
        arrivals: dict[int, list[tuple[int, Best]]] = defaultdict(list)
        frontier, done = [(0, 0, -1)], set[int]()
        while frontier:
            length, count, rank = heappop(frontier)
            if (here := moves[rank][1] if count else source) in done:
                continue
            self.tick()
            done.add(here)
            arrivals[self.words[here][0]].append((here, Best(length, count, moves[rank] if count else ())))
            for rank, (before, after) in leaving[self.words[here][0]]:
                if after not in done and (way := self.below(context, here, before)):
                    heappush(frontier, (length + way.length + 1, count + 1, rank))
        return arrivals

    def _best(self, context: int, source: int, target: int) -> Best | None:
        if source == target or context == DEAD:
            return Best(0, 0, ()) if source == target else None
        ways = (
            best._replace(length=best.length + rest.length)
            for word, best in self._arrivals(context, source).get(self.words[target][0], ())
            if (rest := self.below(context, word, target))
        )
        return min(ways, key=lambda way: (way[:2], [self.spellings[word] for word in way.last]), default=None)

    def ends(self, level: int) -> Iterator[tuple[int, int]]:
        """The start with each goal."""
        starts = self.keys(START, 0, level)
        return ((start, goal) for (start,), (goal,) in product(starts * (len(starts) == 1), self.keys(GOAL, 0, level)))

    def nearest_goal(self, level: int) -> tuple[int, int] | None:
        """With the start."""
        solved = [
            (best.length, self.spellings[ends[1]], ends) for ends in self.ends(level) if (best := self.best(0, *ends))
        ]
        return min(solved)[2] if solved else None
