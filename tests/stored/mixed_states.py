"""The puzzle of own-code.v2.checkpoint. Its states have a part for each kind of field in a layout."""

import puzzlekit


class Mixed(puzzlekit.Puzzle):
    start = goal = (70, None, frozenset(), "abcdefgh", ((1, 2, 3, 4, 5, 6, 7), ()), True)

    def successors(self, state):
        n, mark, seen, text, (left, right), flag = state
        yield "count", (70 + (n + 1) % 3, (None, "x", (1, 2))[n % 3], seen ^ {n}, text, (left, right), not flag)
        yield (
            "turn",
            (n, mark, seen, text[2:] + text[:2], (left[:-1], right + left[-1:]) if left else (right, ()), flag),
        )
