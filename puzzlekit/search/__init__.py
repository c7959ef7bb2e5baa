"""Methods that answer questions about any puzzle. None knows a puzzle by name or type.

A verb puts a `Question` (`method.py`) to `portfolio/`, which runs several methods in turns. The methods are in four
engines: `graph.py`, `python/`, `native/` (which users call "compiled") and `symbolic/`.
"""
