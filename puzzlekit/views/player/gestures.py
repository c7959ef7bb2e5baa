"""Finds out from a sample of moves which gestures suit a puzzle. The page reads these keys:

- `vehicle`: the actor that every move carries, such as a boat or the man in Sokoban, or None.
- `hasCrews`: whether the vehicle can take different pieces along to one place, so that the visitor must choose them.
  `passengers` has the actors that may be in a crew.
- `hasPivot`: whether all moves of a state change one and the same cell, such as the blank among sliding tiles.
  `pivotLetters` has the letters that such a cell has been seen to show.
  `pivotArrows` has the way in which each label moves that cell, or the vehicle, as an arrow key.
- `changingLetters`: the letters that moves have been seen to take from a cell.
- `arrows`: the arrow key of each label that is a direction.
- `mostOptions`: the most moves that were seen in one state.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import hypot
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.model.puzzle import State
from puzzlekit.views.frames import Frames, Scene
from puzzlekit.views.player.options import Sample

Point: TypeAlias = tuple[float, float]

_DIRECTIONS = {
    "ArrowUp": ("up", "north", "\u2191", "^"),
    "ArrowDown": ("down", "south", "\u2193", "v"),
    "ArrowLeft": ("left", "west", "\u2190", "<"),
    "ArrowRight": ("right", "east", "\u2192", ">"),
}
_KEY_OF_WORD = {word: key for key, words in _DIRECTIONS.items() for word in words}
_KEY_OF_INITIAL = {word[0]: key for word, key in _KEY_OF_WORD.items()}
_STRAIGHT = 0.9  # the least share of a step's length that lies along an arrow's axis


class Motion(NamedTuple):
    """What a move does to the picture."""

    label: str
    carried: list[tuple[int, int]]  # the sprites before and after, of each piece that changes its place
    places: set[Point]  # of the sprites that vanish or appear
    removed: Scene


def gestures_for(frames: Frames, sample: Sample, status_ys: Collection[float]) -> dict[str, Any]:
    """`status_ys` has the heights of a text's status lines, which are no part of the board."""

    def board(state: State) -> Scene:
        return frozenset(number for number in frames.scene(state) if frames.sprites[number].y not in status_ys)

    by_state = []
    for state, options in sample.items():
        scene = board(state)
        by_state.append([_motion(frames, option.label, scene, board(option.after)) for option in options])
    motions = [motion for of_state in by_state for motion in of_state]
    vehicle = _vehicle(frames, by_state)
    pivots = {state: _pivots(of_state) for state, of_state in zip(sample, by_state, strict=True) if len(of_state) > 1}
    pivot_letters: set[str] = set()
    for state, places in pivots.items():
        letters = {(sprite.x, sprite.y): sprite.label for sprite in frames.still(frames.scene(state))}
        pivot_letters.update(letters.get(place, "") for place in places)
    drawn_arrows = _drawn_arrows(frames, vehicle, by_state)
    return {
        "vehicle": vehicle,
        "hasCrews": vehicle is not None and _has_crews(frames, vehicle, by_state),
        "passengers": sorted(
            {frames.sprites[old].actor for motion in motions for old, _ in motion.carried} - {vehicle}
        ),
        "hasPivot": bool(pivots) and all(pivots.values()),
        "pivotLetters": sorted(pivot_letters),
        "arrows": _named_arrows({motion.label for motion in motions}) or drawn_arrows,
        "pivotArrows": drawn_arrows,
        "changingLetters": sorted({frames.sprites[number].label for motion in motions for number in motion.removed}),
        "mostOptions": max(map(len, by_state), default=0),
    }


def _place(frames: Frames, number: int) -> Point:
    return frames.sprites[number].x, frames.sprites[number].y


def _motion(frames: Frames, label: str, before: Scene, after: Scene) -> Motion:
    changes = frames.matched(before, after)
    carried = [(old, new) for old, new in changes if _place(frames, old) != _place(frames, new)]
    return Motion(label, carried, {_place(frames, number) for number in before ^ after}, before - after)


def _pivots(motions: Sequence[Motion]) -> set[Point]:
    """The places that all these moves change, if there are several moves."""
    return set.intersection(*(motion.places for motion in motions)) if len(motions) > 1 else set()


def _vehicle(frames: Frames, by_state: Sequence[Sequence[Motion]]) -> int | None:
    """An actor counts only if it is a single piece, so all moves of a state carry the same sprite of it."""
    actors: set[int] | None = None
    for of_state in filter(None, by_state):
        always_carried = set.intersection(*({old for old, _ in motion.carried} for motion in of_state))
        here = {frames.sprites[number].actor for number in always_carried}
        actors = here if actors is None else actors & here
    return min(actors) if actors else None


def _trip(frames: Frames, vehicle: int, motion: Motion) -> tuple[Point, Point]:
    old, new = next(pair for pair in motion.carried if frames.sprites[pair[0]].actor == vehicle)
    return _place(frames, old), _place(frames, new)


def _has_crews(frames: Frames, vehicle: int, by_state: Sequence[Sequence[Motion]]) -> bool:
    """Whether the vehicle never has a choice of places, and the moves of a state differ in what they carry."""
    if any(len({_trip(frames, vehicle, motion) for motion in motions}) > 1 for motions in by_state):
        return False
    return any(len({frozenset(motion.carried) for motion in motions}) > 1 for motions in by_state)


def _named_arrows(labels: set[str]) -> dict[str, str]:
    """A label with a number, such as "down 3", is no direction. Initials count only if every label is one."""
    if all(label.lower() in _KEY_OF_INITIAL for label in labels):
        return {label: _KEY_OF_INITIAL[label.lower()] for label in sorted(labels)}
    arrows = {}
    for label in sorted(labels):
        words = re.findall(r"[^\W_]+|[\u2190-\u2193]", label.lower())
        keys = [_KEY_OF_WORD[word] for word in words if word in _KEY_OF_WORD and word != "v"]
        if len(keys) == 1 and not re.search(r"\d", label):
            arrows[label] = keys[0]
    return arrows


def _drawn_arrows(frames: Frames, vehicle: int | None, by_state: Sequence[Sequence[Motion]]) -> dict[str, str]:
    """The directions in which moves take the vehicle, or else the pivot. Each must belong to one label."""
    keys = defaultdict[str, set[str | None]](set)
    for of_state in by_state:
        pivots = _pivots(of_state)
        for motion in of_state:
            if vehicle is not None:
                keys[motion.label].add(_arrow(*_trip(frames, vehicle, motion)))
            elif len(pivots) == 1:
                xs, ys = zip(*motion.places, strict=True)
                keys[motion.label].add(_arrow(min(pivots), (fmean(xs), fmean(ys))))
    arrows = {label: key for label, (key, *others) in keys.items() if key and not others}
    return arrows if len(set(arrows.values())) == len(arrows) else {}


def _arrow(start: Point, end: Point) -> str | None:
    across, down = end[0] - start[0], end[1] - start[1]
    least = _STRAIGHT * hypot(across, down)
    if abs(across) > least:
        return "ArrowRight" if across > 0 else "ArrowLeft"
    if abs(down) > least:
        return "ArrowDown" if down > 0 else "ArrowUp"
    return None
