"""One level of a proof by recursion, checked against the level below it. The package's docstring has the argument.

A layer names only the few words that the proof needs, and refers to each by its index. In the certificate, a layer has
these keys:

- "words": each word as its top letter and the index of its tail in the layer below.
- "keys": for some states of the pattern's three automata, all that the automaton accepts from that state at this
  length. Each accepted word or move is a *key*.
- "procedures": each problem, with the last move of the top letter in its chosen way. That move is [] if the way has
  none, and null if the problem has no solution.
- "goal": the goal nearest to the start, or null if no goal can be reached.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from puzzlekit.checks.automata import DEAD, Automaton
from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.theorem import RulePattern

START, GOAL, MOVES = range(3)  # the kinds of automaton, as "keys" numbers them
EMPTY = -1  # in place of a procedure's index: the procedure of no moves, from a word to itself

Key = tuple[int, ...]  # (word,) for a start or a goal; (word before, word after) for a move
WordProblem = tuple[int, int, int]  # (context, source word, target word)


class Way(NamedTuple):
    """One way to solve a problem, in three parts."""

    first: int  # a procedure of this level
    move: int  # then a move of the top letter, as its `RulePattern.cost_number`, or 0 for no move
    last: int  # then a procedure of the level below


def automata_of(pattern: RulePattern) -> tuple[Automaton, Automaton, Automaton]:
    """Returns the pattern's automata, to be indexed by START, GOAL and MOVES."""
    return pattern.start, pattern.goal, pattern.moves


def letters_of(letter: Any) -> Key:
    """Returns the label of an arc as a tuple: one letter, or the old and the new letter of a move."""
    return letter if isinstance(letter, tuple) else (letter,)


def _key_length(kind: int) -> int:
    return 2 if kind == MOVES else 1


class ProofLayer:
    """The checked words and procedures of one level. The constructor makes level 0, and `upon` reads the others.

    Attributes:
        words: each word's top letter, and the index of its tail in the layer below.
        live: for each automaton, the states from which it accepts some word of this length.
        keys: the keys that each (kind of automaton, state) accepts.
        problems: the index of each problem's procedure.
        ways: the ways of each procedure, with the chosen way first. A problem with no solution has none.
        answers: the procedures from the start to each goal that it reaches, with the one for "goal" first. It is None
            unless the layer has exactly one start.
    """

    def __init__(self, pattern: RulePattern) -> None:
        self.pattern = pattern
        self.words = [(-1, 0)]  # only the empty word, which has no letter
        self.live = [automaton.accepting for automaton in automata_of(pattern)]
        self.keys = {
            (kind, state): {(0,) * _key_length(kind)} for kind in (START, GOAL, MOVES) for state in self.live[kind]
        }
        self.problems: dict[WordProblem, int] = {}
        self.ways: list[list[Way]] = []
        self.answers: list[int] | None = None
        if 0 in self.live[START]:
            self.answers = [EMPTY] if 0 in self.live[GOAL] else []

    @classmethod
    def upon(cls, below: "ProofLayer", data: Any, tick: Callable[[], None], *, complete: bool) -> "ProofLayer":
        """Reads a layer, and checks it against the layer below.

        A lower bound needs a `complete` layer: it must list every key, and then `ways` gets every way. Otherwise the
        listed keys need only be legal, `ways` gets only the chosen ways, and the layer proves only upper bounds.
        """
        layer = cls(below.pattern)
        layer._read_words(below, data, complete=complete)
        layer._read_procedures(data, tick)
        return layer

    def _read_procedures(self, data: Any, tick: Callable[[], None]) -> None:
        # A chosen way can use only the procedures that were read before it, so no procedure depends on itself.
        rows = [array(row, "a procedure", 4) for row in array(member(data, "procedures"), "procedures")]
        for context, source, target, last_move in rows:
            problem = integer(context, "a context", 0), self.word(source), self.word(target)
            is_new = problem not in self.problems and source != target
            require(is_new, "A procedure leads from a word to itself, or is given twice.")
            self.problems[problem] = len(self.ways)
            if last_move is None:
                self.ways.append([])
            else:
                self.ways.append([self._chosen_way(problem, array(last_move, "a move", most=2))])
        if self._complete:
            for problem, ways in zip(self.problems, self.ways, strict=True):
                tick()
                other_ways = set(self._all_ways(problem)).difference(ways)
                require(ways or not other_ways, "A problem is marked as unsolvable, but has a solution.")
                ways += sorted(other_ways)
        self._read_answers(member(data, "goal"))

    def lengths(self, costs: Sequence[int], below: Sequence[int]) -> list[int]:
        """Returns each procedure's length, from the costs of a level and the lengths of the level below.

        A problem with no solution gets 0. The list ends in an extra 0, which the index EMPTY, or -1, finds.
        """
        here = [0] * (len(self.ways) + 1)
        for index, ways in enumerate(self.ways):
            if ways:
                chosen = ways[0]
                here[index] = here[chosen.first] + costs[chosen.move] + below[chosen.last]
        return here

    def require_same(self, other: "ProofLayer") -> None:
        """Checks that another reading of the same data, upon another layer, offers the same to the layer above."""
        require(self.live == other.live, "The automata do not repeat with the layers.")

    def word(self, index: Any) -> int:
        """Reads the index of one of this layer's words from the certificate."""
        return integer(index, "a word", 0, len(self.words))

    def _read_words(self, below: "ProofLayer", data: Any, *, complete: bool) -> None:
        """Reads "words" and "keys". The keys must follow from the automata's arcs and the keys of the layer below."""
        self.below = below
        self._complete = complete
        self._moves: dict[int, list[Key]] = {}
        pairs = (array(word, "a word", 2) for word in array(member(data, "words"), "words"))
        self.words = [(integer(letter, "a letter", 0, self.pattern.values), below.word(tail)) for letter, tail in pairs]
        self._index = {word: number for number, word in enumerate(self.words)}
        require(len(self._index) == len(self.words), "A word is given twice.")
        automata = automata_of(self.pattern)
        self.live = [
            frozenset(state for (state, _), target in automaton.arcs.items() if target in live)
            for automaton, live in zip(automata, below.live, strict=True)
        ]
        self.keys = {}
        for row in array(member(data, "keys"), "keys"):
            kind, state, listed = array(row, "a key set", 3)
            arcs = automata[integer(kind, "an automaton", 0, 3)].leaving(integer(state, "a state", 0))
            keys = {tuple(map(self.word, array(key, "a key", _key_length(kind)))) for key in array(listed, "keys")}
            accepted = set(self._keys_along(kind, arcs))
            require(keys == accepted if complete else keys <= accepted, "The key words are not those of the pattern.")
            self.keys[kind, state] = keys

    def _keys_along(self, kind: int, arcs: Iterable[tuple[Any, int]]) -> Iterator[Key]:
        """Yields each key that is one of these arcs followed by a key of the layer below. An unlisted word is -1."""
        for letter, target in arcs:
            if target in self.below.live[kind]:
                require((kind, target) in self.below.keys or not self._complete, "Some key words are missing.")
                for tails in self.below.keys.get((kind, target), ()):
                    key = tuple(self._index.get(word, -1) for word in zip(letters_of(letter), tails, strict=True))
                    require(min(key) >= 0 or not self._complete, "A key word is missing.")
                    yield key

    def moves(self, context: int) -> list[Key]:
        """Returns the moves that change the top letter in this context."""
        if context not in self._moves:
            arcs = [((old, new), target) for (old, new), target in self.pattern.moves.leaving(context) if old != new]
            self._moves[context] = list(self._keys_along(MOVES, arcs))
        return self._moves[context]

    def procedure(self, context: int, source: int, target: int) -> int | None:
        """Returns the index of a problem's procedure, or None if the problem has no solution."""
        if source == target:
            return EMPTY
        if context == DEAD:  # the letters above allow no move
            return None
        index = self.problems.get((context, source, target))
        require(index is not None, "A procedure is missing, or is listed after one that uses it.")
        assert index is not None
        return index if self.ways[index] else None

    def under(self, context: int, letter: int) -> int:
        """Returns the context of the tail, while this top letter stays unchanged."""
        return self.pattern.moves.arcs.get((context, (letter, letter)), DEAD)

    def _way(self, problem: WordProblem, last_move: Key) -> Way | None:
        """Returns the way with this last move of the top letter, or with no such move if `last_move` is empty.

        The result is None if no path solves the problem in that way.
        """
        context, source, target = problem
        letter, tail = self.words[last_move[1] if last_move else source]
        target_letter, target_tail = self.words[target]
        if letter != target_letter:
            return None
        first = self.procedure(context, source, last_move[0]) if last_move else EMPTY
        if first is None:
            return None
        last = self.below.procedure(self.under(context, letter), tail, target_tail)
        if last is None:
            return None
        return Way(first, self._cost_number(context, last_move) if last_move else 0, last)

    def _cost_number(self, context: int, move: Key) -> int:
        before, after = move
        return self.pattern.cost_number(context, (self.words[before][0], self.words[after][0]))

    def _chosen_way(self, problem: WordProblem, data: list[Any]) -> Way:
        context, _, target = problem
        last_move = tuple(map(self.word, data))
        if last_move:
            require(last_move in self.moves(context), "A procedure has an illegal move.")
            require(last_move[0] != target, "A procedure depends on itself.")
        way = self._way(problem, last_move)
        require(way, "The steps of a procedure do not join up.")
        assert way is not None
        return way

    def _all_ways(self, problem: WordProblem) -> Iterator[Way]:
        context, _, _ = problem
        for last_move in [(), *self.moves(context)]:
            if way := self._way(problem, last_move):
                yield way

    def _read_answers(self, goal: Any) -> None:
        """Sets `answers`. A whole state has no letters above it, so its context is the initial state, 0."""
        self.answers = None
        starts = self.keys.get((START, 0), set())
        if len(starts) != 1:
            return
        require((GOAL, 0) in self.keys, "The goals are missing.")
        (start,) = next(iter(starts))
        reached = {}  # goal word -> procedure
        for (word,) in self.keys[GOAL, 0]:
            index = self.procedure(0, start, word)
            if index is not None:
                reached[word] = index
        if goal is None:
            require(not reached, "No goal is named, but the start reaches one.")
            self.answers = []
        else:
            require(self.word(goal) in reached, "The start does not reach the goal that is named.")
            self.answers = [reached.pop(goal), *reached.values()]
