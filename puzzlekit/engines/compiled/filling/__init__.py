"""Breadth-first search over all the ranks of some pieces: for their pattern database, or to explore them."""
