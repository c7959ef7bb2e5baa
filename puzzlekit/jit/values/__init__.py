"""What the compiler knows about values: its abstract values, and what it believes about them.

Nothing here emits code. `abstract.py` defines the terms that the later stages use.
"""
