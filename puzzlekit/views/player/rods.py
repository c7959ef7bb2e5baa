"""Tells the page where a rod puzzle's rods and items are in the picture, and why an item may not go to a rod.

`rods.js` reads these keys:

- `spacing`: rod k stands at x = k * spacing. `names` has what messages call the rods, and `rooms` their capacities.
- `areAlike`: whether the picture does not tell empty rods apart, as on the table of the blocks world.
- `kinds`: the kind of each sprite that is an item, and `items`, what messages call each kind.
- `reasons`: the sentence for each *situation*, which is the kind, the source, the target, the kind on top of the target
  (or -1), and whether the target is full.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, permutations, product
from math import inf
from typing import Any

from puzzlekit.model.rods.stacks import Stacks, stacks
from puzzlekit.model.rods.task import Obstacle, RodsTask
from puzzlekit.model.scenes import Shape
from puzzlekit.model.task import Task
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.frames import Frames
from puzzlekit.views.player.refusals import reason_against

_MOST_TRIED = 150_000  # moves, in the given states and again in made-up ones
_LONGEST_NAME = 60  # letters


def rods_drawn_as_usual(task: Task, frames: Frames, sample: Iterable[Stacks]) -> RodsTask | None:
    """The task, if its moves are those of `Rods`, and its items are drawn as `Rods` draws them.

    That is checked for the places of the items in the sample, and for the looks of all the lifted sprites so far.
    """
    if not isinstance(task, RodsTask) or not task.lists_moves:
        return None
    for state in sample:
        items = {shape for shape in task.stand.scene(state) if shape.over is not None}
        if not items <= set(task.puzzle.draw(state)):
            return None
    looks = {_unplaced(task.puzzle.draw_item(kind)) for kind in task.kinds}
    are_all_known = all(_unplaced(shape) in looks for shape, _ in frames.numbers() if shape.over is not None)
    return task if are_all_known and len(looks) == len(task.kinds) else None


def rod_data(
    task: RodsTask, frames: Frames, states: Iterable[Stacks], tick: Callable[[], None], *, are_all: bool
) -> dict[str, Any]:
    """`states` are reachable. Unless they `are_all` that the page can show, further situations are made up."""
    puzzle = task.puzzle
    kinds = {_unplaced(puzzle.draw_item(kind)): number for number, kind in enumerate(task.kinds)}
    reasons: dict[str, str | None] = {}
    pairs = list(permutations(range(len(task.names)), 2))
    real = ((state, *pair) for state in states for pair in pairs)
    is_left = False
    for count, (situation, reason) in enumerate(_refusals(task, real, tick)):
        if reasons.setdefault(situation, reason) != reason:  # the sentence depends on more than the situation
            reasons[situation] = None
        if count > _MOST_TRIED:
            is_left = True
            break
    if is_left or not are_all:
        with wrong_guess_suppressed():
            for situation, reason in _refusals(task, islice(_made_up_moves(task), _MOST_TRIED), tick):
                reasons.setdefault(situation, reason)
    scenery = [shape for shape in puzzle.draw(task.start) if shape.over is None]
    return {
        "spacing": task.stand.rod_spacing,
        "names": [plain(shorten(f"{puzzle.rod_word} {name}", _LONGEST_NAME)) for name in task.names],
        "rooms": [None if room == inf else room for room in task.room],
        "areAlike": len(scenery) <= 1,  # only the base
        "kinds": {number: kinds[item] for shape, number in frames.numbers() if (item := _unplaced(shape)) in kinds},
        "items": [plain(shorten(puzzle.describe(kind), _LONGEST_NAME)) for kind in task.kinds],
        "reasons": {situation: reason for situation, reason in reasons.items() if reason},
    }


def _unplaced(shape: Shape) -> Shape:
    return shape._replace(x=0, y=0, over=None)


def _refusals(
    task: RodsTask, moves: Iterable[tuple[Stacks, int, int]], tick: Callable[[], None]
) -> Iterator[tuple[str, str | None]]:
    """The situation and the reason of each illegal move. A move is a state, a source and a target."""
    numbers = {kind: number for number, kind in enumerate(task.kinds)}
    make_move = type(task.puzzle).move_class
    for state, source, target in moves:
        tick()
        if not state[source] or not isinstance(task.play(state, source, target), Obstacle):
            continue
        item, pile = state[source][-1], state[target]
        below = numbers.get(pile[-1]) if pile else -1
        situation = f"{numbers.get(item)},{source},{target},{below},{int(len(pile) >= task.room[target])}"
        yield situation, reason_against(task.puzzle, state, make_move(item, task.names[source], task.names[target]))


def _made_up_moves(task: RodsTask) -> Iterator[tuple[Stacks, int, int]]:
    """A move for each situation, in a state that has nothing but the item and the target's pile."""
    count = sum(map(len, task.start))
    for item, (source, target) in product(task.kinds, permutations(range(len(task.names)), 2)):
        room = task.room[target]
        heights = [1, int(room)] if 1 < room < count else [1]
        for pile in chain([[]], ([below] * height for below in task.kinds for height in heights)):
            piles: list[list[Any]] = [[] for _ in task.names]
            piles[source], piles[target] = [item], pile
            yield stacks(task.names, piles), source, target
