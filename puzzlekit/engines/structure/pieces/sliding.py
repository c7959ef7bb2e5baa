"""Reads pieces off rules in which each move slides one token, and asks only which places are blank."""

from collections.abc import Iterator

from puzzlekit.engines.structure.pieces.model import IDENTITY, Goal, Move, Pieces
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.engines.structure.tokens import Shuffle, Tokens
from puzzlekit.model.rules import Guard, mask_of, members

_MOST_SLOTS = 40  # so that a set of them, an order and a distance fit one word
_MOST_MOVES = 20_000


def sliding_pieces(problem: Problem, tokens: Tokens) -> Pieces | None:
    length, kinds = len(problem.start), tokens.blanks
    if len(kinds) != 1 or not tokens.one_at_a_time or length > _MOST_SLOTS:
        return None
    (blank,) = kinds
    others = mask_of(token for token, count in enumerate(tokens.counts) if count and token != blank)
    if any(mask & others not in (0, others) for shuffle in tokens.shuffles for mask in shuffle.guard.values()):
        return None

    needs = [(mask_of(v for v, mask in one.guard.items() if not mask & others), one) for one in tokens.shuffles]

    def permits(guard: Guard, blanks: int) -> bool:
        return all(mask & (1 << blank if blanks >> slot & 1 else others) for slot, mask in guard.items())

    def slides(blanks: int) -> Iterator[tuple[int, int, Shuffle]]:
        for needed, shuffle in needs:
            if not needed & ~blanks and permits(shuffle.guard, blanks):
                arcs = ((source, target) for target, source in shuffle.sources.items() if source != target)
                yield from ((source, target, shuffle) for source, target in arcs if not blanks >> source & 1)

    first = mask_of(slot for slot, token in enumerate(problem.start) if token == blank)
    found: dict[tuple[int, int, int], Shuffle] = {}
    patterns, seen = [first], {first}
    for blanks in patterns:
        problem.tick()
        for source, target, shuffle in slides(blanks):
            found[blanks, source, target] = shuffle
            if (after := blanks ^ 1 << source ^ 1 << target) not in seen:
                seen.add(after)
                patterns.append(after)
        if len(found) > _MOST_MOVES:
            return None
    numbers, moves = {blanks: number for number, blanks in enumerate(sorted(patterns))}, []
    for (blanks, source, target), shuffle in sorted(found.items()):
        image = bytearray(IDENTITY)
        image[source], image[target] = target, source
        after = numbers[blanks ^ 1 << source ^ 1 << target]
        moves.append(Move(numbers[blanks], after, bytes(image), shuffle.fire, source))
    placed = sorted((token, slot) for slot, token in enumerate(problem.start) if token != blank)

    def goal(guard: Guard) -> Goal:
        places = [mask_of(s for s in range(length) if guard.get(s, -1) >> token & 1) for token, _ in placed]
        return Goal(tuple(places), tuple(number for blanks, number in numbers.items() if permits(guard, blanks)))

    goals = [goal(guard) for guard in problem.rules.goals or ()]
    start, are_distinct = bytes(slot for _, slot in placed), all(tokens.counts[t] == 1 for t in members(others))
    orbits = (range(length),) * len(placed)
    return Pieces(tuple(range(length)), orbits, moves, goals, tuple(numbers), start, numbers[first], are_distinct)
