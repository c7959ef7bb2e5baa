"""The tracer: it turns ordinary Python into rules, by symbolic execution of the bytecode.

The tracer's interpreter runs a function on a state whose variables are *unknown*. Where the code branches on an unknown
value, the run *forks*: it narrows the variable to the values that take one branch, and a later run takes the other.
Each run is a *path*. The narrowings along a path make a rule's guard, and the function's result makes its effects.

Soundness rests on one invariant: **an unknown value never leaves the interpreter.** The interpreter either knows
exactly what an operation does with such a value, or it forks on the value and lets Python do the operation on the
*real* (concrete) value. So no identity test, C function or `isinstance` ever meets a stand-in.
"""
