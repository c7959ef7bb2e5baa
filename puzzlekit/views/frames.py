"""Checks a puzzle's shapes, and numbers each distinct one, so that a scene is a set of small integers."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import hypot, isfinite
from typing import NamedTuple

from puzzlekit.model.errors import PuzzleError, UsageError
from puzzlekit.model.labels import columns, wrapped
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.scenes import FONT, LEADING, LETTER, MOST_SHAPES, Shape, height_for
from puzzlekit.model.text import brief, plain, shorten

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
THEME = {"frame": "#7d8596", "faint": "#e4e7ed", "ink": "#1b1f27"}  # on white; a page has dark ones too
_PADDING = 1.3  # letters, beside a label on a shape
_NAMED = PALETTE | {"grey": "#999999"} | {name: name for name in THEME}
_KINDS = ("box", "round", "outline", "ring", "text", "mono")


class Sprite(NamedTuple):
    """A shape as it is painted. A colour is "#rrggbb", a name in THEME, or "" for none."""

    actor: int  # stands for the id; also the order of painting
    x: float
    y: float
    width: float
    height: float
    radius: float
    angle: float
    fill: str
    stroke: str
    label: str  # its lines, apart by newlines
    size: float  # of the label's letters
    ink: str
    over: float | None
    mono: bool = False

    def lines(self) -> list[tuple[str, float]]:
        """Each line of the label, with the y of its middle."""
        lines, leading = self.label.splitlines(), self.size * LEADING / FONT
        return [(line, self.y + (k - (len(lines) - 1) / 2) * leading) for k, line in enumerate(lines)]


class Frames:
    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle, self.sprites = puzzle, list[Sprite]()
        self._numbers: dict[Shape, int] = {}
        self._actors: dict[Hashable, int] = {}

    def scene(self, state: State) -> frozenset[int]:
        drawn, name, numbers = self._puzzle.draw(state), type(self._puzzle).__name__, []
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

    def _sprite(self, shape: Shape) -> Sprite:
        if fault := _fault(shape):
            raise PuzzleError(f"{type(self._puzzle).__name__}.draw gave {brief(shape)}. {fault}")
        name, x, y, width, height, kind, colour, label, angle, over = shape
        paint = [*PALETTE.values()][colour % len(PALETTE)] if isinstance(colour, int) else _NAMED.get(colour, colour)
        fill, stroke = paint * (kind in ("box", "round")), paint * (kind in ("outline", "ring"))
        text, narrow = plain(shorten(str(label), 200)), min(width, height)
        radius = narrow / 2 if kind in ("round", "ring") else min(narrow / 6, 0.14 * max(1, narrow / 6))
        text, size = _fitted(text, *((narrow, narrow) if angle else (width, height)), kind)
        geometry = (round(float(number), 4) for number in (x, y, width, height, radius, angle))
        actor, level = self._actors.setdefault(name, len(self._actors)), None if over is None else float(over)
        return Sprite(actor, *geometry, fill, stroke, text, round(size, 4), _ink_on(fill), level, kind == "mono")  # type: ignore[call-arg, arg-type]

    @property
    def unit(self) -> float:
        """The size of a typical shape, which sets margins and the width of lines."""
        solid = [sprite for sprite in self.sprites if sprite.width and sprite.height]
        sides = sorted(
            min(s.width, s.height / height_for(s.label.count("\n") + 1))
            for s in [sprite for sprite in solid if sprite.label] or solid
        )
        return sides[len(sides) // 2] if sides else 1

    def box(self, *, moving: bool = True) -> tuple[float, float, float, float]:
        """The left, top, width and height of all that is ever drawn, with a margin."""
        xs, ys, margin = list[float](), list[float](), 0.3 * self.unit
        for s in self.sprites:
            across, down = (hypot(s.width, s.height),) * 2 if s.angle else (s.width, s.height)
            xs += s.x - across / 2, s.x + across / 2
            ys += s.y - down / 2, s.y + down / 2, *([s.over - down / 2] if moving and s.over is not None else ())
        left, top = min(xs, default=0) - margin, min(ys, default=0) - margin
        return left, top, max(xs, default=1) + margin - left, max(ys, default=1) + margin - top

    def still(self, scene: Iterable[int]) -> list[Sprite]:
        return sorted((self.sprites[number] for number in scene), key=lambda sprite: sprite[:3])

    def between(self, before: frozenset[int], after: frozenset[int], share: float) -> Iterator[Sprite]:
        """The picture at this share of the way. The player's `sprites.js` does the same."""
        coming, gliding = self.still(after - before), list[Sprite]()
        pictured = self.still(before & after)
        for old in self.still(before - after):
            if (new := next((sprite for sprite in coming if sprite.actor == old.actor), None)) is None:
                if share < 0.5:
                    pictured.append(old)
                continue
            coming.remove(new)
            (pictured if old.over is None else gliding).append(_glide(old, new, share))
        yield from sorted(pictured + coming * (share >= 0.5), key=lambda sprite: sprite.actor)
        yield from gliding


@lru_cache(4096)
def _fitted(text: str, width: float, height: float, kind: str) -> tuple[str, float]:
    """The text in the lines that let its letters be largest, and their size."""
    if kind == "mono":
        return text, FONT * min(height / LEADING, width / LETTER / max(columns(text), 1))

    def size(lines: list[str]) -> float:
        letters = max(map(columns, lines)) + (0 if kind == "text" else _PADDING)
        return FONT * min(width, height / height_for(len(lines)), width / LETTER / max(letters, 1))

    best = [text]
    for letters in range(columns(text) - 1, 1, -1) if size(best) < FONT * height else ():
        lines = wrapped(text, letters)
        if FONT * height / height_for(len(lines)) < size(best):  # further lines could not help
            break
        if size(lines) > size(best) or len(lines) == len(best) > 1:  # the narrowest lines are the most even
            best = lines
    return "\n".join(best), size(best)


def _glide(old: Sprite, new: Sprite, share: float) -> Sprite:
    eased = share * share * (3 - 2 * share)
    mixed = {
        name: getattr(old, name) + eased * (getattr(new, name) - getattr(old, name))
        for name in ("x", "y", "width", "height", "radius", "angle")
    }
    if old.over is not None and old.x != new.x:
        mixed["x"], mixed["y"] = _along([(old.x, old.y), (old.x, old.over), (new.x, old.over), (new.x, new.y)], eased)
    return (old if share < 0.5 else new)._replace(**mixed)


def _along(points: Sequence[tuple[float, float]], share: float) -> tuple[float, float]:
    legs = [(a, b, hypot(b[0] - a[0], b[1] - a[1])) for a, b in pairwise(points)]
    left = share * sum(length for *_, length in legs)
    for a, b, length in legs:
        if left < length:
            return a[0] + (b[0] - a[0]) * left / length, a[1] + (b[1] - a[1]) * left / length
        left -= length
    return points[-1]


def _fault(shape: object) -> str | None:
    if not isinstance(shape, Shape):
        return "It must give objects of puzzlekit.Shape."
    try:
        finite = all(map(isfinite, (*shape[1:5], shape.angle, shape.over or 0))) and min(shape[3:5]) >= 0
    except (TypeError, OverflowError):
        finite = False
    if not finite:
        return "Its position, size, angle and over must be finite numbers, and its size not negative."
    if shape.kind not in _KINDS:
        return f"Its kind must be one of {', '.join(_KINDS)}."
    colour = shape.colour
    if not (isinstance(colour, int) or colour in _NAMED or re.fullmatch(r"#[0-9a-fA-F]{6}", str(colour))):
        return f"Its colour must be a number, #rrggbb, or one of {', '.join(_NAMED)}."
    return None


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(THEME.get(colour, colour)[1:])
    return red, green, blue


def _ink_on(fill: str) -> str:
    """Black or white, whichever has the greater contrast."""
    if fill in ("", "faint"):
        return "ink"
    light = sum(weight * (part / 255) ** 2.2 for weight, part in zip((0.2126, 0.7152, 0.0722), rgb(fill), strict=True))
    return "#000000" if light > 0.18 and fill != "ink" else "#ffffff"
