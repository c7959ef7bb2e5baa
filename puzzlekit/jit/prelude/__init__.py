"""Models of Python's builtins and containers, written in plain Python that is compiled like a user's code.

Python never runs these functions. `p` is the module of primitives, which run at compile time.
"""
