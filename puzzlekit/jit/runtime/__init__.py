"""What machine code and Python share while a search runs: lookup tables, the call log and the compiler's context.

It also has a guard around the user's code, which notices a change to an argument.
"""
