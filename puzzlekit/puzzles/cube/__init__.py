"""Rubik's cubes. The 2x2x2 has 3,674,160 states, within 11 face turns or 14 quarter turns (OEIS A079761, A079762)."""

from puzzlekit.puzzles.cube.puzzle import Cube

__all__ = ["Cube"]
