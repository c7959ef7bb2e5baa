"""Finds the data that a puzzle's code can reach, and notices when the code changes it."""
