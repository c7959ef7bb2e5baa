"""Checks of a puzzle's `heuristic`, `predecessors` and `why_unsolvable`.

A check that fails calls `Job.reject_hint`, and the search runs on. Its solution then counts only as an upper bound.
"""
