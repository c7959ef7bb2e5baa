"""Writes down the paths of each level, and finds the level from which they repeat."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from puzzlekit.checks.automata import DEAD
from puzzlekit.checks.recursion.counts import seeds_of
from puzzlekit.checks.recursion.layers import GOAL, MOVES, START, Key, Problem, automata_of
from puzzlekit.engines.induction.recursion import MOST_KEYS, Paths

_LONGEST_LOOP = 24


class _Level:
    def __init__(self) -> None:
        self.words: set[int] = set()
        self.keys: dict[tuple[int, int], set[Key]] = defaultdict(set)
        self.problems: set[Problem] = set()
        self.contexts: set[int] = set()  # whose moves are listed
        self.regions: set[tuple[int, int]] = set()


class Layers:
    """What the answers up to `height` rest on. `complete` adds every rival, and `regions` all that is reached."""

    def __init__(self, paths: Paths, height: int, *, complete: bool, regions: bool = False) -> None:
        self._paths, self._complete, self._has_regions = paths, complete, regions
        self._levels = [_Level() for _ in range(height + 1)]
        paths.moves(0, 2 * MOST_KEYS)  # if its key words are too many, that shows before any search
        for level in range(1, height + 1):
            self._add_answer(level)

    def _add_answer(self, level: int) -> None:
        paths, nearest = self._paths, self._paths.nearest_goal(level)
        for kind in START, GOAL:
            self._levels[level].keys[kind, 0] |= set()
            for key in paths.keys(kind, 0, level):
                if self._complete or kind == START or (nearest and key == nearest[1:]):
                    self._add_key(kind, 0, key)
        for start, goal in paths.ends(level) if self._complete else filter(None, [nearest]):
            self._add_problem(0, start, goal)
        for (start,) in paths.keys(START, 0, level) if self._has_regions else ():
            self._add_region(0, start)

    def _add_word(self, word: int) -> None:
        while word and word not in (words := self._levels[self._paths.level(word)].words):
            words.add(word)
            word = self._paths.words[word][1]

    def _add_key(self, kind: int, state: int, key: Key, *, listed: bool = True) -> None:
        paths = self._paths
        if not key[0] or key in (keys := self._levels[paths.level(key[0])].keys[kind, state] if listed else set()):
            return
        keys.add(key)
        for word in key:
            self._add_word(word)
        letters, tails = zip(*(paths.words[word] for word in key), strict=True)
        self._add_key(
            kind, automata_of(paths.pattern)[kind].arcs[state, letters if kind == MOVES else letters[0]], tails
        )

    def _all_moves(self, context: int, level: int) -> list[Key]:
        moves = self._paths.moves(context, level)
        if context not in self._levels[level].contexts:
            self._levels[level].contexts.add(context)
            for move in moves:
                self._add_key(MOVES, context, move, listed=False)
        return moves

    def _add_problem(self, context: int, source: int, target: int) -> None:
        paths, pending = self._paths, [target]
        problems = self._levels[level := paths.level(source)].problems
        for target in pending:
            if source == target or context == DEAD or (context, source, target) in problems:
                continue
            paths.tick()
            problems.add((context, source, target))
            self._add_word(source)
            self._add_word(target)
            best, (letter, goal) = paths.best(context, source, target), paths.words[target]
            for move in [(), *self._all_moves(context, level)] if self._complete else [best.last] if best else []:
                arrived, tail = paths.words[move[1] if move else source]
                if arrived == letter and move:
                    self._add_key(MOVES, context, move, listed=False)
                    pending.append(move[0])
                if arrived == letter and (not move or paths.best(context, source, move[0])):
                    self._add_problem(paths.under(context, letter), tail, goal)

    def _add_region(self, context: int, source: int) -> None:
        paths = self._paths
        if not source or (context, source) in (regions := self._levels[level := paths.level(source)].regions):
            return
        regions.add((context, source))
        self._add_word(source)

        def is_solved(*problem: int) -> bool:
            self._add_problem(*problem)
            return bool(paths.best(*problem))

        seeds = seeds_of(
            source,
            sorted(self._all_moves(context, level), key=lambda move: paths.spellings[move[1]]),
            paths.words,
            lambda word: is_solved(context, source, word),
            lambda letter, tail, other: is_solved(paths.under(context, letter), tail, other),
        )
        for letter, tail in seeds:
            self._add_region(paths.under(context, letter), tail)

    def _written(self) -> Iterator[dict[str, Any]]:
        """Words are numbered in the order of the alphabet, which making them longer in the middle does not change."""
        paths, index = self._paths, {0: 0}
        for level, found in enumerate(self._levels[1:], 1):
            words = sorted(found.words, key=paths.spellings.__getitem__)
            index |= {word: number for number, word in enumerate(words)}
            rows = []
            for context, source, target in found.problems:
                best = paths.best(context, source, target)
                last = best and [index[word] for word in best.last]
                rows.append((best.moves if best else -1, context, index[source], index[target], last))
            nearest = paths.nearest_goal(level)
            keys = sorted(
                [*name, sorted([index[word] for word in key] for key in keys)] for name, keys in found.keys.items()
            )
            yield {
                "words": [[paths.words[word][0], index[paths.words[word][1]]] for word in words],
                "keys": keys,
                "procedures": [row for _, *row in sorted(rows)],
                "goal": nearest and index[nearest[1]],
            } | ({"regions": sorted([c, index[word]] for c, word in found.regions)} if self._has_regions else {})

    def repeating(self) -> dict[str, Any] | None:
        """The fewest layers whose last few repeat. The highest are left out: they lack what higher ones would need."""
        layers = list(self._written())[: 2 * len(self._levels) // 3]
        for count in range(1, len(layers) - 3):
            for loop in range(1, min(count, len(layers) - count - 3, _LONGEST_LOOP) + 1):
                if all(layers[at] == layers[at - loop] for at in range(count, len(layers))):
                    return {"layers": layers[:count], "first": count - loop + 1}
        return None
