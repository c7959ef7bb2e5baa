"""Symbolic search: the distances of all states at once, as one edge-valued decision diagram.

The diagram is computed by saturation (Ciardo and Siminiceanu, 2002). Its size depends on how regular the distances
are, and not on the number of states. `recursion.py` is a second method, which works on diagrams of the moves alone.
"""
