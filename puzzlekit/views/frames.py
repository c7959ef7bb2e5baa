"""Turns the shapes that a puzzle draws into numbered sprites, and interpolates between two scenes.

A sprite is a checked shape with its colours and its label's layout worked out. Each distinct shape gets one sprite and
one number, so a scene, the picture of one state, is a set of small integers. An actor is a shape's id as a number. When
a move replaces a sprite by another with the same actor, the one glides to the place of the other.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from math import hypot, isfinite
from typing import NamedTuple, TypeAlias

from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.scenes import FONT, LEADING, LETTER, MOST_SHAPES, Shape, height_for
from puzzlekit.support.errors import PuzzleError, UsageError
from puzzlekit.support.labels import columns, wrapped
from puzzlekit.support.text import brief, plain, shorten

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
PALETTE = {
    "orange": "#e69f00",
    "sky": "#56b4e9",
    "green": "#009e73",
    "yellow": "#f0e442",
    "blue": "#0072b2",
    "red": "#d55e00",
    "purple": "#cc79a7",
}
THEME = {"frame": "#7d8596", "faint": "#e4e7ed", "ink": "#1b1f27"}  # for a white ground; the player has a dark theme
MOST_DRAWN = 20_000_000  # shapes, over all scenes
GLIDING = 0.85  # the share of a move's time in which pieces move; the rest is a pause
_PADDING = 1.3  # the room beside a label on a shape, in letters
_NAMED_COLOURS = PALETTE | {"grey": "#999999"} | {name: name for name in THEME}
_KINDS = ("box", "round", "outline", "ring", "text", "mono")
_LUMINANCE_WEIGHTS = 0.2126, 0.7152, 0.0722  # of red, green and blue in sRGB
_EQUAL_CONTRAST = 0.18  # the luminance against which black and white have the same contrast

Scene: TypeAlias = frozenset[int]


class Sprite(NamedTuple):
    """A shape as it is painted. A colour is "#rrggbb", a name in THEME, or "" for none."""

    actor: int  # sprites are painted in this order
    x: float
    y: float
    width: float
    height: float
    radius: float  # of the corners
    angle: float
    fill: str
    stroke: str
    label: str  # with newlines where it wraps
    size: float  # the label's font size
    ink: str  # the label's colour
    over: float | None = None  # the y to which the sprite is lifted while it moves sideways
    mono: bool = False  # whether the font has a fixed width

    def lines(self) -> list[tuple[str, float]]:
        """Each line of the label, with the y of its middle."""
        lines = self.label.splitlines()
        leading = self.size * LEADING / FONT
        return [(line, self.y + (k - (len(lines) - 1) / 2) * leading) for k, line in enumerate(lines)]


class Frames:
    """All the sprites that one puzzle has drawn so far. A sprite's number is its index in `sprites`.

    `draw` takes the place of the puzzle's own.
    """

    def __init__(self, puzzle: Puzzle, draw: Callable[[State], Iterable[Shape]] | None = None) -> None:
        self._puzzle = puzzle
        self._draw = draw or puzzle.draw
        self.sprites: list[Sprite] = []
        self._numbers: dict[Shape, int] = {}
        self._actors: dict[Hashable, int] = {}

    def scene(self, state: State) -> Scene:
        """Draws a state, and adds a sprite for each new shape."""
        return self.numbered(self._draw(state))

    def numbered(self, drawn: Iterable[Shape]) -> Scene:
        name = type(self._puzzle).__name__
        numbers = []
        if not isinstance(drawn, Iterable) or isinstance(drawn, Shape | str):
            raise PuzzleError(
                f"{name}.draw gave {brief(drawn)}. It must give a list of puzzlekit.Shape, or yield them."
            )
        for shape in drawn:
            try:
                number = self._numbers.get(shape)
            except TypeError:
                raise PuzzleError(f"{name}.draw gave {brief(shape)}. Give a Shape whose parts are hashable.") from None
            if number is None:
                self.sprites.append(self._sprite(shape))
                number = self._numbers[shape] = len(self._numbers)
            numbers.append(number)
            if len(numbers) > MOST_SHAPES:
                raise UsageError(f"A picture takes up to {MOST_SHAPES:,} shapes. Show a smaller {name}.")
        return frozenset(numbers)

    def numbers(self) -> Iterable[tuple[Shape, int]]:
        """Each shape so far, with its sprite's number."""
        return self._numbers.items()

    def shape_ids(self) -> list[Hashable]:
        """The shape's id for each actor."""
        return list(self._actors)

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Forgets the sprites that the block adds, if it fails."""
        count = len(self.sprites)
        try:
            yield
        except BaseException:
            del self.sprites[count:]
            while len(self._numbers) > count:
                self._numbers.popitem()
            raise

    def _sprite(self, shape: Shape) -> Sprite:
        if fault := _fault(shape):
            raise PuzzleError(f"{type(self._puzzle).__name__}.draw gave {brief(shape)}. {fault}")
        width, height, kind = shape.width, shape.height, shape.kind
        colour = _resolve_colour(shape.colour)
        fill = colour if kind in ("box", "round") else ""
        narrow = min(width, height)
        radius = narrow / 2 if kind in ("round", "ring") else min(narrow / 6, 0.14 * max(1, narrow / 6))
        # A label stays upright, so on a turned shape it must fit the narrow side in both directions.
        room = (narrow, narrow) if shape.angle else (width, height)
        label, size = _fitted(plain(shorten(str(shape.label), 200)), *room, kind)
        return Sprite(
            actor=self._actors.setdefault(shape.id, len(self._actors)),
            x=_rounded(shape.x),
            y=_rounded(shape.y),
            width=_rounded(width),
            height=_rounded(height),
            radius=_rounded(radius),
            angle=_rounded(shape.angle),
            fill=fill,
            stroke=colour if kind in ("outline", "ring") else "",
            label=label,
            size=round(size, 4),
            ink=_ink_on(fill),
            over=None if shape.over is None else float(shape.over),
            mono=kind == "mono",
        )

    @property
    def unit(self) -> float:
        """The size of a typical shape, which sets margins and the width of lines."""
        solid = [sprite for sprite in self.sprites if sprite.width and sprite.height]
        pieces = [sprite for sprite in solid if sprite.label] or solid
        sides = sorted(min(piece.width, piece.height / height_for(piece.label.count("\n") + 1)) for piece in pieces)
        return sides[len(sides) // 2] if sides else 1

    def box(self, *, moving: bool = True) -> tuple[float, float, float, float]:
        """The left, top, width and height that hold every sprite, with a margin. `moving` adds room to lift them."""
        xs: list[float] = []
        ys: list[float] = []
        for sprite in self.sprites:
            width, height = sprite.width, sprite.height
            if sprite.angle:
                width = height = hypot(width, height)  # enough for any angle
            xs += sprite.x - width / 2, sprite.x + width / 2
            ys += sprite.y - height / 2, sprite.y + height / 2
            if moving and sprite.over is not None:
                ys.append(sprite.over - height / 2)
        margin = 0.3 * self.unit
        left, top = min(xs, default=0) - margin, min(ys, default=0) - margin
        return left, top, max(xs, default=1) + margin - left, max(ys, default=1) + margin - top

    def still(self, scene: Iterable[int]) -> list[Sprite]:
        """The sprites of a scene, in the order of painting."""
        return [self.sprites[number] for number in self._in_order(scene)]

    def _in_order(self, numbers: Iterable[int]) -> list[int]:
        return sorted(numbers, key=lambda number: self.sprites[number][:3])  # by actor, x and y

    def matched(self, before: Scene, after: Scene) -> list[tuple[int, int]]:
        """The pairs of a sprite that vanishes and one of the same actor that appears, as in `sprites.js`."""
        arriving = defaultdict[int, list[int]](list)
        for number in self._in_order(after - before):
            arriving[self.sprites[number].actor].append(number)
        leaving = ((old, arriving[self.sprites[old].actor]) for old in self._in_order(before - after))
        return [(old, same_actor.pop(0)) for old, same_actor in leaving if same_actor]

    def between(self, before: Scene, after: Scene, share: float) -> Iterator[Sprite]:
        """The sprites during a move, with `share` from 0 to 1. The player's `sprites.js` does the same.

        A sprite with no counterpart in the other scene vanishes or appears halfway. Lifted sprites are painted on top.
        """
        successors = dict(self.matched(before, after))
        grounded = self.still(before & after)
        lifted = []
        for number in self._in_order(before - after):
            old = self.sprites[number]
            if number not in successors:
                if share < 0.5:
                    grounded.append(old)
                continue
            gliding = _glide(old, self.sprites[successors[number]], share)
            if old.over is None:
                grounded.append(gliding)
            else:
                lifted.append(gliding)
        if share >= 0.5:
            grounded += self.still((after - before).difference(successors.values()))
        yield from sorted(grounded, key=lambda sprite: sprite.actor)
        yield from lifted


def _rounded(number: float) -> float:
    return round(float(number), 4)  # keeps the player's page short


def _resolve_colour(colour: int | str) -> str:
    if isinstance(colour, int):
        return list(PALETTE.values())[colour % len(PALETTE)]
    return _NAMED_COLOURS.get(colour, colour)


@lru_cache(4096)
def _fitted(text: str, width: float, height: float, kind: str) -> tuple[str, float]:
    """Wraps a label so that it can have the largest font in this room. Returns the wrapped text and the font size."""
    if kind == "mono":
        return text, FONT * min(height / LEADING, width / LETTER / max(columns(text), 1))

    def size(lines: list[str]) -> float:
        letters = max(map(columns, lines)) + (0 if kind == "text" else _PADDING)
        return FONT * min(width, height / height_for(len(lines)), width / LETTER / max(letters, 1))

    best = [text]
    if size(best) >= FONT * height:  # the height is what limits the font, so wrapping cannot help
        return text, size(best)
    for letters in range(columns(text) - 1, 1, -1):
        lines = wrapped(text, letters)
        if FONT * height / height_for(len(lines)) < size(best):  # further lines could not help
            break
        if size(lines) > size(best) or len(lines) == len(best) > 1:  # the narrowest lines are the most even
            best = lines
    return "\n".join(best), size(best)


def _glide(old: Sprite, new: Sprite, share: float) -> Sprite:
    """A sprite on its way from `old` to `new`. A sprite with `over` goes up, across and down."""
    eased = share * share * (3 - 2 * share)  # smoothstep
    mixed = {
        name: getattr(old, name) + eased * (getattr(new, name) - getattr(old, name))
        for name in ("x", "y", "width", "height", "radius", "angle")
    }
    if old.over is not None and old.x != new.x:
        mixed["x"], mixed["y"] = _along([(old.x, old.y), (old.x, old.over), (new.x, old.over), (new.x, new.y)], eased)
    return (old if share < 0.5 else new)._replace(**mixed)


def _along(points: Sequence[tuple[float, float]], share: float) -> tuple[float, float]:
    """The point at this share of the length of the line through `points`."""
    lengths = [hypot(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in pairwise(points)]
    remaining = share * sum(lengths)
    for ((x0, y0), (x1, y1)), length in zip(pairwise(points), lengths, strict=True):
        if remaining < length:
            return x0 + (x1 - x0) * remaining / length, y0 + (y1 - y0) * remaining / length
        remaining -= length
    return points[-1]


def _fault(shape: object) -> str | None:
    """A sentence on what is wrong with something that `draw` gave, or None if it is a valid shape."""
    if not isinstance(shape, Shape):
        return "It must give objects of puzzlekit.Shape."
    try:
        numbers = shape.x, shape.y, shape.width, shape.height, shape.angle, shape.over or 0
        is_valid = all(map(isfinite, numbers)) and min(shape.width, shape.height) >= 0
    except (TypeError, OverflowError):
        is_valid = False
    if not is_valid:
        return "Its position, size, angle and over must be finite numbers, and its size not negative."
    if shape.kind not in _KINDS:
        return f"Its kind must be one of {', '.join(_KINDS)}."
    colour = shape.colour
    if not (isinstance(colour, int) or colour in _NAMED_COLOURS or re.fullmatch(r"#[0-9a-fA-F]{6}", str(colour))):
        return f"Its colour must be a number, #rrggbb, or one of {', '.join(_NAMED_COLOURS)}."
    return None


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(THEME.get(colour, colour)[1:])
    return red, green, blue


def _ink_on(fill: str) -> str:
    """The colour of a label on this fill: black or white for contrast, or the theme's ink on an empty or faint one."""
    if fill in ("", "faint"):
        return "ink"
    linear = [(part / 255) ** 2.2 for part in rgb(fill)]
    luminance = sum(weight * part for weight, part in zip(_LUMINANCE_WEIGHTS, linear, strict=True))
    return "#000000" if luminance > _EQUAL_CONTRAST and fill != "ink" else "#ffffff"
