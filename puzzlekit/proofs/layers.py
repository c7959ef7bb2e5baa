"""Writes the shortest paths of a recursion down as evidence, and finds the level from which that evidence repeats.

A *problem* is a context with two words: the task of getting from one to the other. A *layer* is the evidence for one
level. It lists the words, keys and problems that the higher levels need there, and for each problem the last move of
the top letter on its shortest path. A layer refers only to the layer below, and holds no lengths. So the layers of a
regular puzzle come to repeat, and finitely many of them describe every size. See `key_paths` for keys and contexts.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from puzzlekit.checks.automata import DEAD
from puzzlekit.checks.recursion.counts import seeds_of
from puzzlekit.checks.recursion.layers import GOAL, MOVES, START, Key, WordProblem, automata_of
from puzzlekit.search.symbolic.key_paths import EMPTY_WORD, MOST_KEYS, KeyPaths

_LONGEST_LOOP = 24  # layers
_FEWEST_REPEATS = 4  # layers beyond the evidence, which must repeat it


class LayerWriter(ABC):
    """Collects the words and the keys of the levels up to `height`, and writes the layers. A subclass adds the rest."""

    def __init__(self, paths: KeyPaths, height: int) -> None:
        self._paths = paths
        self._words: list[set[int]] = [set() for _ in range(height + 1)]
        self._keys: list[dict[tuple[int, int], set[Key]]] = [defaultdict(set) for _ in self._words]  # by kind and state

    def _add_word(self, word: int) -> None:
        """Add a word and all its tails."""
        while word != EMPTY_WORD:
            words = self._words[self._paths.level(word)]
            if word in words:
                return
            words.add(word)
            word = self._paths.words[word][1]

    def _add_key(self, kind: int, state: int, key: Key) -> None:
        if key[0] == EMPTY_WORD:
            return
        keys = self._keys[self._paths.level(key[0])][kind, state]
        if key not in keys:
            keys.add(key)
            self._add_parts(kind, state, key)

    def _add_parts(self, kind: int, state: int, key: Key) -> None:
        """Add a key's words, and its tail as a key of the level below. From those the checker derives a top move."""
        for word in key:
            self._add_word(word)
        letters, tails = zip(*(self._paths.words[word] for word in key), strict=True)
        letter = letters if kind == MOVES else letters[0]
        self._add_key(kind, automata_of(self._paths.pattern)[kind].arcs[state, letter], tails)

    @abstractmethod
    def _written_procedures(self, level: int, index: dict[int, int]) -> dict[str, Any]:
        """Return a layer's other keys. `index` has each word's position in its layer. The levels come in order."""

    def _written(self) -> Iterator[dict[str, Any]]:
        """Yield the layers from level 1 up, in the format of certificates."""
        paths = self._paths
        index = {EMPTY_WORD: 0}
        for level in range(1, len(self._words)):
            # Alphabetical order stays the same as words grow longer in the middle, so the positions repeat too.
            words = sorted(self._words[level], key=paths.spellings.__getitem__)
            index |= {word: position for position, word in enumerate(words)}
            keys = [
                [kind, state, sorted([index[word] for word in key] for key in accepted)]
                for (kind, state), accepted in self._keys[level].items()
            ]
            spelt = [[paths.words[word][0], index[paths.words[word][1]]] for word in words]
            yield {"words": spelt, "keys": sorted(keys)} | self._written_procedures(level, index)

    def repeating(self) -> dict[str, Any] | None:
        """Return the fewest layers whose last few repeat from then on, or None if no repetition shows."""
        # The top third is left out, because those layers lack what levels above `height` would need.
        layers = list(self._written())[: 2 * len(self._words) // 3]
        for count in range(1, len(layers) - _FEWEST_REPEATS + 1):
            longest_loop = min(count, len(layers) - count - _FEWEST_REPEATS + 1, _LONGEST_LOOP)
            for loop in range(1, longest_loop + 1):
                if all(layers[at] == layers[at - loop] for at in range(count, len(layers))):
                    return {"layers": layers[:count], "first": count - loop + 1}
        return None


class _LayerContents:
    def __init__(self) -> None:
        self.problems: set[WordProblem] = set()
        self.expanded_contexts: set[int] = set()  # those whose top moves have all been added
        self.regions: set[tuple[int, int]] = set()  # each is a context and a word


class LayerBuilder(LayerWriter):
    """Collects the layers that the solutions of all levels up to `height` depend on.

    With `complete`, the layers hold every alternative to each path too, which a proof of optimality needs. With
    `regions`, they also hold what is needed to count the states. A *region* is the set of words that can be reached
    from one word in one context.
    """

    def __init__(self, paths: KeyPaths, height: int, *, complete: bool, regions: bool = False) -> None:
        super().__init__(paths, height)
        self._is_complete = complete
        self._has_regions = regions
        self._layers = [_LayerContents() for _ in range(height + 1)]
        paths.top_moves(0, 2 * MOST_KEYS)  # if the keys keep multiplying, this raises TooManyKeys before any search
        for level in range(1, height + 1):
            self._add_solution(level)

    def _add_solution(self, level: int) -> None:
        paths = self._paths
        nearest = paths.nearest_goal(level)
        for kind in START, GOAL:
            self._keys[level].setdefault((kind, 0), set())  # the checker needs the entry even if it is empty
            for key in paths.keys(kind, 0, level):
                if self._is_complete or kind == START or (nearest and key == (nearest[1],)):
                    self._add_key(kind, 0, key)
        if self._is_complete:
            for start, goal in paths.ends(level):
                self._add_problem(0, start, goal)
        elif nearest:
            self._add_problem(0, *nearest)
        if self._has_regions:
            for (start,) in paths.keys(START, 0, level):
                self._add_region(0, start)

    def _add_top_moves(self, context: int, level: int) -> list[Key]:
        moves = self._paths.top_moves(context, level)
        if context not in self._layers[level].expanded_contexts:
            self._layers[level].expanded_contexts.add(context)
            for move in moves:
                self._add_parts(MOVES, context, move)
        return moves

    def _last_moves(self, context: int, source: int, target: int) -> list[Key]:
        """List the last top moves that the evidence must cover for a problem. The empty key means no top move."""
        shortest = self._paths.shortest(context, source, target)
        if self._is_complete:
            return [(), *self._add_top_moves(context, self._paths.level(source))]
        return [shortest.last_top_move] if shortest else []

    def _add_problem(self, context: int, source: int, target: int) -> None:
        """Add a problem, with the subproblems before and after each of its possible last top moves."""
        if context == DEAD:
            return
        paths = self._paths
        problems = self._layers[paths.level(source)].problems
        targets = [target]  # grows while it is walked
        for target in targets:
            if source == target or (context, source, target) in problems:
                continue
            paths.tick()
            problems.add((context, source, target))
            self._add_word(source)
            self._add_word(target)
            target_letter, target_tail = paths.words[target]
            for move in self._last_moves(context, source, target):
                letter, tail = paths.words[move[1] if move else source]
                if letter != target_letter:
                    continue
                if move:
                    self._add_parts(MOVES, context, move)
                    targets.append(move[0])
                if not move or paths.shortest(context, source, move[0]):
                    self._add_problem(paths.context_under(context, letter), tail, target_tail)

    def _add_region(self, context: int, source: int) -> None:
        """Add a region, with the regions of the level below that make it up, and the problems that show this."""
        paths = self._paths
        level = paths.level(source)
        regions = self._layers[level].regions
        if source == EMPTY_WORD or (context, source) in regions:
            return
        regions.add((context, source))
        self._add_word(source)

        def has_path(*problem: int) -> bool:
            self._add_problem(*problem)
            return paths.shortest(*problem) is not None

        seeds = seeds_of(
            source,
            sorted(self._add_top_moves(context, level), key=lambda move: paths.spellings[move[1]]),
            paths.words,
            lambda word: has_path(context, source, word),
            lambda letter, from_tail, to_tail: has_path(paths.context_under(context, letter), from_tail, to_tail),
        )
        for letter, tail in seeds:
            self._add_region(paths.context_under(context, letter), tail)

    def _written_procedures(self, level: int, index: dict[int, int]) -> dict[str, Any]:
        contents = self._layers[level]
        nearest = self._paths.nearest_goal(level)
        written = {
            "procedures": self._written_problems(contents.problems, index),
            "goal": index[nearest[1]] if nearest else None,
        }
        if self._has_regions:
            written["regions"] = sorted([context, index[word]] for context, word in contents.regions)
        return written

    def _written_problems(self, problems: set[WordProblem], index: dict[int, int]) -> list[list[Any]]:
        """Order the problems by their number of top moves, so that each comes after the one that it extends."""
        rows: list[tuple[int, list[Any]]] = []
        for context, source, target in problems:
            path = self._paths.shortest(context, source, target)
            last_move = [index[word] for word in path.last_top_move] if path else None
            rows.append((path.top_moves if path else -1, [context, index[source], index[target], last_move]))
        return [row for _, row in sorted(rows)]
