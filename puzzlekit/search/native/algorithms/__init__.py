"""One driver for each algorithm in machine code. A driver sees the puzzle only as a `Space`."""
