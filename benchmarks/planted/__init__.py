"""Faults to plant in the compiler, and their puzzles. planted_faults.py runs them."""
