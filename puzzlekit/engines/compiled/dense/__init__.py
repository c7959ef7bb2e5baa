"""States as bits in bitmaps, for spaces in which most combinations of values occur."""
