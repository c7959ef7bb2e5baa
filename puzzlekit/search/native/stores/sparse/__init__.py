"""The sparse form of breadth-first search, which stores packed states in a hash table."""
