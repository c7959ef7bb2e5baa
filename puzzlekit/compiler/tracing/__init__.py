"""Turns ordinary Python into rules, by running its bytecode on states that are only partly known.

Soundness rests on one invariant: **an unknown value never leaves the interpreter.** The interpreter either knows
exactly what an operation does with such a value, or it forks on the value and lets Python do the operation on the real
thing. So no identity test, C function or `isinstance` ever meets a stand-in.
"""
