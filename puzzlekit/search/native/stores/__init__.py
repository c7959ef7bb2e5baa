"""The ways in which a breadth-first search stores its states in memory: bitmaps, ranks or a hash table."""
