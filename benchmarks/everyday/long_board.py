"""A board of more than 64 cells, as a string."""

import puzzlekit

CELLS = 81


class P(puzzlekit.Puzzle):
    start = "abc" + "".join("#" if i % 9 in (2, 6) and i // 9 % 3 == 1 else "." for i in range(3, CELLS))

    def is_goal(self, board):
        return board.endswith("cba")

    def successors(self, board):
        for pawn in "abc":
            at = board.index(pawn)
            for step in 1, 9:
                to = at + step
                if to < CELLS and (step == 9 or to % 9) and board[to] == ".":
                    yield (pawn, step), board[:at] + "." + board[at + 1 : to] + pawn + board[to + 1 :]
