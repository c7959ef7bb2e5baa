"""The dense form of breadth-first search: bitmaps, for spaces in which most combinations of values occur."""
