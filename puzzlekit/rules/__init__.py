"""A puzzle as data, and the structure that can be read off that data.

`rule_set.py` defines rules. The other modules find symmetries, conserved tokens, abstractions and pieces in them, or
turn them into decision diagrams. Nothing here runs the puzzle's own code.
"""
