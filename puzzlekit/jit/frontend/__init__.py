"""Interprets a method's bytecode on abstract values, along every path, and inlines the calls that it meets.

It drives the other stages, and so imports them all. `entry_points.py` compiles one method of a puzzle, and is the place
to start reading.
"""
