"""Ways to look at puzzles and results: the player, pictures, charts, tables, and files for other tools.

An animated view is made in three steps. A puzzle's `draw` gives shapes. `Frames` turns each distinct shape into a
numbered sprite, so that a scene is a set of numbers. A `Film` holds the scenes of one solution, and the player, the
sheet of stills, the GIF and the terminal each paint that film in their own way.
"""
