"""Rules as matrices of bits, and the pairs of facts that can hold together on a path to a goal.

A *fact* is a variable's having a value. Facts are numbered variable by variable, and a *row* is a bit set of facts. A
row stands for all the states that consist only of its facts.
"""
