"""A playback as scenes and captions: what every animated view starts from."""

import re
from collections.abc import Iterator

from puzzlekit.analysis.playback import Playback
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.text import plain, shorten
from puzzlekit.views.frames import Frames
from puzzlekit.views.variant import SIZES, settings

MOST_DRAWN = 20_000_000  # shapes, over all scenes
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]\d+)?")


class Film:
    def __init__(self, puzzle: Puzzle, played: Playback) -> None:
        self.played, self.frames = played, Frames(puzzle)
        self.title, self.summary = title_of(puzzle), _rounded(plain(played.summary))
        self.labels = [plain(shorten(puzzle.format_move(move), 200)) for move in played.moves]
        self.opening = self.frames.scene(played.states[0])
        if len(self.opening) * len(played.moves) > MOST_DRAWN:
            first = played.skipped + 1
            advice = f"--first {first} --last {first + min(1000, MOST_DRAWN // len(self.opening)) - 1}"
            raise UsageError(f"These moves take over {MOST_DRAWN:,} shapes to draw. Choose a range, such as {advice}.")
        self.changes: list[tuple[frozenset[int], frozenset[int]]] = []  # the sprites that go, and those that come
        scene, known = self.opening, dict[object, tuple[frozenset[int], frozenset[int]]]()
        for state in played.states[1:]:
            before, scene = scene, self.frames.scene(state)
            change = before - scene, scene - before
            self.changes.append(known.setdefault(change, change))
        self._wasted = set(played.wasted)

    def scenes(self) -> Iterator[frozenset[int]]:
        yield (scene := self.opening)
        for gone, come in self.changes:
            yield (scene := scene - gone | come)

    def caption(self, step: int) -> str:
        """For the scene after so many of the moves shown."""
        number = self.played.skipped + step
        if not step:
            return f"After move {number}" if number else "Start"
        return f"{number}. {self.labels[step - 1]}" + " (wasted)" * (number in self._wasted)


def title_of(puzzle: Puzzle) -> str:
    """The class, its size, and the parameters that make it a variant."""
    size = getattr(puzzle, "size", None) or getattr(puzzle, "n", None)
    chosen = [setting for setting in settings(puzzle) if setting.chosen]
    sizes = [f"n = {size}"] if isinstance(size, int) else [size] if isinstance(size, str) else []
    if any(setting.name in SIZES or setting.value in sizes for setting in chosen):
        sizes = []
    return plain(shorten(", ".join([type(puzzle).__name__, *sizes, *map(str, chosen)])))


def _rounded(summary: str) -> str:
    """With 0.3 for a sum such as 0.30000000000000004, unless two different numbers would then read alike."""
    numbers = set(_NUMBER.findall(summary))
    short = {number: f"{float(number):.12g}" if re.search(r"\.\d{12}", number) else number for number in numbers}
    return _NUMBER.sub(lambda found: short[found[0]], summary) if len(set(short.values())) == len(short) else summary
