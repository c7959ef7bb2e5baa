"""What machine code and Python share while a search runs: lookup tables, the call log and the compiler's context.

It also has the guards around the user's code, which notice a side effect or a loop that does not end.
"""
