"""Guesses a plain puzzle's rules by watching its moves, without reading its code.

Nothing proves such *observed rules*. So they serve only to find solutions, which are then played with the puzzle's own
code, and never for a bound or a verdict. In return they take a fraction of a second, however the code is written.

A state is flattened to its *items*: the numbers, letters and other single values in it. Each has a fixed *position*.
"""
