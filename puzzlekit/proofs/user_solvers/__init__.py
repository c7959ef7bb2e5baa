"""Turns a user's recursive solver into evidence that it is legal at every size.

A solution may have 2**64 moves, so a large size is never played move by move.

1. `sources` gets the solver of each size, and has `reading` read it as a graph of `calls`. Each generator runs only
   once for each set of arguments. `delegation` rewrites the user's code to allow that, and `snapshots` compares the
   arguments.
2. `playing` follows the calls through the puzzle's own code. A call is played only once for each arrangement of the
   pieces that it moves. That finds an illegal move at any size.
3. `paths` writes the played calls as layers, until those repeat. `checks/recursion/solver.py` does the induction.
4. `induction` leads these steps, and matches the solver with the layers at the usual sizes and at its thresholds.
"""
