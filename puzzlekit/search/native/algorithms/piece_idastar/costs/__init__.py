"""The kernels of IDA* on pieces whose moves have costs. They are compiled only for such puzzles."""
