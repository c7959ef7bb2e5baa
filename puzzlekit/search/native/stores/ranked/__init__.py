"""Breadth-first search over rules with one or two bits a state, in which a state's rank is its index."""
