"""Puzzles that are made from existing code, by `from_functions` and `from_problem`.

An *adopted* puzzle (`puzzle.py`) works on the author's own states, and is all that the author sees. The engines may get
a stand-in for it: one whose states are hashed by their keys (`keys.py`), and one with a single start (`starts.py`).

The adapters between the author's functions and the puzzle's members run for every move, and are compiled like the
author's code. So each is a small plain function, chosen once, whose first arguments `partial` binds. Their names are
hashed into saved searches.
"""
