"""Runs the compiler for a search, and stands by while the machine code runs.

`program.py` samples states, compiles and links. `fallback.py` does in Python whatever the machine code hands back, and
`audit.py` checks the machine code against Python. `assembler.py` runs LLVM, unless the object code is stored.
"""
