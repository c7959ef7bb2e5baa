"""Generated puzzles: one-way moves, several goals or none, start equal to goal, values that cannot be ordered."""

from copy import copy
from decimal import Decimal
from fractions import Fraction
from itertools import permutations
from math import pi, sqrt

import attrs
from hypothesis import strategies as st

from puzzlekit import FinitePuzzle, Rods
from puzzlekit.model.rods import rod_names
from puzzlekit.puzzles import Hanoi

UNORDERED = [None, "x", 7, (1, 2), frozenset(), 2.5, "y"]


@attrs.frozen
class Tabled(FinitePuzzle):
    """Each move is (guard, effects), and an effect is (target, source, table of indices)."""

    domains: tuple
    rules: tuple
    start: tuple
    goals: tuple

    def moves(self):
        return range(len(self.rules))

    def apply(self, state, move):
        guard, effects = self.rules[move]
        if not all(state[variable] in values for variable, values in guard):
            return None
        return {
            target: dict(zip(self.domains[source], table, strict=True))[state[source]]
            for target, source, table in effects
        }

    def is_goal(self, state):
        return any(all(state[variable] in values for variable, values in goal) for goal in self.goals)


@st.composite
def rule_puzzles(draw, most_variables=6):
    sizes = draw(st.lists(st.sampled_from([2, 3, 4, 5, 1]), min_size=1, max_size=most_variables))
    domains = tuple(tuple(UNORDERED[:size]) for size in sizes)
    variables = st.integers(0, len(sizes) - 1)
    random = draw(st.randoms(use_true_random=True))

    def guard(most):
        chosen = draw(st.sets(variables, max_size=most))
        return tuple((v, tuple(random.sample(domains[v], random.randint(1, sizes[v])))) for v in sorted(chosen))

    def effect(target):
        source, values = random.choice([target, random.randrange(len(sizes))]), domains[target]
        turn, kind = random.randrange(len(values)), random.choice(["constant", "turn", "turn", "copy", "any"])
        index = {"constant": lambda i: turn, "turn": lambda i: i + turn, "copy": lambda i: i}.get(
            kind, lambda i: random.randrange(9)
        )
        return target, source, tuple(values[index(i) % len(values)] for i in range(sizes[source]))

    rules = tuple(
        (guard(2), tuple(map(effect, sorted(draw(st.sets(variables, max_size=3))))))
        for _ in range(draw(st.sampled_from([9, 12, 5, 3, 1, 0])))
    )
    exact = tuple((v, (random.choice(domain),)) for v, domain in enumerate(domains))
    goals = random.choice([(exact,), (exact,), (exact, guard(6)), (guard(6),), ()])
    return Tabled(domains, rules, tuple(map(random.choice, domains)), goals)


@attrs.frozen
class Block:
    name: str


ITEMS = ["a", ("b", 1), Block("c"), 4, None]


@st.composite
def rod_puzzles(draw):
    random = draw(st.randoms(use_true_random=True))
    names, count = rod_names(draw(st.sampled_from([3, 4, 2, 1]))), draw(st.sampled_from([3, 4, 2, 1, 0]))
    items = random.choices(ITEMS[:2], k=count) if draw(st.booleans()) else random.sample(ITEMS, count)
    density, ordered = random.choice([1, 1, 0.7]), draw(st.booleans())
    stacks = {(a, b) for a in ITEMS for b in ITEMS if random.random() < density}
    stacks = {(a, b) for a, b in stacks if not ordered or ITEMS.index(a) < ITEMS.index(b)}
    routes = {
        (i, *arc) for i in ITEMS for arc in permutations(names, 2) if random.random() < random.choice([1, density])
    }

    def scattered():
        rods = {name: [] for name in names}
        for item in sorted(items, key=ITEMS.index, reverse=True):
            rods[random.choice(names)].append(item)
        return rods

    start = scattered()
    members = {
        "start": start,
        "goal": scattered(),
        "loose_start": any(pair not in stacks for rod in start.values() for pair in zip(rod[1:], rod, strict=False)),
        "can_stack": lambda self, upper, lower: (upper, lower) in stacks,
        "can_move": lambda self, *route: route in routes,
    }
    extras = {
        "capacities": [max(len(rod), random.randint(1, 3)) for rod in start.values()],
        "on_move": lambda self, item: {"a": 4, 4: "a"}.get(item, item),
        "can_place": lambda self, item, stack: all((item, below) in stacks for below in stack),
        "is_goal": lambda self, state: len(state[-1]) == count,
    }
    chosen = {name: extras[name] for name in draw(st.sets(st.sampled_from(sorted(extras)), max_size=2))}
    members["loose_start"] |= "can_place" in chosen
    return type("Generated", (Rods,), members | chosen)()


@st.composite
def hanois(draw):
    pegs, n = draw(st.sampled_from([3, 4, 2, 5])), draw(st.integers(0, 4))
    arcs = ["".join(arc) for arc in permutations(rod_names(pegs), 2)]
    routes = draw(st.sampled_from(["any", "cyclic", "linear", "star"]) | st.lists(st.sampled_from(arcs), min_size=2))
    position = st.text("".join(rod_names(pegs)), min_size=n, max_size=n)
    return Hanoi(n, pegs, routes, start=draw(position), goal=draw(position))


@attrs.frozen
class Shuffled(FinitePuzzle):
    """Each move is (guard, cycle): the tokens on the cycle's places move one place along it."""

    domains: tuple
    rules: tuple
    start: tuple
    goal: tuple

    def moves(self):
        return range(len(self.rules))

    def apply(self, state, move):
        guard, cycle = self.rules[move]
        if not all(state[place] in tokens for place, tokens in guard):
            return None
        return {place: state[cycle[k - 1]] for k, place in enumerate(cycle)}


@st.composite
def token_puzzles(draw):
    """Tiles that slide into a blank on a random graph, or free cycles; with equal tokens and one-way moves."""
    random = draw(st.randoms(use_true_random=True))
    places = draw(st.sampled_from([6, 5, 4, 2]))
    tokens = [min(token, random.choice([9, 9, 3, 2])) for token in range(places)]
    rules, slides, undoable = [], draw(st.booleans()), draw(st.booleans())
    for k in range(places + 2 if slides else 3):
        cycle = random.sample(range(places), 2 if slides else random.randint(2, places))
        cycle = [k, (k + 1) % places] if slides and k < places else cycle
        fussy = [(cycle[1], tuple(random.sample(range(places), places - 1)))] * (random.random() < 0.15)
        for way in [cycle, cycle[::-1]][: 1 + (undoable or random.random() < 0.5)]:
            rules.append(((*[(way[0], (0,))] * slides, *fussy), tuple(way)))
    start, goal = (tuple(random.sample(tokens, places)) for _ in range(2))
    return Shuffled((range(places),) * places, tuple(rules), start, goal)


@attrs.frozen
class Located(FinitePuzzle):
    """Sliding tiles as each tile's place. Tile 0 is the blank. A `shy` one waits while the one before is on place 0."""

    domains: tuple
    arcs: frozenset
    shy: tuple
    start: tuple
    goal: tuple

    def moves(self):
        return range(1, len(self.start))

    def apply(self, state, tile):
        if (state[0], state[tile]) not in self.arcs or (tile in self.shy and state[tile - 1] == 0):
            return None
        return {0: state[tile], tile: state[0]}


@st.composite
def located_puzzles(draw):
    random, places = draw(st.randoms(use_true_random=True)), range(draw(st.sampled_from([5, 4, 6])))
    arcs = frozenset(arc for arc in permutations(places, 2) if random.random() < 0.55)
    start, goal = (tuple(random.sample(places, len(places))) for _ in range(2))
    return Located((places,) * len(places), arcs, draw(st.sampled_from([(), (3,), (2, 3)])), start, goal)


@st.composite
def symmetric_puzzles(draw):
    """Random rules together with their images under a renaming; and Hanoi with pegs that are free at either end."""
    random = draw(st.randoms(use_true_random=True))
    if draw(st.booleans()):
        pegs, n = draw(st.sampled_from([(4, 5), (5, 4), (4, 3), (3, 5)]))
        ends = ["".join(random.choices(random.sample(rod_names(pegs), random.choice([1, 1, 2])), k=n)) for _ in "ab"]
        return Hanoi(n, pegs, draw(st.sampled_from(["any", "star", "cyclic", "linear"])), start=ends[0], goal=ends[1])
    count, values = draw(st.sampled_from([4, 3])), tuple(range(4))
    places, names = (
        random.choice([[*range(count)], random.sample(range(count), count)]),
        [0, *random.sample([1, 2, 3], 3)],
    )
    rules = set()
    for _ in range(5):
        guard = ((random.randrange(count), tuple(random.sample(values, random.randint(1, 3)))),)
        effect = random.randrange(count), random.randrange(count), tuple(random.choices(values, k=4))
        while (guard, (effect,)) not in rules:
            rules.add((guard, (effect,)))
            guard = tuple((places[v], tuple(names[x] for x in allowed)) for v, allowed in guard)
            effect = places[effect[0]], places[effect[1]], tuple(names[effect[2][names.index(x)]] for x in values)
    goal = tuple((v, (random.choice(values),)) for v in range(count))
    return Tabled((values,) * count, tuple(sorted(rules)), (0,) * count, (goal,))


WHOLE_COSTS = [(1, 2, 3, 7), (0, 0, 1, 5), (0, 1), (2,), (0,), (1,), (1, 40, 1000)]
COSTS = [
    *WHOLE_COSTS,
    (Fraction(1, 3), Fraction(5, 2), 0, 1),
    (Decimal("0.1"), Decimal("2.75"), 1),
    (0.1, 0.2, 0.3, 0.0),
    (1.0,),
    (1.0, sqrt(2), pi),
]


@st.composite
def with_costs(draw, puzzles, kinds_of_costs=COSTS):
    """One of the puzzles, with a `cost` method that depends on the move, and perhaps on the state."""
    puzzle = copy(draw(puzzles))
    random = draw(st.randoms(use_true_random=True))
    table = tuple(random.choices(draw(st.sampled_from(kinds_of_costs)), k=11))
    if isinstance(puzzle, Rods):
        items, names = [*ITEMS, 0, 1, 2, 3, 5], rod_names(5)
        methods = [
            lambda self, state, move: table[items.index(move[0])],
            lambda self, state, move: table[(3 * names.index(move.source) + names.index(move.target)) % 11],
            lambda self, state, move: table[len(state[move.target]) + items.index(move[0]) % 5],
        ]
    else:
        variable = random.randrange(len(puzzle.domains))
        values = list(puzzle.domains[variable])
        methods = [
            lambda self, state, move: table[move % 11],
            lambda self, state, move: table[(move + values.index(state[variable])) % 11],
        ]
    members = {"__slots__": (), "cost": draw(st.sampled_from(methods))}
    object.__setattr__(puzzle, "__class__", type(f"Weighted{type(puzzle).__name__}", (type(puzzle),), members))
    return puzzle


unpatterned_puzzles = rule_puzzles() | rod_puzzles() | hanois()
puzzles = unpatterned_puzzles | token_puzzles() | located_puzzles() | symmetric_puzzles()
weighted_puzzles = with_costs(puzzles)
