"""States that are packed into 64-bit words, and their moves in the form that kernels take."""
