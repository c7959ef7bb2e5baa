"""Searches in plain Python, one algorithm a file. They start at once, and take any puzzle."""
