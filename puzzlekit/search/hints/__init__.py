"""Checks of a puzzle's *hints*: its optional methods `heuristic`, `predecessors` and `why_unsolvable`.

A wrong hint would give a wrong minimum, or a wrong "unsolvable". So each hint is tested on the states that a search
meets, and by *probes*, which are short extra searches in Python. Passing these tests does not prove a hint right.

A check that fails calls `Job.reject_hint`, and the search runs on. Its solution then counts only as an upper bound.
"""
