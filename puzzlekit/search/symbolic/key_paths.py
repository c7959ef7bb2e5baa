"""Finds shortest paths in a rule pattern by recursion on the top letter, as in the textbook solution of Hanoi.

In many puzzles the top letter can change only while the rest of the word is one of a few *key words*. In Hanoi, the
largest disk moves only while all the others stand on the third peg. A shortest path then alternates between changes of
the top letter and shortest paths of the level below. So Dijkstra's algorithm can find it on a small graph, whose nodes
are key words.

- A *key* is a tuple of the words that one of the pattern's automata accepts from a given state: one word for the start
  or a goal, and the words before and after for a move. The `kind` START, GOAL or MOVES names the automaton.
- A *context* is the state of the moves' automaton after it has read the higher letters, which stay as they are. It
  determines which moves are legal in the rest of the word. The context of a whole word is 0.

Where moves have costs, a path's *length* is its total cost, in the pattern's units.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from heapq import heappop, heappush
from typing import Any, NamedTuple

from puzzlekit.checks.automata import DEAD
from puzzlekit.checks.recursion.layers import GOAL, MOVES, START, Key, WordProblem, automata_of, letters_of
from puzzlekit.checks.theorem import RulePattern

MOST_KEYS = 64  # from one state of an automaton, at one level
EMPTY_WORD = 0


class TooManyKeys(Exception):
    """An automaton accepts more than MOST_KEYS keys from one state. `kind` says which automaton."""

    def __init__(self, kind: int) -> None:
        super().__init__(kind)
        self.kind = kind


class KeyShape(NamedTuple):
    """A simple form of key word: a prefix, then a repeated cycle, then a suffix. The fields are their lengths."""

    prefix: int
    cycle: int
    suffix: int


class ShortestPath(NamedTuple):
    length: int
    top_moves: int  # how many of its moves change the top letter
    last_top_move: Key  # empty if there is none


def _empty_key(kind: int) -> Key:
    return (EMPTY_WORD, EMPTY_WORD) if kind == MOVES else (EMPTY_WORD,)


class KeyPaths:
    """The key words of a rule pattern, and the shortest paths between them, computed on demand.

    Each word is interned as a number. With a `shape`, only the key words of that shape are used. That helps where there
    are too many key words, but the paths are then only legal, and may not be shortest.
    """

    def __init__(self, pattern: RulePattern, tick: Callable[[], None], shape: KeyShape | None = None) -> None:
        self.pattern = pattern
        self.tick = tick
        self.words: list[tuple[int, int]] = [(-1, EMPTY_WORD)]  # each word's top letter and tail
        self.spellings: list[tuple[int, ...]] = [()]  # each word's letters, from the top down
        self._shape = shape
        self._automata = automata_of(pattern)
        self._word_numbers: dict[tuple[int, int], int] = {}
        # Memoised for each instance, so that the results are freed with it.
        self.keys = cache(self._find_keys)
        self.top_moves = cache(self._find_top_moves)
        self.shortest = cache(self._find_shortest)
        self._arrivals = cache(self._find_arrivals)
        self._accepts_any = cache(self._find_accepts_any)
        self._arcs_from: dict[tuple[int, int], list[tuple[Any, int]]] = defaultdict(list)  # by kind and state
        for kind, automaton in enumerate(self._automata):
            for (state, letter), target in automaton.arcs.items():
                self._arcs_from[kind, state].append((letter, target))

    def _leaving(self, kind: int, state: int) -> list[tuple[Any, int]]:
        return self._arcs_from[kind, state]

    def word(self, letter: int, tail: int) -> int:
        """Return the number of the word that has this top letter and this tail."""
        if (letter, tail) not in self._word_numbers:
            self._word_numbers[letter, tail] = len(self.words)
            self.words.append((letter, tail))
            self.spellings.append((letter, *self.spellings[tail]))
        return self._word_numbers[letter, tail]

    def level(self, word: int) -> int:
        return len(self.spellings[word])

    def context_under(self, context: int, letter: int) -> int:
        """Return the context of the tail under a top letter that stays. It is DEAD if no move is legal there."""
        return self.pattern.moves.arcs.get((context, (letter, letter)), DEAD)

    def _top_letter(self, word: int) -> int:
        return self.words[word][0]

    def _spelt(self, key: Key) -> list[tuple[int, ...]]:
        """Ties are broken by spelling, so that each level makes the same choices and the levels come to repeat."""
        return [self.spellings[word] for word in key]

    def _find_accepts_any(self, kind: int, state: int, level: int) -> bool:
        if not level:
            return state in self._automata[kind].accepting
        return any(self._accepts_any(kind, target, level - 1) for _, target in self._leaving(kind, state))

    def _find_keys(self, kind: int, state: int, level: int) -> list[Key]:
        """List the keys of this level that an automaton accepts from a state. Raises TooManyKeys."""
        self.tick()
        if not self._accepts_any(kind, state, level):
            return []
        if not level:
            return [_empty_key(kind)]
        if self._shape and level > sum(self._shape):
            return self._shaped_keys(kind, state, level, self._shape)
        arcs = self._leaving(kind, state)
        keys = [self._prepend(letter, key) for letter, target in arcs for key in self.keys(kind, target, level - 1)]
        if len(keys) > MOST_KEYS:
            raise TooManyKeys(kind)
        return keys

    def _prepend(self, letter: Any, tails: Key) -> Key:
        """Put a letter on top of a key. For a move, `letter` is a pair."""
        return tuple(map(self.word, letters_of(letter), tails))

    def _runs(self, kind: int, state: int, length: int) -> Iterator[tuple[list[Any], int]]:
        """Yield each sequence of `length` letters that an automaton can read from a state, and the state after it."""
        if not length:
            yield [], state
            return
        for letter, target in self._leaving(kind, state):
            for rest, end in self._runs(kind, target, length - 1):
                yield [letter, *rest], end

    def _shaped_keys(self, kind: int, state: int, level: int, shape: KeyShape) -> list[Key]:
        automaton = self._automata[kind]
        keys: dict[Key, None] = {}  # an ordered set
        for letters, reached in self._runs(kind, state, shape.prefix + shape.cycle):
            self.tick()
            while len(letters) < level - shape.suffix and reached != DEAD:
                letters.append(letters[-shape.cycle])
                reached = automaton.arcs.get((reached, letters[-1]), DEAD)
            for suffix, end in self._runs(kind, reached, shape.suffix):
                if end in automaton.accepting:
                    key = _empty_key(kind)
                    for letter in reversed(letters + suffix):
                        key = self._prepend(letter, key)
                    keys[key] = None
            if len(keys) > MOST_KEYS:
                raise TooManyKeys(kind)
        return list(keys)

    def _find_top_moves(self, context: int, level: int) -> list[Key]:
        """List the moves that change the top letter, in the order of their spellings."""
        arcs = [(pair, target) for pair, target in self._leaving(MOVES, context) if pair[0] != pair[1]]
        moves = [self._prepend(pair, key) for pair, target in arcs for key in self.keys(MOVES, target, level - 1)]
        return sorted(moves, key=self._spelt)

    def _cost(self, context: int, move: Key) -> int:
        costs = self.pattern.costs
        if not costs:
            return 1
        before, after = move
        return costs.cost(
            costs.numbers[context, (self._top_letter(before), self._top_letter(after))], self.level(after)
        )

    def _shortest_below(self, context: int, source: int, target: int) -> ShortestPath | None:
        """Return the shortest path on which the top letter stays as it is."""
        letter, tail = self.words[source]
        target_letter, target_tail = self.words[target]
        if letter != target_letter:
            return None
        return self.shortest(self.context_under(context, letter), tail, target_tail)

    def _find_arrivals(self, context: int, source: int) -> dict[int, list[tuple[int, ShortestPath]]]:
        """Run Dijkstra's algorithm from the source to each word that a move of the top letter leads to.

        Returns those words and the source, grouped by their top letter. Each comes with the shortest path that ends
        with such a move.
        """
        moves = self.top_moves(context, self.level(source))
        moves_from = defaultdict(list)  # by the top letter before the move
        for index, move in enumerate(moves):
            moves_from[self._top_letter(move[0])].append((index, move))
        arrivals: dict[int, list[tuple[int, ShortestPath]]] = defaultdict(list)
        frontier = [(0, 0, -1)]  # a path's length, its number of top moves, and the index of its last top move
        done: set[int] = set()
        while frontier:
            length, count, last = heappop(frontier)
            last_move = moves[last] if count else ()
            word = last_move[1] if last_move else source
            if word in done:
                continue
            self.tick()
            done.add(word)
            arrivals[self._top_letter(word)].append((word, ShortestPath(length, count, last_move)))
            for index, (before, after) in moves_from[self._top_letter(word)]:
                if after in done:
                    continue
                if approach := self._shortest_below(context, word, before):
                    extension = approach.length + self._cost(context, moves[index])
                    heappush(frontier, (length + extension, count + 1, index))
        return arrivals

    def _find_shortest(self, context: int, source: int, target: int) -> ShortestPath | None:
        """Return the shortest path between two words of one level, or None if there is no path."""
        if source == target:
            return ShortestPath(0, 0, ())
        if context == DEAD:
            return None
        candidates = []
        for word, arrival in self._arrivals(context, source).get(self._top_letter(target), ()):
            if rest := self._shortest_below(context, word, target):
                candidates.append(arrival._replace(length=arrival.length + rest.length))
        return min(
            candidates, key=lambda path: (path.length, path.top_moves, self._spelt(path.last_top_move)), default=None
        )

    def parts(self, problem: WordProblem) -> Iterator[WordProblem | Key]:
        """Yield the parts of a problem's shortest path from the last to the first: problems below, and top moves."""
        context, source, target = problem
        while source != target:
            path = self.shortest(context, source, target)
            assert path
            letter, tail = self.words[path.last_top_move[1] if path.last_top_move else source]
            if tail != self.words[target][1]:
                yield self.context_under(context, letter), tail, self.words[target][1]
            if not path.last_top_move:
                return
            yield path.last_top_move
            target = path.last_top_move[0]

    def ends(self, level: int) -> list[tuple[int, int]]:
        """Pair the start of this level with each goal. The list is empty unless there is exactly one start."""
        starts = self.keys(START, 0, level)
        goals = self.keys(GOAL, 0, level)
        if len(starts) != 1:
            return []
        ((start,),) = starts
        return [(start, goal) for (goal,) in goals]

    def nearest_goal(self, level: int) -> tuple[int, int] | None:
        """Return the start and the goal that is nearest to it, or None if no goal can be reached."""
        solved = []
        for start, goal in self.ends(level):
            if path := self.shortest(0, start, goal):
                solved.append((path.length, self.spellings[goal], (start, goal)))
        return min(solved)[2] if solved else None
