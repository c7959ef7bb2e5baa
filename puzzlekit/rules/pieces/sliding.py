"""Finds the pieces in rules where each move slides one token, and depends only on which places are blank.

A move's cost may also depend on the token that slides.
"""

from collections.abc import Iterator

from puzzlekit.rules.pieces.costs import MOVED_PIECE, Cases, CostCase, sorted_cases
from puzzlekit.rules.pieces.model import Locations, PieceGoal, PieceMove, Pieces
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, Cost, Guard, mask_of, members
from puzzlekit.rules.tokens import Shuffle, Tokens

_MOST_MOVES = 20_000  # over all blank sets


def sliding_pieces(problem: Problem, tokens: Tokens) -> Pieces | None:
    """Returns the pieces, or None if the rules are not of that kind or are too large."""
    length = len(problem.start)
    if len(tokens.blanks) != 1 or not tokens.one_at_a_time:
        return None
    (blank,) = tokens.blanks
    tiles = mask_of(token for token, count in enumerate(tokens.counts) if count and token != blank)
    for shuffle in tokens.shuffles:
        telling = {slot for slot, mask in shuffle.guard.items() if mask & tiles not in (0, tiles)}
        if not telling.issubset(shuffle.moved({blank})):
            return None  # the guard tells apart tiles that stay where they are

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
    slides: dict[tuple[int, int, int], list[Shuffle]] = {}
    queue, seen = [start_blanks], {start_blanks}
    for blanks in queue:
        problem.tick()
        for source, target, shuffle in slides_from(blanks):
            slides.setdefault((blanks, source, target), []).append(shuffle)
            after = blanks ^ (1 << source) ^ (1 << target)
            if after not in seen:
                seen.add(after)
                queue.append(after)
        if len(slides) > _MOST_MOVES:
            return None

    # Everything is sorted, so that other starts get the same numbering and can share pattern databases.
    numbers = {blanks: number for number, blanks in enumerate(sorted(seen))}
    placed = sorted((token, slot) for slot, token in enumerate(problem.start) if token != blank)
    moves = []
    for (blanks, source, target), shuffles in sorted(slides.items()):
        if (cases := _cases(shuffles, source, [token for token, _ in placed])) is None:
            return None
        image = list(range(length))
        image[source], image[target] = target, source
        after = blanks ^ (1 << source) ^ (1 << target)
        moves.append(PieceMove(numbers[blanks], numbers[after], tuple(image), shuffles[0].fire, source, cases))

    def goal(guard: Guard) -> PieceGoal:
        allowed = [mask_of(slot for slot in range(length) if guard.get(slot, -1) >> token & 1) for token, _ in placed]
        return PieceGoal(tuple(allowed), tuple(number for blanks, number in numbers.items() if permits(guard, blanks)))

    def code_at(locations: Locations) -> Code:
        tokens_by_slot = {slot: token for (token, _), slot in zip(placed, locations, strict=True)}
        return tuple(tokens_by_slot.get(slot, blank) for slot in range(length))

    return Pieces(
        slots=tuple(range(length)),
        orbits=(range(length),) * len(placed),
        moves=moves,
        goals=[goal(guard) for guard in problem.rules.goals or ()],
        blank_sets=tuple(numbers),
        start=tuple(slot for _, slot in placed),
        start_blank_set=numbers[start_blanks],
        are_distinct=all(tokens.counts[token] == 1 for token in members(tiles)),
        code_at=code_at,
    )


def _cases(shuffles: list[Shuffle], source: int, tiles: list[int]) -> Cases | None:
    """Returns the cases of the slide that these rules make, or None unless every piece may make it."""
    if len(shuffles) == 1 and source not in shuffles[0].guard:
        return (CostCase({}, shuffles[0].cost),)
    pieces_by_cost: dict[Cost, int] = {}
    for piece, tile in enumerate(tiles):
        costs = [shuffle.cost for shuffle in shuffles if shuffle.guard.get(source, -1) >> tile & 1]
        if not costs:
            return None
        pieces_by_cost[min(costs)] = pieces_by_cost.get(min(costs), 0) | 1 << piece
    is_fixed = len(pieces_by_cost) == 1
    return sorted_cases(
        CostCase({} if is_fixed else {MOVED_PIECE: mask}, cost) for cost, mask in pieces_by_cost.items()
    )
