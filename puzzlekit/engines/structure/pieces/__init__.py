"""Puzzles whose moves carry pieces from place to place: tiles, pancakes, cubes. All is read off the rules."""
