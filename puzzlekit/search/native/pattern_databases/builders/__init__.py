"""Breadth-first search over all ranks of a group of pieces, to fill its pattern database or to explore the puzzle."""
