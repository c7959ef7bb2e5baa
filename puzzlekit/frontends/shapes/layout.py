"""A shape with its variables numbered: the translation between states and codes."""

from collections.abc import Sequence
from random import Random

from puzzlekit.frontends.shapes.bounds import Bound
from puzzlekit.frontends.shapes.domains import Misfit
from puzzlekit.frontends.shapes.shape import Shape, Variable
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code, Guard, members
from puzzlekit.support.errors import OutsideRules, Untraceable
from puzzlekit.support.text import brief

MOST_VARIABLES = 1000


class Layout:
    """It is valid until the shape is numbered again.

    Attributes:
        bounds: those on which the closure of the shape rests. A state that breaks one has no code.
        tokens: how often each value occurs, if the rules hold only for such arrangements. No other state has a code.
    """

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.variables: list[Variable] = []
        shape.number(self.variables)
        if not 0 < len(self.variables) <= MOST_VARIABLES:
            raise Untraceable(f"its states have {len(self.variables):,} variables, and not 1 to {MOST_VARIABLES:,}")
        self.sizes = tuple(len(variable.names) for variable in self.variables)
        self.bounds: Sequence[Bound] = ()
        self.tokens: Sequence[int] | None = None

    def encode(self, state: State) -> Code:
        """Raises OutsideRules."""
        values = [0] * len(self.sizes)
        try:
            self.shape.encode(state, values)
        except Misfit as misfit:
            raise OutsideRules(f"{brief(state)} is unlike the states that the start can reach: {misfit}") from None
        code = tuple(values)
        if not all(bound.allows(code) for bound in self.bounds):
            raise OutsideRules(f"{brief(state)} holds more than the states that the start can reach")
        if self.tokens and any(code.count(value) != count for value, count in enumerate(self.tokens)):
            raise OutsideRules(f"{brief(state)} is no rearrangement of the start")
        return code

    def value_name(self, variable: int, value: int) -> str:
        return self.variables[variable].names[value]

    def random_state(self, random: Random, guard: Guard) -> State:
        """A state whose code meets the guard, unless that code has a gap in a stack.

        Most rules need a stretch of equal values, so one value is favoured, to a degree that is itself random.
        """
        if self.tokens:
            return self.shape.decode(_random_arrangement(random, guard, self.tokens))
        favourite, bias = random.randrange(max(self.sizes)), random.choice((0, 0.5, 0.9, 1))
        chance = random.random  # much quicker than `randrange`
        code = [favourite % size if chance() < bias else int(chance() * size) for size in self.sizes]
        for variable, mask in guard.items():
            if not mask >> code[variable] & 1:
                code[variable] = random.choice(list(members(mask)))
        return self.shape.decode(tuple(code))


def _random_arrangement(random: Random, guard: Guard, counts: Sequence[int]) -> Code:
    """It meets the guard if a greedy choice can."""
    unused = [value for value, count in enumerate(counts) for _ in range(count)]
    random.shuffle(unused)
    code = {}
    for variable, mask in sorted(guard.items(), key=lambda test: test[1].bit_count()):
        code[variable] = unused.pop(next((place for place, value in enumerate(unused) if mask >> value & 1), 0))
    return tuple(code[variable] if variable in code else unused.pop() for variable in range(sum(counts)))
