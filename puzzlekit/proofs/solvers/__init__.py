"""Turns the shortest paths of a proof by recursion into a solver that a person can read.

1. `folding` merges the paths of all levels into a few recursive procedures, whose moves are changes of letters.
2. `templates` replaces those changes by the puzzle's own moves, such as "Move disk n from A to C".
3. `renaming` finds the procedures that differ only in constants, so that each is printed once, with parameters.
4. `printing` writes the result, as text and as Python.
"""
