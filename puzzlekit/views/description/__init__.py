"""Describes a puzzle in words, for a view's title and the player's rules. `rules.py` gathers what the others find."""
