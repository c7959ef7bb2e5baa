"""Generated puzzles like planning tasks: every move is a schema that applies to any one or two of several objects."""

from itertools import permutations

import attrs
from hypothesis import strategies as st

from puzzlekit import FinitePuzzle


@attrs.frozen
class Grounded(FinitePuzzle):
    """Each move is a pair of partial states: what it needs, and what it sets."""

    domains: tuple
    actions: tuple
    start: tuple
    wanted: tuple

    def moves(self):
        return range(len(self.actions))

    def apply(self, state, move):
        needs, sets = self.actions[move]
        return dict(sets) if all(state[variable] == value for variable, value in needs) else None

    def is_goal(self, state):
        return all(state[variable] == value for variable, value in self.wanted)


@attrs.frozen
class Priced(Grounded):
    prices: tuple

    def cost(self, state, move):
        return self.prices[move]


@st.composite
def object_puzzles(draw, objects=(2, 3, 4), prices=((1,), (1,), (0, 1, 3)), alike=False):
    """Each object has a colour. One variable holds an object or none, one is shared, and one no goal depends on.

    If the objects are `alike`, they all start in the same way, and have the same goal.
    """
    random = draw(st.randoms(use_true_random=True))
    count, colours = draw(st.sampled_from(objects)), 2 if max(objects) > 5 else random.choice([2, 3])
    places = random.sample(range(count + 3), count + 3)  # so that the objects' variables come in no helpful order
    hand, shared, idle, *owned = places
    names = random.sample(range(count + 1), count + 1)  # of the objects in the hand, and then of none
    domains = [range(colours)] * len(places)
    domains[hand], domains[shared], domains[idle] = range(count + 1), range(3), range(2)

    def pattern():
        """The colours of two objects, which of them is in the hand, and the shared value. Each may be left open."""
        values = [
            random.randrange(colours),
            random.randrange(colours),
            random.choice([0, 1, 2, 2]),
            random.randrange(3),
        ]
        return [value if random.random() < 0.5 else None for value in values]

    def ground(values, first, second):
        held = values[2] is not None and (names[first], names[second], names[count])[values[2]]
        facts = zip((owned[first], owned[second], hand, shared), (*values[:2], held, values[3]), values, strict=True)
        return tuple((variable, value) for variable, value, given in facts if given is not None)

    actions, costs, choices = [], [], draw(st.sampled_from(prices))
    for _ in range(random.randint(3, 7)):
        needs, sets, price = pattern(), pattern(), random.choice(choices)
        if random.random() < 0.5:
            sets = [value if needed is not None else None for value, needed in zip(sets, needs, strict=True)]
        extra = ((idle, random.randrange(2)),) if random.random() < 0.3 else ()
        grounded = {(ground(needs, *pair), ground(sets, *pair) + extra) for pair in permutations(range(count), 2)}
        actions += sorted(grounded)
        costs += [price] * len(grounded)

    start = [0] * len(places)
    start[hand] = names[count]
    wanted = [(variable, colours - 1) for variable in owned]
    if not alike:
        start[owned[0]] = random.randrange(colours)
        wanted = wanted[: random.randint(1, count)]
    wanted += [(shared, 0), (hand, names[count])][: random.randrange(3)]
    fields = tuple(domains), tuple(actions), tuple(start), tuple(wanted)
    return Grounded(*fields) if choices == (1,) else Priced(*fields, tuple(costs))
