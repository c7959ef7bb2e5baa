"""Searches over a puzzle's own code, compiled."""
