"""What outlasts a process: checkpoints, the cache folder, and the fingerprints that tie a file to its puzzle.

`legacy/` has all that only the files of earlier releases need.
"""
