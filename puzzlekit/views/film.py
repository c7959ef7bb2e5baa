"""A solution as a sequence of scenes with captions. Every animated view starts from such a film."""

import re
from collections.abc import Iterator
from typing import TypeAlias

from puzzlekit.api.playback import Playback
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.task import Task
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.description.lineage import SIZES
from puzzlekit.views.description.rules import settings
from puzzlekit.views.frames import MOST_DRAWN, Frames, Scene

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]\d+)?")

SceneChange: TypeAlias = tuple[Scene, Scene]  # the sprites that a move removes, and those that it adds


class Film:
    """The opening scene, and the change that each move makes to it. A long solution repeats few changes."""

    def __init__(self, puzzle: Puzzle, played: Playback, frames: Frames | None = None) -> None:
        self.played = played
        self.frames = frames or Frames(puzzle)
        self.title = title_of(puzzle)
        self.summary = _rounded(plain(played.summary))
        self.labels = [plain(shorten(puzzle.format_move(move), 200)) for move in played.moves]
        self.opening = self.frames.scene(played.states[0])
        if len(self.opening) * len(played.moves) > MOST_DRAWN:
            first = played.skipped + 1
            advice = f"--first {first} --last {first + min(1000, MOST_DRAWN // len(self.opening)) - 1}"
            raise UsageError(f"These moves take over {MOST_DRAWN:,} shapes to draw. Choose a range, such as {advice}.")
        self.changes: list[SceneChange] = []
        interned: dict[SceneChange, SceneChange] = {}
        before = self.opening
        for state in played.states[1:]:
            after = self.frames.scene(state)
            change = before - after, after - before
            self.changes.append(interned.setdefault(change, change))
            before = after
        self._wasted = set(played.wasted)

    def scenes(self) -> Iterator[Scene]:
        scene = self.opening
        yield scene
        for removed, added in self.changes:
            scene = (scene - removed) | added
            yield scene

    def caption(self, step: int) -> str:
        """The caption of the scene after `step` moves of the film, which may begin in the middle of a solution."""
        number = self.played.skipped + step
        if not step:
            return f"After move {number}" if number else "Start"
        remark = " (wasted)" if number in self._wasted else ""
        return f"{number}. {self.labels[step - 1]}{remark}"


def title_of(puzzle: Puzzle) -> str:
    """The name of the class, the size, and each parameter that differs from its default."""
    size = getattr(puzzle, "size", None) or getattr(puzzle, "n", None)
    chosen = [setting for setting in settings(puzzle) if setting.chosen]
    parts = [Task.of(puzzle).name]
    if isinstance(size, int | str):
        size_text = size if isinstance(size, str) else f"n = {size}"
        is_repeated = any(setting.name in SIZES or setting.value == size_text for setting in chosen)
        if not is_repeated:
            parts.append(size_text)
    return plain(shorten(", ".join([*parts, *map(str, chosen)])))


def _rounded(summary: str) -> str:
    """Writes a sum such as 0.30000000000000004 as 0.3, unless two different numbers would then read alike."""
    numbers = set(_NUMBER.findall(summary))
    short = {number: f"{float(number):.12g}" if re.search(r"\.\d{12}", number) else number for number in numbers}
    if len(set(short.values())) < len(short):
        return summary
    return _NUMBER.sub(lambda found: short[found[0]], summary)
