"""Generated puzzles whose pieces slide or turn, each written in one of the ways that people write them."""

from fractions import Fraction
from itertools import permutations
from math import sqrt

from hypothesis import strategies as st

from helpers import finite

WRITINGS = ["paired", "flat", "stickers", "located"]


def written(writing, turns, moves, start, goals):
    """Returns a puzzle whose pieces have `turns` orientations, with its states in one of the WRITINGS.

    In the arguments, a state lists each slot's piece and twist, and a move lists each slot's source and added twist.
    """
    count = len(start)
    slots, ways = range(count), range(turns)
    if writing == "paired":
        domains, encode = [[(piece, twist) for piece in slots for twist in ways]] * count, tuple

        def apply(state, move):
            return {to: (state[at][0], (state[at][1] + twist) % turns) for to, (at, twist) in enumerate(move)}

    elif writing == "flat":
        domains = [slots] * count + [ways] * count

        def encode(state):
            return tuple(part for parts in zip(*state, strict=True) for part in parts)

        def apply(state, move):
            twists = {count + to: (state[count + at] + twist) % turns for to, (at, twist) in enumerate(move)}
            return {to: state[at] for to, (at, _) in enumerate(move)} | twists

    elif writing == "stickers":
        domains = [range(count * turns)] * (count * turns)

        def encode(state):
            return tuple(piece * turns + (side - twist) % turns for piece, twist in state for side in ways)

        def apply(state, move):
            arcs = [(to, side, *move[to]) for to in slots for side in ways]
            return {to * turns + (side + twist) % turns: state[at * turns + side] for to, side, at, twist in arcs}

    else:
        domains = [range(count * turns)] * count

        def encode(state):
            return tuple(at * turns + state[at][1] for at in sorted(slots, key=lambda at: state[at][0]))

        def image(move):
            arcs = sorted((at, to, twist) for to, (at, twist) in enumerate(move))
            return tuple(to * turns + (way + twist) % turns for _, to, twist in arcs for way in ways)

        images = {move: image(move) for move in moves}

        def apply(state, move):
            return {piece: images[move][state[piece]] for piece in slots}

    ends = [encode(goal) for goal in goals]
    is_goal = (lambda state: any(state == end for end in ends)) if len(ends) > 1 else None
    return finite(domains, moves, apply, encode(start), ends[0], is_goal)


def inverse_move(move, turns):
    return tuple(
        (to, -twist % turns) for _, to, twist in sorted((at, to, twist) for to, (at, twist) in enumerate(move))
    )


def random_walk(random, state, moves, turns):
    for move in random.choices(moves, k=random.randint(0, 40)):
        state = tuple((state[at][0], (state[at][1] + twist) % turns) for at, twist in move)
    return state


@st.composite
def turning_puzzles(draw, sizes=((6, 1), (5, 1), (4, 2), (3, 3), (4, 3))):
    """Moves are cycles with twists. Some puzzles are symmetric, or have one-way moves or pieces that look alike."""
    random = draw(st.randoms(use_true_random=True))
    count, turns = random.choice(sizes)
    moves, is_round = [], random.random() < 0.5
    for _ in range(1 if is_round else 3):
        cycle = random.sample(range(count), random.randint(2, count))
        arcs = {to: (at, random.randrange(turns)) for at, to in zip(cycle, [*cycle[1:], cycle[0]], strict=True)}
        for shift in range(count if is_round else 1):
            shifted = {(to + shift) % count: ((at + shift) % count, twist) for to, (at, twist) in arcs.items()}
            moves.append(tuple(shifted.get(to, (to, 0)) for to in range(count)))
    if random.random() < 0.6:
        moves += [inverse_move(move, turns) for move in moves]
    alike = random.choice([count, count, count, count - 2])
    goal = tuple((min(piece, alike), 0) for piece in range(count))
    start = random_walk(random, goal, moves, turns) if random.random() < 0.8 else tuple(random.sample(goal, count))
    goals = [goal]
    if random.random() < 0.2:
        goals.append(random_walk(random, goal, moves, turns))
    return written(random.choice(WRITINGS), turns, sorted(set(moves)), start, goals)


@st.composite
def reversal_puzzles(draw, sizes=((7, 1), (6, 1), (4, 2))):
    """Moves reverse, rotate or exchange blocks of a row, and may flip the pieces. Each parts only a few neighbours."""
    random = draw(st.randoms(use_true_random=True))
    count, turns = random.choice(sizes)
    row, kind = [(at, 0) for at in range(count)], random.choice(["prefix", "prefix", "any", "ring", "blocks"])
    spans = [(a, b) for a in range(1 if kind == "prefix" else count) for b in range(a + 1, count + 1)]
    moves = [(*row[:a], *((at, turns - 1) for at in reversed(range(a, b))), *row[b:]) for a, b in spans]
    if kind == "ring":
        moves = [moves[random.choice([1, 2, 3])], (*row[1:], row[0])]
    elif kind == "blocks":
        moves = [(*row[a:b], *row[:a], *row[b:]) for a, b in spans if a]
    moves = random.sample(moves, random.randint(min(len(moves), 3), min(len(moves), 8)))
    goal = tuple((min(piece, random.choice([9, 9, 9, 9, 2])), 0) for piece in random.sample(range(count), count))
    goals = [goal, goal[::-1]] if random.random() < 0.2 else [goal]
    return written(random.choice(WRITINGS), turns, moves, random_walk(random, goal, moves, turns), goals)


@st.composite
def sliding_puzzles(draw, sizes=(7, 6, 6, 5)):
    """Tiles slide on a ring with chords. Puzzles vary in symmetry, one-way arcs, blanks, equal tiles and goals."""
    random = draw(st.randoms(use_true_random=True))
    count = random.choice(sizes)
    arcs = {(at, (at + 1) % count) for at in range(count)} | set(random.sample(list(permutations(range(count), 2)), 2))
    if random.random() < 0.5:
        arcs |= {(-a % count, -b % count) for a, b in arcs}
    arcs |= {(b, a) for a, b in arcs if random.random() < 0.5} if random.random() < 0.4 else {(b, a) for a, b in arcs}
    blanks, most = random.choice([1, 1, 2]), random.choice([9, 9, 3])
    goal = tuple(min(max(tile - blanks + 1, 0), most) for tile in range(count))

    def apply(state, arc):
        return None if state[arc[1]] else {arc[1]: state[arc[0]], arc[0]: 0}

    cared = random.choice([None, None, (0, 3), (2, 4)])
    is_goal = cared and (lambda state: all(state[at] == goal[at] for at in cared))
    return finite([range(count)] * count, sorted(arcs), apply, tuple(random.sample(goal, count)), goal, is_goal)


piece_puzzles = turning_puzzles() | reversal_puzzles() | sliding_puzzles()

PALETTES = [
    [1, 2, 3],
    [0, 1, 1, 2, 5],
    [2.5],
    [1, 40, 300, 700],
    [1, 4, 5, 6, 9],
    [0.1, 0.2, 0.3, 0.7],
    [Fraction(1, n) for n in range(1, 8)],
    [sqrt(n) for n in range(1, 8)],
    [1, 1 + 2**-45, 1 + 2**-44],  # the kernels cannot tell these apart
]


@st.composite
def with_costs(draw, puzzles, slides=False):
    """Gives a puzzle costs that depend on the move, on the tile that slides, or on one or two of its variables."""
    puzzle, random = draw(puzzles), draw(st.randoms(use_true_random=True))
    palette, moves = random.choice(PALETTES), list(puzzle.moves())
    by_move = {move: random.choice(palette) for move in moves}
    if random.random() < 0.5:  # more often the same for a move and its inverse, or its mirror image
        by_kind = [random.choice(palette) for _ in range(8)]
        by_move = {
            move: by_kind[abs(move[0] - move[1]) if slides else sum(at != to for to, (at, _) in enumerate(move))]
            for move in moves
        }
    by_value = {value: random.choice(palette) for domain in puzzle.domains for value in domain}
    read = {move: [move[0]] * 2 if slides else random.choices(range(len(puzzle.start)), k=2) for move in moves}
    cost = random.choice(
        [
            lambda self, state, move: by_move[move],
            lambda self, state, move: by_move[move],
            lambda self, state, move: by_value[state[read[move][0]]],
            lambda self, state, move: by_move[move] * by_value[state[read[move][0]]],
            lambda self, state, move: max(by_value[state[read[move][0]]], by_value[state[read[move][1]]]),
        ]
    )
    return type("Costly", (type(puzzle),), {"cost": cost})()


costly_turns = with_costs(turning_puzzles([(5, 1), (4, 2), (3, 3)]))
costly_reversals = with_costs(reversal_puzzles([(5, 1), (5, 1), (6, 1), (3, 2), (4, 2)]))
costly_puzzles = costly_turns | costly_reversals | with_costs(sliding_puzzles([5, 6]), slides=True)
