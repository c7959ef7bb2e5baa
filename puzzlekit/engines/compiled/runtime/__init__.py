"""Compiles kernels, keeps their machine code, and calls it."""
