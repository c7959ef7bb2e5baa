"""What the compiler knows about values: its abstract values, and tests on concrete Python objects.

Nothing here emits code. `abstract.py` defines the terms that the later stages use.
"""
