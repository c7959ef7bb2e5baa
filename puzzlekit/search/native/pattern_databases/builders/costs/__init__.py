"""Fills pattern databases where moves have costs. Its kernels are compiled only for such puzzles."""
