"""The interface through which the task and the picture of a rod puzzle call the puzzle.

`Rods` implements it, and documents each member. `Rods` in turn calls the task, so the task cannot import `Rods`.
"""

from abc import abstractmethod
from typing import Any, ClassVar

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods.stacks import Stack
from puzzlekit.model.scenes import Shape


class RodHooks(Puzzle):
    loose_start: ClassVar[bool]
    move_class: ClassVar[type[Any]]
    rod_word: ClassVar[str]

    @abstractmethod
    def can_stack(self, upper: Any, lower: Any) -> bool: ...

    @abstractmethod
    def can_place(self, item: Any, stack: Stack) -> bool: ...

    @abstractmethod
    def can_rest(self, item: Any, rod: str) -> bool: ...

    @abstractmethod
    def can_move(self, item: Any, source: str, target: str) -> bool: ...

    @abstractmethod
    def on_move(self, item: Any) -> Any: ...

    @abstractmethod
    def describe(self, item: Any) -> str: ...

    @abstractmethod
    def draw_item(self, item: Any) -> Shape: ...
