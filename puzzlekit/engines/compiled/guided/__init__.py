"""Searches that costs and estimates guide."""
