"""Pattern databases, and the kernels of the searches that they guide."""
