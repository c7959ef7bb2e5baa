"""A rod puzzle as words with one letter for each size, the largest first.

A letter has, for each rod, the items of that size on it, bottom first. An item is its number within its size, and how
many moves have turned it since the start. Only valid states have words: those in which each item lies where the rules
allow, or where it lay at the start.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, combinations_with_replacement, pairwise, permutations, product
from typing import Any, TypeAlias

from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.symbolic.sets import LEAF, NOTHING, Sets
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.stacks import Stack, stacks
from puzzlekit.model.rods.task import RodsTask

Pile: TypeAlias = tuple[tuple[int, int], ...]
Letter: TypeAlias = tuple[Pile, ...]

_MOST_LETTERS, _MOST_FACES = 200, 12
_UNORDERED = "its items do not stack in the order of their sizes"
_MOST_STACKS = 5000  # that are tried one by one, where a hook may look at all of one
_MOST_STATES = 20_000  # that `is_goal` is asked about


class _TooMany(Exception):
    """The hooks cannot be tabulated at this size, though they can at smaller ones."""


class RodWords:
    """`alphabet` numbers the letters. It is shared between the sizes of a family, and grows as they are met.

    With a `depth`, a `can_place` is shown only that many items from the top. That is a guess at what it looks at.
    """

    def __init__(
        self, task: RodsTask, alphabet: dict[Letter, int], tick: Callable[[], None], depth: int | None = None
    ) -> None:
        if task.has_own_moves or task.has_costs:
            raise EngineDeclined(f"it has its own {'successors' if task.has_own_moves else 'cost'}")
        self.task, self._alphabet, self._tick = task, alphabet, tick
        self._depth = depth if task.overrides("can_place") else 1
        self._sizes = [[self._faces(item) for item in items] for items in _by_size(task, tick)]  # the smallest first
        self.length, self._rods = len(self._sizes), range(len(task.names))
        self._place = {
            face: (level, (slot, turns))
            for level, items in enumerate(self._sizes)
            for slot, faces in reversed(list(enumerate(items)))
            for turns, face in enumerate(faces)
        }
        self._letters = cache(self._list_letters)
        # What a rod means to smaller items: for each pile that may come next, the rod then, and whether a move may
        # lay that pile.
        self._futures: list[dict[Pile, tuple[int, bool]]] = [{}]
        self._checked: set[tuple[Any, ...]] = set()
        self._numbers: dict[Any, int] = {}
        self._future = cache(self._find_future)

    def _faces(self, item: Any) -> list[Any]:
        faces = [item]
        while (turned := self.task.puzzle.on_move(faces[-1])) not in faces:
            if len(faces) == _MOST_FACES:
                raise EngineDeclined(f"an item takes over {_MOST_FACES} forms as it moves")
            faces.append(turned)
        return faces

    def _item(self, level: int, item: tuple[int, int]) -> Any:
        return self._sizes[level][item[0]][item[1]]

    def _list_letters(self, level: int) -> dict[Letter, int]:
        options = [[self._place[face][1] for face in faces] for faces in self._sizes[level]]
        letters: set[Letter] = set()
        for order in chain.from_iterable(map(permutations, product(*options))):
            for cuts in combinations_with_replacement(range(len(order) + 1), len(self._rods) - 1):
                letters.add(tuple(order[a:b] for a, b in pairwise((0, *cuts, len(order)))))
                if len(letters) > _MOST_LETTERS:
                    raise EngineDeclined(f"the items of one size can lie in over {_MOST_LETTERS} ways")
        return {
            letter: self._alphabet.setdefault(letter, len(self._alphabet)) for letter in sorted(letters, reverse=True)
        }

    def _find_future(self, rod: int, stack: tuple[Any, ...], room: float, level: int) -> int:
        """Of a rod that has this stack, with `level` sizes to come. It is only its top, unless a hook looks lower."""
        self._tick()
        if stack and self._depth is None:
            self._check_order(stack)
        if not level:
            return 0
        future = {}
        for pile in sorted({letter[rod] for letter in self._letters(level - 1)}):
            after, is_legal = stack, False
            for item in (self._item(level - 1, item) for item in pile):
                is_legal = self._may_lay(rod, after, item)
                if not (is_legal or self._lay_so(rod, after, item)):
                    break
                after = (*after, item)[-(self._depth or 0) :]
            else:
                if len(pile) <= room:
                    future[pile] = self._future(rod, after, room - len(pile), level - 1), is_legal
        if (number := self._numbers.setdefault((level, *future.items()), len(self._futures))) == len(self._futures):
            self._futures.append(future)
        return number

    def _check_order(self, stack: tuple[Any, ...]) -> None:
        """A hook that sees the whole stack might let a larger item onto it, though it lets none onto its top alone."""
        if stack not in self._checked:
            self._checked.add(stack)
            larger = (kind for kind, (level, _) in self._place.items() if level > self._place[stack[-1]][0])
            if any(kind not in stack and self.task.puzzle.can_place(kind, Stack(stack)) for kind in larger):
                raise EngineDeclined(_UNORDERED)
        if len(self._checked) > _MOST_STACKS:
            raise _TooMany

    def _may_lay(self, rod: int, stack: tuple[Any, ...], item: Any) -> bool:
        puzzle = self.task.puzzle
        return bool(puzzle.can_place(item, Stack(stack)) and (stack or puzzle.can_rest(item, self.task.names[rod])))

    def _lay_so(self, rod: int, stack: tuple[Any, ...], item: Any) -> bool:
        start = tuple(self.task.start[rod])
        if self._depth is None or not stack:
            return (*stack, item) == start[: len(stack) + 1]
        return (stack[-1], item) in pairwise(start)

    @cached_property
    def _bare(self) -> tuple[int, ...]:
        count = sum(map(len, self._sizes))
        rooms = (room if room < count else float("inf") for room in self.task.room)
        return tuple(self._future(rod, (), room, self.length) for rod, room in enumerate(rooms))

    def _valid(self, level: int, rods: tuple[int, ...]) -> Iterator[tuple[Letter, int, tuple[int, ...]]]:
        """The letters that may come next, each with its number and the rods after it."""
        futures = [self._futures[rod] for rod in rods]
        for letter, number in self._letters(level - 1).items():
            if all(map(dict.__contains__, futures, letter)):
                yield letter, number, tuple([future[pile][0] for future, pile in zip(futures, letter, strict=True)])

    def _moves(self, sets: Sets) -> int:
        puzzle, names = self.task.puzzle, self.task.names

        @cache
        def clear_of(level: int, rods: tuple[int, ...], source: int, target: int) -> int:
            if not level:
                return LEAF
            valid = (option for option in self._valid(level, rods) if not (option[0][source] or option[0][target]))
            return sets.node(((x, x), clear_of(level - 1, after, source, target)) for _, x, after in valid)

        @cache
        def moving(level: int, rods: tuple[int, ...]) -> int:
            self._tick()
            arcs = []
            for letter, old, after in self._valid(level, rods) if level else ():
                arcs.append(((old, old), moving(level - 1, after)))
                for source, target in permutations(self._rods, 2):
                    if not letter[source]:
                        continue
                    item, piles = self._item(level - 1, letter[source][-1]), list(letter)
                    piles[source], piles[target] = (
                        letter[source][:-1],
                        (*letter[target], self._place[puzzle.on_move(item)][1]),
                    )
                    _, is_legal = self._futures[rods[target]].get(piles[target], (0, False))
                    if is_legal and puzzle.can_move(item, names[source], names[target]):
                        new = self._letters(level - 1)[tuple(piles)]
                        arcs.append(((old, new), clear_of(level - 1, after, source, target)))
            return sets.node(arcs)

        return moving(self.length, self._bare)

    def word_of(self, state: State) -> list[int] | None:
        """None if its items are not in the order of their sizes."""
        piles: list[list[list[Any]]] = [[[] for _ in self._rods] for _ in self._sizes]
        for rod, stack in enumerate(state):
            for item in stack:
                if item not in self._place:
                    return None
                piles[self._place[item][0]][rod].append(self._place[item][1])
        word = [self._letters(level).get(tuple(map(tuple, piles[level])), -1) for level in reversed(range(self.length))]
        return word if min(word, default=0) >= 0 and self.state_of(word) == state else None

    def state_of(self, word: Sequence[int]) -> State:
        letters, contents = list(self._alphabet), [list[Any]() for _ in self._rods]
        for level, number in zip(reversed(range(self.length)), word, strict=True):
            for stack, pile in zip(contents, letters[number], strict=True):
                stack += [self._item(level, item) for item in pile]
        return stacks(self.task.names, contents)

    def _states(self) -> list[list[int]]:
        """Every valid word."""
        words: list[tuple[list[int], tuple[int, ...]]] = [([], self._bare)]
        for level in range(self.length, 0, -1):
            self._tick()
            words = [
                ([*word, number], after) for word, before in words for _, number, after in self._valid(level, before)
            ]
            if len(words) > _MOST_STATES:
                raise _TooMany
        return [word for word, _ in words]

    def languages(self, sets: Sets) -> tuple[int, int | None, int | None]:
        """The start, the goals and the moves. None for those that are too many to list."""
        task, goals, moves = self.task, None, None
        with suppress(_TooMany):
            if not task.overrides("is_goal"):
                goals = _set_of(sets, [word for word in [self.word_of(task.goal)] if word is not None])
            else:
                goals = _set_of(sets, [word for word in self._states() if task.is_goal(self.state_of(word))])
        with suppress(_TooMany):
            moves = self._moves(sets)
        start = self.word_of(task.start)
        assert start is not None
        return _set_of(sets, [start]), goals, moves

    def label(self, number: int) -> str:
        return letter_text(list(self._alphabet)[number], self.task.names)


def letter_text(letter: Letter, names: Sequence[str]) -> str:
    """Such as "A" for a plain disk, "B'" for one that has turned once, or "A1A2" for two of one size."""
    is_alone = sum(map(len, letter)) == 1
    items = ((name, slot, turns) for name, pile in zip(names, letter, strict=True) for slot, turns in pile)
    return "".join(name + ("" if is_alone else str(slot + 1)) + "'" * turns for name, slot, turns in items)


def _set_of(sets: Sets, words: Sequence[Sequence[int]]) -> int:
    def node(word: Sequence[int]) -> int:
        found = LEAF
        for letter in reversed(word):
            found = sets.node([(letter, found)])
        return found

    return sets.union(map(node, words)) if words else NOTHING


def _by_size(task: RodsTask, tick: Callable[[], None]) -> list[list[Any]]:
    """The start's items. One is larger than those that can ever lie on it, and two that lie on each other are alike."""
    import networkx as nx

    items, puzzle = [item for stack in task.start for item in stack], task.puzzle
    lies_on: nx.DiGraph[Any] = nx.DiGraph()
    lies_on.add_nodes_from(task.kinds)
    for kind in task.kinds:
        tick()
        lies_on.add_edges_from([(kind, puzzle.on_move(kind)), (puzzle.on_move(kind), kind)])
        lies_on.add_edges_from((kind, lower) for lower in task.kinds if puzzle.can_place(kind, Stack([lower])))
    lies_on.add_edges_from((upper, lower) for stack in task.start for lower, upper in pairwise(stack))
    alike = nx.condensation(lies_on)
    level_of = {group: level for level, groups in enumerate(nx.topological_generations(alike)) for group in groups}
    sizes: list[list[Any]] = [[] for _ in set(level_of.values())]
    for item in items:
        sizes[level_of[alike.graph["mapping"][item]]].append(item)
    if max(map(len, sizes), default=0) > 4:
        raise EngineDeclined(_UNORDERED)
    return sizes
