"""What only the files of earlier releases need.

The rest of puzzlekit calls into this package where it meets an old format, and knows nothing else about those formats.
An old file holds only hashes of its puzzle. To recognise that puzzle, the code here must compute the same hashes as
the release that wrote the file, so its results must never change. `tests/storage/test_upgrade.py` pins them.
"""
