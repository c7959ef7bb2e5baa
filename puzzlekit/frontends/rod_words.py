"""Writes the states of a `Rods` puzzle as words, with one letter for each size of item and the largest on top.

- A *piece* is an item of a known size, as a pair: its index among the items of that size, and how many times
  `on_move` has turned it since the start. The forms that an item takes as it turns are its *faces*.
- A *pile* is the pieces of one size that lie on one rod, bottom first.
- A *letter* is a pile for each rod.
- A rod's *future* is all that its stack means to the smaller items: which piles can come next, and the future after
  each. Stacks with the same future are interchangeable, which keeps the decision diagrams small.

Only *valid* states have words: those in which each item lies where the rules allow, or as it lay at the start.
In this module, the `level` of a size is 0 for the smallest. `remaining` counts the sizes that are not yet placed.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, combinations_with_replacement, pairwise, permutations, product
from math import inf
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.frontends.pricing import ExactCosts, may_read_first_argument
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.stacks import Stack, stacks
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.rules.decision_diagrams import LEAF, NOTHING, Sets
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined

Piece: TypeAlias = tuple[int, int]
Pile: TypeAlias = tuple[Piece, ...]
Letter: TypeAlias = tuple[Pile, ...]
Futures: TypeAlias = tuple[int, ...]  # the number of each rod's future

_MOST_LETTERS = 200  # for one size
_MOST_FACES = 12
_MOST_ITEMS_OF_A_SIZE = 4  # more suggests that the items have no order of sizes at all
_MOST_STACKS = 5000  # that are listed one by one, where `can_place` may look at a whole stack
_MOST_STATES = 20_000  # that `is_goal` is asked about
_UNORDERED = "its items do not stack in the order of their sizes"
_FULL = 0  # the future of a rod when no sizes remain


class _TooMany(Exception):
    """The puzzle's hooks have too many cases to list at this size. Smaller sizes may still work."""


class _Placement(NamedTuple):
    """What follows when a pile lies on a rod."""

    future: int
    is_legal: bool  # whether a move may put the pile's top piece there; if not, it has lain so since the start


class RodWords:
    """One size of a family of rod puzzles, as words.

    `alphabet` numbers the letters. All sizes of a family share it, and it grows as new letters are met.

    With a `depth`, `can_place` is shown only that many items from the top of a stack. That is a guess at how far the
    hook looks, for use where whole stacks are too many to list.

    With `costs`, the diagram of the moves is priced.
    """

    def __init__(
        self,
        task: RodsTask,
        alphabet: dict[Letter, int],
        tick: Callable[[], None],
        depth: int | None = None,
        *,
        costs: ExactCosts | None = None,
    ) -> None:
        if task.has_own_moves:
            raise EngineDeclined("it defines its own successors method")
        if costs and may_read_first_argument(task.puzzle.cost):
            raise EngineDeclined("its cost depends on the state, and not on the move alone")
        self.task = task
        self._costs = costs
        self._alphabet = alphabet
        self._tick = tick
        self._depth = depth if task.overrides("can_place") else 1
        # An item is `self._faces[level][index][turns]`, and `self._place` maps it back to its level and its piece.
        self._faces = [[self._faces_of(item) for item in items] for items in _by_size(task, tick)]
        self._place = {
            face: (level, (index, turns))
            for level, items in enumerate(self._faces)
            for index, faces in reversed(list(enumerate(items)))  # equal items all get the lowest of their indices
            for turns, face in enumerate(faces)
        }
        self.length = len(self._faces)
        self._rods = range(len(task.names))
        self._futures: list[dict[Pile, _Placement]] = [{}]  # by number, beginning with _FULL
        self._future_numbers: dict[Any, int] = {}
        self._checked_stacks: set[tuple[Any, ...]] = set()
        self._letters = cache(self._list_letters)
        self._items = cache(self._list_items)
        self._future = cache(self._find_future)

    def _faces_of(self, item: Any) -> list[Any]:
        faces = [item]
        while True:
            turned = self.task.puzzle.on_move(faces[-1])
            if turned in faces:
                return faces
            if len(faces) == _MOST_FACES:
                raise EngineDeclined(f"an item takes over {_MOST_FACES} forms as it moves")
            faces.append(turned)

    def _item(self, level: int, piece: Piece) -> Any:
        index, turns = piece
        return self._faces[level][index][turns]

    def _piece(self, item: Any) -> Piece:
        return self._place[item][1]

    def _list_letters(self, level: int) -> dict[Letter, int]:
        """List every way to spread the items of one size over the rods, each with its number in the alphabet."""
        choices = [list(map(self._piece, faces)) for faces in self._faces[level]]
        letters: set[Letter] = set()
        for row in chain.from_iterable(map(permutations, product(*choices))):
            # Cutting a row of pieces into one part for each rod gives a letter.
            for cuts in combinations_with_replacement(range(len(row) + 1), len(self._rods) - 1):
                letters.add(tuple(row[begin:end] for begin, end in pairwise((0, *cuts, len(row)))))
                if len(letters) > _MOST_LETTERS:
                    raise EngineDeclined(f"the items of one size can lie in over {_MOST_LETTERS} ways")
        return {
            letter: self._alphabet.setdefault(letter, len(self._alphabet)) for letter in sorted(letters, reverse=True)
        }

    def _find_future(self, rod: int, stack: tuple[Any, ...], room: float, remaining: int) -> int:
        """Return the number of a rod's future. `stack` holds only as many top items as `can_place` is shown."""
        self._tick()
        if stack and self._depth is None:
            self._check_order(stack)
        if not remaining:
            return _FULL
        level = remaining - 1
        future = {}
        for pile in sorted({letter[rod] for letter in self._letters(level)}):
            stacked = self._stack_pile(rod, stack, [self._item(level, piece) for piece in pile])
            if stacked and len(pile) <= room:
                after, is_legal = stacked
                future[pile] = _Placement(self._future(rod, after, room - len(pile), remaining - 1), is_legal)
        key = (remaining, *future.items())
        if key not in self._future_numbers:
            self._future_numbers[key] = len(self._futures)
            self._futures.append(future)
        return self._future_numbers[key]

    def _stack_pile(self, rod: int, stack: tuple[Any, ...], items: list[Any]) -> tuple[tuple[Any, ...], bool] | None:
        """Return the stack with the items on it, and whether a move may place the last. None if it is not valid."""
        is_legal = False
        for item in items:
            is_legal = self._may_place(rod, stack, item)
            if not is_legal and not self._lies_as_at_start(rod, stack, item):
                return None
            stack = (*stack, item)
            if self._depth is not None:
                stack = stack[-self._depth :]
        return stack, is_legal

    def _check_order(self, stack: tuple[Any, ...]) -> None:
        """Refuse a `can_place` that lets a larger item onto this stack. The sizes came from stacks of one item only."""
        if stack not in self._checked_stacks:
            self._checked_stacks.add(stack)
            top_level = self._place[stack[-1]][0]
            larger = (item for item, (level, _) in self._place.items() if level > top_level)
            if any(item not in stack and self.task.puzzle.can_place(item, Stack(stack)) for item in larger):
                raise EngineDeclined(_UNORDERED)
        if len(self._checked_stacks) > _MOST_STACKS:
            raise _TooMany

    def _may_place(self, rod: int, stack: tuple[Any, ...], item: Any) -> bool:
        puzzle = self.task.puzzle
        if not puzzle.can_place(item, Stack(stack)):
            return False
        return bool(stack) or bool(puzzle.can_rest(item, self.task.names[rod]))

    def _lies_as_at_start(self, rod: int, stack: tuple[Any, ...], item: Any) -> bool:
        start = tuple(self.task.start[rod])
        if self._depth is None or not stack:
            return (*stack, item) == start[: len(stack) + 1]
        return (stack[-1], item) in pairwise(start)

    @cached_property
    def _empty_rods(self) -> Futures:
        items = sum(map(len, self._faces))
        rooms = (room if room < items else inf for room in self.task.room)
        return tuple(self._future(rod, (), room, self.length) for rod, room in enumerate(rooms))

    def _next_letters(self, remaining: int, rods: Futures) -> Iterator[tuple[Letter, int, Futures]]:
        """Yield each letter that can come next in a valid state, with its number and the rods' futures after it."""
        futures = [self._futures[rod] for rod in rods]
        for letter, number in self._letters(remaining - 1).items():
            if all(map(dict.__contains__, futures, letter)):
                yield letter, number, tuple([future[pile].future for future, pile in zip(futures, letter, strict=True)])

    def _after_move(self, level: int, rods: Futures, letter: Letter, source: int, target: int) -> int | None:
        """Return the number of the letter after a move of this size, or None if the rules forbid the move."""
        puzzle = self.task.puzzle
        item = self._item(level, letter[source][-1])
        piles = list(letter)
        piles[source] = letter[source][:-1]
        piles[target] = (*letter[target], self._piece(puzzle.on_move(item)))
        placement = self._futures[rods[target]].get(piles[target])
        if not placement or not placement.is_legal:
            return None
        if not puzzle.can_move(item, self.task.names[source], self.task.names[target]):
            return None
        return self._letters(level)[tuple(piles)]

    def _price(self, item: Any, source: int, target: int) -> list[Any]:
        """Return the move's cost in a list, which is empty if the moves are not priced."""
        if not self._costs:
            return []
        puzzle, names = self.task.puzzle, self.task.names
        move = type(puzzle).move_class(item, names[source], names[target])
        return [self._costs.of(puzzle.cost(self.task.start, move))]

    def _moves(self, sets: Sets) -> int:
        """Build the diagram of the moves. One letter changes, and the smaller items must keep off its two rods."""

        @cache
        def keeping_off(remaining: int, rods: Futures, source: int, target: int) -> int:
            if not remaining:
                return LEAF
            return sets.node(
                ((number, number), keeping_off(remaining - 1, after, source, target))
                for letter, number, after in self._next_letters(remaining, rods)
                if not letter[source] and not letter[target]
            )

        @cache
        def with_one_move(remaining: int, rods: Futures) -> int:
            self._tick()
            if not remaining:
                return NOTHING
            arcs: list[tuple[Any, int]] = []
            for letter, old, after in self._next_letters(remaining, rods):
                arcs.append(((old, old), with_one_move(remaining - 1, after)))
                for source, target in permutations(self._rods, 2):
                    if not letter[source]:
                        continue
                    new = self._after_move(remaining - 1, rods, letter, source, target)
                    if new is not None:
                        price = self._price(self._item(remaining - 1, letter[source][-1]), source, target)
                        arcs.append(((old, new, *price), keeping_off(remaining - 1, after, source, target)))
            return sets.node(arcs)

        return with_one_move(self.length, self._empty_rods)

    def word_of(self, state: State) -> list[int] | None:
        """Return a state's word, or None if its items are not stacked in the order of their sizes."""
        piles: list[list[list[Piece]]] = [[[] for _ in self._rods] for _ in self._faces]  # by level and rod
        for rod, stack in enumerate(state):
            for item in stack:
                if item not in self._place:
                    return None
                level, piece = self._place[item]
                piles[level][rod].append(piece)
        numbers = [self._letters(level).get(tuple(map(tuple, piles[level]))) for level in reversed(range(self.length))]
        word = [number for number in numbers if number is not None]
        return word if len(word) == self.length and self.state_of(word) == state else None

    def is_valid(self, word: Sequence[int]) -> bool:
        rods: Futures | None = self._empty_rods
        for remaining, wanted in zip(range(self.length, 0, -1), word, strict=True):
            if rods is not None:
                choices = self._next_letters(remaining, rods)
                rods = next((after for _, number, after in choices if number == wanted), None)
        return rods is not None

    def state_of(self, word: Sequence[int]) -> State:
        contents: list[list[Any]] = [[] for _ in self._rods]
        for level, number in zip(reversed(range(self.length)), word, strict=True):
            for rod, item in self._items(level, number):
                contents[rod].append(item)
        return stacks(self.task.names, contents)

    def _list_items(self, level: int, number: int) -> list[tuple[int, Any]]:
        """List the items that a letter stands for, each with its rod, and each pile from the bottom up."""
        letter = list(self._alphabet)[number]
        return [(rod, self._item(level, piece)) for rod, pile in enumerate(letter) for piece in pile]

    def _valid_words(self) -> list[list[int]]:
        prefixes: list[tuple[list[int], Futures]] = [([], self._empty_rods)]
        for remaining in range(self.length, 0, -1):
            self._tick()
            prefixes = [
                ([*prefix, number], after)
                for prefix, rods in prefixes
                for _, number, after in self._next_letters(remaining, rods)
            ]
            if len(prefixes) > _MOST_STATES:
                raise _TooMany
        return [word for word, _ in prefixes]

    def _goal_words(self) -> list[list[int]]:
        if self.task.overrides("is_goal"):
            return [word for word in self._valid_words() if self.task.is_goal(self.state_of(word))]
        word = self.word_of(self.task.goal)
        return [] if word is None else [word]

    def languages(self, sets: Sets) -> tuple[int, int | None, int | None]:
        """Return the diagrams of the start, the goals and the moves. A set that is too large to list is None."""
        goals = moves = None
        with suppress(_TooMany):
            goals = sets.union(sets.word(word) for word in self._goal_words())
        with suppress(_TooMany):
            moves = self._moves(sets)
        start = self.word_of(self.task.start)
        assert start is not None
        return sets.word(start), goals, moves

    def label(self, number: int) -> str:
        """Name a letter: "A" for one disk on rod A, "B'" for one that has turned once, "A1A2" for two of one size."""
        letter = list(self._alphabet)[number]
        is_alone = sum(map(len, letter)) == 1
        return "".join(
            name + ("" if is_alone else str(index + 1)) + "'" * turns
            for name, pile in zip(self.task.names, letter, strict=True)
            for index, turns in pile
        )


def _by_size(task: RodsTask, tick: Callable[[], None]) -> list[list[Any]]:
    """Group the start's items by size, the smallest first.

    Items have no stated size, so it is read off the graph of "can lie on". An item is larger than those that can lie on
    it. Items in one strongly connected component have the same size, and so do the faces of one item.
    """
    import networkx as nx

    puzzle = task.puzzle
    lies_on: nx.DiGraph[Any] = nx.DiGraph()
    lies_on.add_nodes_from(task.kinds)
    for kind in task.kinds:
        tick()
        lies_on.add_edges_from([(kind, puzzle.on_move(kind)), (puzzle.on_move(kind), kind)])
        lies_on.add_edges_from((kind, lower) for lower in task.kinds if puzzle.can_place(kind, Stack([lower])))
    lies_on.add_edges_from((upper, lower) for stack in task.start for lower, upper in pairwise(stack))
    components = nx.condensation(lies_on)
    generations = list(nx.topological_generations(components))
    level_of = {component: level for level, generation in enumerate(generations) for component in generation}
    sizes: list[list[Any]] = [[] for _ in generations]
    for item in chain.from_iterable(task.start):
        sizes[level_of[components.graph["mapping"][item]]].append(item)
    if max(map(len, sizes), default=0) > _MOST_ITEMS_OF_A_SIZE:
        raise EngineDeclined(_UNORDERED)
    return sizes
