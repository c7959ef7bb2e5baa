"""A playback as scenes and captions: what every animated view starts from."""

from collections.abc import Iterator

from puzzlekit.analysis.playback import Playback
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.text import plain, shorten
from puzzlekit.views.frames import Frames

MOST_DRAWN = 20_000_000  # shapes, over all scenes


class Film:
    def __init__(self, puzzle: Puzzle, played: Playback) -> None:
        self.played, self.frames = played, Frames(puzzle)
        self.title, self.summary = title_of(puzzle), plain(played.summary)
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
    size = getattr(puzzle, "size", None) or getattr(puzzle, "n", None)
    detail = f", n = {size}" if isinstance(size, int) else f", {size}" if isinstance(size, str) else ""
    return plain(shorten(type(puzzle).__name__ + detail))
