"""Searches in machine code: the engine that users call "compiled".

Their inner loops, the *kernels*, are the same for every puzzle. A kernel reads a rule set's moves from tables, or calls
the puzzle's own code, which `jit` has compiled. Start reading at `algorithms/bfs.py` and `spaces/space.py`.
"""
