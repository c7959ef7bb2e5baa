"""The search space: one interface to a puzzle for every algorithm in machine code, with two implementations.

`space.py` has the interface. `rules.py` implements it over a rule set, and `code.py` over the puzzle's own compiled
methods. An algorithm calls `opening.in_space`, and never learns which of the two it got.
"""
