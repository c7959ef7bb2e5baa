"""Lowers Python's operations on abstract values to LLVM IR. Start with `builder.py`, `shapes.py` and `lookups.py`.

An operation is folded if its operands are constants, and otherwise done in registers or looked up in a table that
Python fills. Whatever cannot be compiled exactly becomes a trap, which leaves that one state to Python.
"""
