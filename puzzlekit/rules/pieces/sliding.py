"""Finds the pieces in rules where each move slides one token, and depends only on which places are blank."""

from collections.abc import Iterator

from puzzlekit.rules.pieces.model import IDENTITY, PieceGoal, PieceMove, Pieces
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Guard, mask_of, members
from puzzlekit.rules.tokens import Shuffle, Tokens

_MOST_SLOTS = 40  # so that a set of slots, an order and a distance fit in one word
_MOST_MOVES = 20_000  # over all blank sets


def sliding_pieces(problem: Problem, tokens: Tokens) -> Pieces | None:
    """Returns the pieces, or None if the rules are not of that kind or are too large."""
    length = len(problem.start)
    if len(tokens.blanks) != 1 or not tokens.one_at_a_time or length > _MOST_SLOTS:
        return None
    (blank,) = tokens.blanks
    tiles = mask_of(token for token, count in enumerate(tokens.counts) if count and token != blank)
    if any(mask & tiles not in (0, tiles) for shuffle in tokens.shuffles for mask in shuffle.guard.values()):
        return None  # some guard tells one tile from another

    # For a quick first test: the slots that each rule needs to be blank.
    needs = [mask_of(slot for slot, mask in shuffle.guard.items() if not mask & tiles) for shuffle in tokens.shuffles]

    def permits(guard: Guard, blanks: int) -> bool:
        return all(mask & (1 << blank if blanks >> slot & 1 else tiles) for slot, mask in guard.items())

    def slides_from(blanks: int) -> Iterator[tuple[int, int, Shuffle]]:
        for needed, shuffle in zip(needs, tokens.shuffles, strict=True):
            if not needed & ~blanks and permits(shuffle.guard, blanks):
                for target, source in shuffle.sources.items():
                    if source != target and not blanks >> source & 1:
                        yield source, target, shuffle

    # Search the blank sets that the start can reach.
    start_blanks = mask_of(slot for slot, token in enumerate(problem.start) if token == blank)
    slides: dict[tuple[int, int, int], Shuffle] = {}
    queue, seen = [start_blanks], {start_blanks}
    for blanks in queue:
        problem.tick()
        for source, target, shuffle in slides_from(blanks):
            slides[blanks, source, target] = shuffle
            after = blanks ^ (1 << source) ^ (1 << target)
            if after not in seen:
                seen.add(after)
                queue.append(after)
        if len(slides) > _MOST_MOVES:
            return None

    # Everything is sorted, so that other starts get the same numbering and can share pattern databases.
    numbers = {blanks: number for number, blanks in enumerate(sorted(seen))}
    moves = []
    for (blanks, source, target), shuffle in sorted(slides.items()):
        image = bytearray(IDENTITY)
        image[source], image[target] = target, source
        after = blanks ^ (1 << source) ^ (1 << target)
        moves.append(PieceMove(numbers[blanks], numbers[after], bytes(image), shuffle.fire, source))
    placed = sorted((token, slot) for slot, token in enumerate(problem.start) if token != blank)

    def goal(guard: Guard) -> PieceGoal:
        allowed = [mask_of(slot for slot in range(length) if guard.get(slot, -1) >> token & 1) for token, _ in placed]
        return PieceGoal(tuple(allowed), tuple(number for blanks, number in numbers.items() if permits(guard, blanks)))

    return Pieces(
        slots=tuple(range(length)),
        orbits=(range(length),) * len(placed),
        moves=moves,
        goals=[goal(guard) for guard in problem.rules.goals or ()],
        blank_sets=tuple(numbers),
        start=bytes(slot for _, slot in placed),
        start_blank_set=numbers[start_blanks],
        are_distinct=all(tokens.counts[token] == 1 for token in members(tiles)),
    )
