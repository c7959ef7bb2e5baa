"""Packs a state into the bits of a few words.

A layout is inferred from sampled states. It can pack and unpack in Python, in numpy and in machine code, and all three
must agree bit for bit.
"""
