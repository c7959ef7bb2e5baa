"""The catalogue of puzzles. Each family but `Pddl` is written with the public names that your own puzzles can use."""

# Users' saved searches are tied to a hash of these classes and of every helper that they reach. The hash covers
# bytecode, constants, local names and docstrings, so an edit to any of those makes the saved searches unusable.
# Comments and module docstrings are not hashed, so the explanations in this package are written there.
#
# `parameters.py` explains how the constructors are written.

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from puzzlekit.puzzles.ballsort import Ballsort
    from puzzlekit.puzzles.bicolor import Bicolor
    from puzzlekit.puzzles.blocks import Blocks
    from puzzlekit.puzzles.bottleneck import Bottleneck
    from puzzlekit.puzzles.checkers import Checkers
    from puzzlekit.puzzles.cube import Cube
    from puzzlekit.puzzles.hanoi import Hanoi
    from puzzlekit.puzzles.jugs import Jugs
    from puzzlekit.puzzles.lightsout import Lightsout
    from puzzlekit.puzzles.london import London
    from puzzlekit.puzzles.magnetic import Magnetic
    from puzzlekit.puzzles.pancake import Pancake
    from puzzlekit.puzzles.pddl import Pddl
    from puzzlekit.puzzles.rings import Rings
    from puzzlekit.puzzles.river import River
    from puzzlekit.puzzles.rushhour import Rushhour
    from puzzlekit.puzzles.sliding import Sliding
    from puzzlekit.puzzles.spinout import Spinout
    from puzzlekit.puzzles.topspin import Topspin

__all__ = [
    "Ballsort",
    "Bicolor",
    "Blocks",
    "Bottleneck",
    "Checkers",
    "Cube",
    "Hanoi",
    "Jugs",
    "Lightsout",
    "London",
    "Magnetic",
    "Pancake",
    "Pddl",
    "Rings",
    "River",
    "Rushhour",
    "Sliding",
    "Spinout",
    "Topspin",
]


def __getattr__(name: str) -> Any:
    """A family is imported when it is first wanted, which keeps start-up short."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)


def __dir__() -> list[str]:
    return __all__
