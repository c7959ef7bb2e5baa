"""The same puzzle with another start or goal. The start and the goal are the puzzle's *ends*.

The result is always another puzzle, so no search knows of the change. Start reading at `changing.py`.
"""
