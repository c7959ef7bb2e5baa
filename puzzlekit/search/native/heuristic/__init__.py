"""The kernels of the searches that costs and estimates guide: A*, IDA* and Dijkstra's algorithm."""
