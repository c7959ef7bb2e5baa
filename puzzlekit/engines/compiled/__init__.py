"""Searches in machine code. Rules are data to the kernels, so nothing is compiled per puzzle."""
