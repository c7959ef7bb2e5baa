"""The puzzle of the checkpoints named `long-row`. Version 2 packs its row cell by cell, and version 3 in bit planes."""

import puzzlekit


class Pawns(puzzlekit.Puzzle):
    start = goal = "a" + "." * 148 + "b"

    def successors(self, row):
        for pawn, step in ("a", 25), ("b", -30):
            here = row.index(pawn)
            there = (here + step) % len(row)
            rest = row[:here] + "." + row[here + 1 :]
            if rest[there] == ".":
                yield pawn, rest[:there] + pawn + rest[there + 1 :]
