"""Restates rules as pieces that move between locations, as in tile puzzles, pancake sorting and cubes.

`model` defines the terms. Everything here is derived from the rules, and uses no kernels.
"""
