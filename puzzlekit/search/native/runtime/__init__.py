"""Compiles the kernels (the searches' inner loops, written for numba), caches their machine code, and calls it."""
