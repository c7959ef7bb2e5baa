"""Bridge and torch, with paces 1..n. `rote` is a closed form after Rote (2002), unchecked against the paper."""

from itertools import combinations

import attrs

import puzzlekit


def rote(n):
    t = [0, *range(1, n + 1)]
    return min(
        (n - 2 - k) * t[1] + (2 * k + 1) * t[2] + sum(t[3:]) - sum(t[n + 1 - 2 * i] for i in range(1, k + 1))
        for k in range(n // 2)
    )


@attrs.frozen
class Bridge(puzzlekit.Puzzle):
    n: int
    start = property(lambda s: (frozenset(range(1, s.n + 1)), True))
    goal = (frozenset(), False)

    def successors(self, state):
        near, torch = state
        able = sorted(near if torch else self.start[0] - near)
        for party in [*combinations(able, 1), *combinations(able, 2)]:
            yield party, (near.symmetric_difference(party), not torch)

    def cost(self, state, party):
        return max(party)
